// Flits as text.
#include "isa/flit/flit.h"

#include <fmt/format.h>

#include <array>

#include "isa/flit/payloads.h"

namespace ktsim {
namespace {

std::string payload_text(const Flit& flit) {
  switch (flit.header.type) {
    case FlitType::kReadRequest: return fields_text(decode<ReadRequest>(flit.payload));
    case FlitType::kWriteRequest: return fields_text(decode<WriteRequest>(flit.payload));
    case FlitType::kSignal: return fields_text(decode<Signal>(flit.payload));
    case FlitType::kControl: return fields_text(decode<Control>(flit.payload));
    case FlitType::kWriteAck: return "";
    default: return " payload=0x" + to_hex(flit.payload);
  }
}

}  // namespace

std::string to_string(FlitType type) {
  static constexpr std::array kNames{"MEM_RD_REQ", "MEM_WR_REQ",  "MEM_RD_RESP",
                                     "MEM_WR_ACK", "MEM_WR_DATA", "CU_INST",
                                     "CU_SIGNAL",  "CU_CTRL",     "CU_DATA"};
  const auto index = static_cast<std::size_t>(type);
  return index < kNames.size() ? kNames[index] : fmt::format("TYPE_{}", index);
}

std::string to_string(const Flit& flit) {
  return to_string(flit.header.type) + fields_text(flit.header) + payload_text(flit);
}

std::string to_hex(const Word& word) {
  return fmt::format("{:016x}{:016x}{:016x}{:016x}", word.limbs[3], word.limbs[2], word.limbs[1],
                     word.limbs[0]);
}

}  // namespace ktsim
