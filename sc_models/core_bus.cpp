// Decodes the core's addresses, and joins halves of control registers.
#include "sc_models/core_bus.h"

#include <cstring>
#include <utility>

#include "sc_models/payload.h"

namespace ktsim {
namespace {

constexpr std::uint32_t kPage = 0x1000'000C;
constexpr std::uint32_t kControl = 0x3000'0000;
constexpr std::uint32_t kControlStride = 0x1'0000;
constexpr std::uint32_t kMemoryWindow = 0x4000'0000;
constexpr std::uint32_t kPageBytes = 1 << 30;
constexpr std::uint32_t kHalfBytes = kRegisterBytes / 2;

}  // namespace

CoreBus::CoreBus(const sc_core::sc_module_name& name, const Machine& machine)
    : sc_core::sc_module(name), control("control", static_cast<std::size_t>(machine.meshes)) {
  core.register_b_transport(this, &CoreBus::b_transport);
  core.register_get_direct_mem_ptr(this, &CoreBus::get_direct_mem_ptr);
}

void CoreBus::load(const rv32::Image& image) {
  for (const auto& [address, bytes] : image.segments)
    std::ranges::copy(bytes, ram_.data() + (address - rv32::kRamBase));
}

void CoreBus::b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
  if (!answer(transaction, std::uint64_t{1} << 32)) return;
  const auto address = static_cast<std::uint32_t>(transaction.get_address());
  const std::span<std::byte> bytes = bytes_of(transaction);
  const bool write = transaction.is_write();
  const auto in = [&](std::uint32_t base, std::size_t size) {
    return address >= base && address - base + bytes.size() <= size;
  };
  if (in(rv32::kRamBase, rv32::kRamBytes)) {
    std::byte* ram = ram_.data() + (address - rv32::kRamBase);
    std::memcpy(write ? ram : bytes.data(), write ? bytes.data() : ram, bytes.size());
    return;
  }
  transaction.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  if (in(kMemoryWindow, kPageBytes)) {
    transaction.set_address(page_ * kPageBytes + (address - kMemoryWindow));
    return memory->b_transport(transaction, delay);
  }
  if (address != kPage && !in(kControl, control.size() * kControlStride))
    return others->b_transport(transaction, delay);

  std::uint32_t value = 0;
  tlm::tlm_response_status status = tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (bytes.size() == sizeof value) {
    if (write) std::memcpy(&value, bytes.data(), sizeof value);
    if (address != kPage) {
      status = write ? write_control(address - kControl, value, delay)
                     : read_control(address - kControl, value, delay);
    } else if (write && value < kAddressSpace / kPageBytes) {
      page_ = value;
      status = tlm::TLM_OK_RESPONSE;
    }
    if (!write) std::memcpy(bytes.data(), &value, sizeof value);
  }
  transaction.set_response_status(status);
}

bool CoreBus::get_direct_mem_ptr(tlm::tlm_generic_payload& transaction, tlm::tlm_dmi& dmi) {
  if (transaction.get_address() - rv32::kRamBase >= rv32::kRamBytes) return false;
  dmi.set_dmi_ptr(reinterpret_cast<unsigned char*>(ram_.data()));
  dmi.set_start_address(rv32::kRamBase);
  dmi.set_end_address(rv32::kRamBase + rv32::kRamBytes - 1);
  dmi.allow_read_write();
  return true;
}

tlm::tlm_response_status CoreBus::write_control(std::uint32_t offset, std::uint32_t value,
                                                sc_core::sc_time& delay) {
  high_unread_.reset();
  const std::optional<Latch> low = std::exchange(low_written_, std::nullopt);
  // A half without its other half would be lost, or write bits that nobody gave.
  if (offset % kRegisterBytes == 0) {
    low_written_ = {offset, value};
    return low ? tlm::TLM_ADDRESS_ERROR_RESPONSE : tlm::TLM_OK_RESPONSE;
  }
  if (!low || low->offset + kHalfBytes != offset) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  std::uint64_t whole = std::uint64_t{value} << 32 | low->half;
  return access_register(tlm::TLM_WRITE_COMMAND, offset, whole, delay);
}

tlm::tlm_response_status CoreBus::read_control(std::uint32_t offset, std::uint32_t& value,
                                               sc_core::sc_time& delay) {
  const std::optional<Latch> latched = std::exchange(high_unread_, std::nullopt);
  if (latched && latched->offset == offset) {
    value = latched->half;
    return tlm::TLM_OK_RESPONSE;
  }
  std::uint64_t whole = 0;
  const auto status = access_register(tlm::TLM_READ_COMMAND, offset, whole, delay);
  const auto high = static_cast<std::uint32_t>(whole >> 32);
  if (offset % kRegisterBytes == 0) high_unread_ = {offset + kHalfBytes, high};
  value = high_unread_ ? static_cast<std::uint32_t>(whole) : high;
  return status;
}

tlm::tlm_response_status CoreBus::access_register(tlm::tlm_command command, std::uint32_t offset,
                                                  std::uint64_t& value, sc_core::sc_time& delay) {
  prepare(whole_, command, offset % kControlStride / kRegisterBytes * kRegisterBytes,
          std::as_bytes(std::span(&value, 1)));
  control[offset / kControlStride]->b_transport(whole_, delay);
  return whole_.get_response_status();
}

}  // namespace ktsim
