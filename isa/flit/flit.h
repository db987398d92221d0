// The flit: a 32-bit header and one word, which cross a link together.
#pragma once

#include <cstdint>
#include <string>

#include "isa/base/fields.h"
#include "isa/base/word.h"
#include "isa/flit/address.h"
#include "isa/flit/origin.h"

namespace ktsim {

enum class FlitType : std::uint8_t {
  kReadRequest,
  kWriteRequest,
  kReadResponse,
  kWriteAck,
  kWriteData,
  kInstruction,
  kSignal,
  kControl,
  kData,  ///< `CU_DATA`: a burst from one unit to another.
};

/// Bits 287:256 of a flit, numbered here from 0.
struct Header {
  NodeId dst;
  NodeId src;
  FlitType type{};
  std::uint8_t txn = 0;
  bool last = false;
  std::uint8_t rsvd = 0;  ///< The word of an entry in a response; the far mesh of a remote burst.

  static constexpr auto fields() {
    using H = Header;
    return std::tuple{
        field("", &H::type, 15, 12),
        field("src", &H::src, 23, 20).split({19, 16}),
        field("dst", &H::dst, 31, 28).split({27, 24}),
        field("txn", &H::txn, 11, 4),
        field("last", &H::last, 3),
        field("rsvd", &H::rsvd, 2, 0),
    };
  }

  [[nodiscard]] constexpr std::uint32_t packed() const {
    return static_cast<std::uint32_t>(encode(*this).limbs[0]);
  }
  static constexpr Header unpack(std::uint64_t bits) { return decode<Header>({{bits}}); }

  friend constexpr bool operator==(const Header&, const Header&) = default;
};

struct Flit {
  Header header;
  Word payload;
  Origin origin{};

  friend constexpr bool operator==(const Flit& one, const Flit& other) {
    return one.header == other.header && one.payload == other.payload;
  }
};

/// The flits that a memory port serves. It hands all others to the dispatch agent.
constexpr bool is_memory_traffic(FlitType type) {
  return type == FlitType::kReadRequest || type == FlitType::kWriteRequest ||
         type == FlitType::kWriteData;
}

/// The hardware's name, as in `MEM_RD_REQ`.
std::string to_string(FlitType type);
/// The header's fields, then the payload's where the type alone tells what they are.
std::string to_string(const Flit& flit);
/// All 64 hex digits, the top first.
std::string to_hex(const Word& word);

}  // namespace ktsim
