// Decodes the core's addresses, and joins halves of control registers.
#include "sc_models/core_bus.h"

#include <cstring>
#include <utility>

#include "sc_models/payload.h"

namespace ktsim {
namespace {

constexpr std::uint32_t kConsole = 0x1000'0000;
constexpr std::uint32_t kExit = 0x1000'0004;
constexpr std::uint32_t kNextRound = 0x1000'0008;
constexpr std::uint32_t kPage = 0x1000'000C;
constexpr std::uint32_t kRoundTable = 0x2000'0000;
constexpr std::uint32_t kControl = 0x3000'0000;
constexpr std::uint32_t kControlStride = 0x1'0000;
constexpr std::uint32_t kMemoryWindow = 0x4000'0000;
constexpr std::uint32_t kPageBytes = 1 << 30;
constexpr std::uint32_t kHalfBytes = kRegisterBytes / 2;

int mesh_at(std::uint32_t offset) { return static_cast<int>(offset / kControlStride); }
Register register_at(std::uint32_t offset) {
  return static_cast<Register>(offset % kControlStride / kRegisterBytes * kRegisterBytes);
}

}  // namespace

CoreBus::CoreBus(const sc_core::sc_module_name& name, const Machine& machine,
                 const rv32::Image& image, Outside& outside)
    : sc_core::sc_module(name), clock_(machine), meshes_(machine.meshes), outside_(outside) {
  for (const auto& [address, bytes] : image.segments)
    std::ranges::copy(bytes, ram_.data() + (address - rv32::kRamBase));
  core.register_b_transport(this, &CoreBus::b_transport);
  core.register_get_direct_mem_ptr(this, &CoreBus::get_direct_mem_ptr);
}

void CoreBus::b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
  if (!answer(transaction, std::uint64_t{1} << 32)) return;
  const Cycle began = clock_.after(delay);
  outside_.catch_up(began);
  if (!access(transaction.is_write(), static_cast<std::uint32_t>(transaction.get_address()),
              bytes_of(transaction))) {
    transaction.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  delay = clock_.until(outside_.catch_up(began));
}

bool CoreBus::get_direct_mem_ptr(tlm::tlm_generic_payload& transaction, tlm::tlm_dmi& dmi) {
  if (transaction.get_address() - rv32::kRamBase >= rv32::kRamBytes) return false;
  dmi.set_dmi_ptr(reinterpret_cast<unsigned char*>(ram_.data()));
  dmi.set_start_address(rv32::kRamBase);
  dmi.set_end_address(rv32::kRamBase + rv32::kRamBytes - 1);
  dmi.allow_read_write();
  return true;
}

bool CoreBus::access(bool write, std::uint32_t address, std::span<std::byte> bytes) {
  const auto in = [&](std::uint32_t base, std::size_t size) {
    return address >= base && address - base + bytes.size() <= size;
  };
  if (in(rv32::kRamBase, rv32::kRamBytes)) {
    std::byte* ram = ram_.data() + (address - rv32::kRamBase);
    std::memcpy(write ? ram : bytes.data(), write ? bytes.data() : ram, bytes.size());
    return true;
  }
  if (in(kMemoryWindow, kPageBytes))
    return outside_.access_memory(write, {page_ * kPageBytes + (address - kMemoryWindow)}, bytes);
  if (const auto table = std::as_bytes(std::span(round_)); in(kRoundTable, table.size())) {
    if (!write) std::memcpy(bytes.data(), &table[address - kRoundTable], bytes.size());
    return !write;
  }

  std::uint32_t value = 0;
  if (bytes.size() != sizeof value && (address != kConsole || bytes.size() != 1)) return false;
  if (write) std::memcpy(&value, bytes.data(), bytes.size());
  if (!in(kControl, meshes_ * kControlStride))
    return write && write_platform_register(address, value);
  if (write) return write_control(address - kControl, value);
  value = read_control(address - kControl);
  std::memcpy(bytes.data(), &value, sizeof value);
  return true;
}

bool CoreBus::write_platform_register(std::uint32_t address, std::uint32_t value) {
  switch (address) {
    case kConsole: outside_.print(static_cast<char>(value)); return true;
    case kExit: outside_.exit(static_cast<std::int32_t>(value)); return true;
    case kNextRound: round_ = outside_.next_round(); return true;
    case kPage: page_ = value; return page_ * kPageBytes < kAddressSpace;
    default: return false;
  }
}

bool CoreBus::write_control(std::uint32_t offset, std::uint32_t value) {
  high_unread_.reset();
  const std::optional<Latch> low = std::exchange(low_written_, std::nullopt);
  // A half without its other half would be lost, or write bits that nobody gave.
  if (offset % kRegisterBytes == 0) {
    low_written_ = {offset, value};
    return !low;
  }
  if (!low || low->offset + kHalfBytes != offset) return false;
  outside_.write(mesh_at(offset), register_at(offset), std::uint64_t{value} << 32 | low->half);
  return true;
}

std::uint32_t CoreBus::read_control(std::uint32_t offset) {
  const std::optional<Latch> latched = std::exchange(high_unread_, std::nullopt);
  if (latched && latched->offset == offset) return latched->half;
  const std::uint64_t value = outside_.read(mesh_at(offset), register_at(offset));
  const auto high = static_cast<std::uint32_t>(value >> 32);
  if (offset % kRegisterBytes != 0) return high;
  high_unread_ = {offset + kHalfBytes, high};
  return static_cast<std::uint32_t>(value);
}

}  // namespace ktsim
