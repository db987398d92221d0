// Tells rounds from the accesses, and lets time pass where a real host would.
#include "testbench/card/card.h"

#include <fmt/core.h>

#include "isa/base/error.h"

namespace ktsim {
namespace {

Register register_at(std::uint64_t offset) {
  if (offset > UINT16_MAX || offset % kRegisterBytes != 0) {
    throw InputError(fmt::format(
        "{:#x} is no control register: an offset is a multiple of 8, below 0x10000", offset));
  }
  return static_cast<Register>(offset);
}

Address address_of(std::uint64_t address, std::size_t size) {
  if (address >= kAddressSpace || size > kAddressSpace - address) {
    throw InputError(
        fmt::format("{} bytes at {:#x} are outside the 40-bit address space", size, address));
  }
  return {address};
}

bool is_mailbox(Register offset) {
  return offset >= Register::kTxFlit && offset <= Register::kRxStatus;
}

}  // namespace

Card::Card(const Machine& machine, const CardOptions& options)
    : simulation_(machine, options.run, "card"),
      device_(simulation_.device()),
      host_(device_, simulation_.context()),
      records_(options.record) {
  recording_.machine = machine;
}

std::uint64_t Card::read_register(std::uint64_t offset) {
  const Register at = register_at(offset);
  if (is_mailbox(at)) settle();
  const std::uint64_t value = device_.read(at);
  if (in_round_) note_poll(at, value);
  return value;
}

void Card::write_register(std::uint64_t offset, std::uint64_t value) {
  const Register at = register_at(offset);
  if (DriverLog::steps_a_round(at)) {
    in_round_ ? flush_awaits() : begin_round();
  } else if (at != Register::kSigDone) {
    settle();
  }
  log_.wrote(at, value);
  device_.write(at, value);
  if (in_round_) last_step_ = device_.now();
  unsettled_ = unsettled_ || at == Register::kProgKick || at == Register::kTxKick;
}

void Card::read_memory(std::uint64_t address, std::span<std::byte> out) {
  const ReadOp read{address_of(address, out.size()), out.size()};
  settle();
  if (records_) recording_.ops.emplace_back(read);
  host_.read(read, [&](std::span<const std::byte> piece) {
    std::ranges::copy(piece, out.begin());
    out = out.subspan(piece.size());
  });
}

void Card::write_memory(std::uint64_t address, std::span<const std::byte> bytes) {
  const WriteOp write{address_of(address, bytes.size()), bytes};
  settle();
  if (records_) recording_.add_write(write.address, {bytes.begin(), bytes.end()});
  host_.write(write);
}

Report Card::report() {
  settle();
  return simulation_.report(hang_);
}

const Capture& Card::recording() {
  settle();
  return recording_;
}

void Card::begin_round() {
  for (const NodeId node : simulation_.context().machine().map.units()) {
    log_.baseline(node,
                  decode_register<NodeStatus>(device_.read(node_status_register(node))).count);
  }
  host_.begin_round();
  in_round_ = true;
}

void Card::flush_awaits() {
  for (const AwaitMet& met : log_.take_awaits()) simulation_.context().emit(met);
}

void Card::settle() {
  if (std::exchange(in_round_, false)) {
    flush_awaits();
    host_.end_round(last_step_);
    Artifact round = log_.take_round();
    if (records_) recording_.ops.emplace_back(std::move(round));
  }
  if (std::exchange(unsettled_, false)) device_.settle();
}

void Card::note_poll(Register offset, std::uint64_t value) {
  const auto node = index_in(offset, Register::kNodeStatus, kMeshNodes);
  if (node && log_.saw(NodeId::unpack(*node), decode_register<NodeStatus>(value).count))
    last_step_ = device_.now();
}

}  // namespace ktsim
