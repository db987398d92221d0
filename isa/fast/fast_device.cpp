// Dispatches a kick's flits within the write that starts it.
#include "isa/fast/fast_device.h"

#include "isa/numerics/standard_rounding.h"

namespace ktsim {

FastDevice::FastDevice(const Context& context)
    : context_(context), dispatcher_(context.machine(), &context.events()), mesh_(context, *this) {}

std::uint64_t FastDevice::read(Register offset) {
  if (is_auxiliary_status(offset)) return mesh_.agent().status(offset);
  may_still_dispatch_ = false;
  return dispatcher_.read(offset);
}

void FastDevice::write(Register offset, std::uint64_t value) {
  if (index_in(offset, Register::kStaging, kStagingRegisters))
    return dispatcher_.write(offset, value);
  const StandardRounding rounding;
  if (is_command(offset)) return mesh_.agent().command(offset, value);
  if (auto mishap = may_still_dispatch_ ? dispatcher_.mishap_of(offset, value) : std::nullopt;
      mishap && offset < Register::kStaging && !dispatcher_.running()) {
    mishap->certain = false;
    context_.emit(*mishap);
  }
  dispatcher_.write(offset, value);
  may_still_dispatch_ |= dispatcher_.running();
  if (const auto raw = dispatcher_.take_raw_flit()) mesh_.dispatch(*raw);
  while (dispatcher_.can_dispatch()) {
    const Dispatcher::Staged staged = dispatcher_.take_staged();
    dispatcher_.spend_credit();
    context_.emit(Dispatched{kNever, staged.slot, staged.flit, staged.credit});
    mesh_.dispatch(staged.flit);
  }
}

bool FastDevice::await_signals(NodeId node, std::uint16_t count) {
  const auto status = decode_register<NodeStatus>(read(node_status_register(node)));
  return status.seen && static_cast<std::int16_t>(status.count - count) >= 0;
}

std::vector<Blockage> FastDevice::blockages() const {
  std::vector<Blockage> all = mesh_.blockages();
  if (const auto blockage = dispatcher_.blockage()) all.push_back(*blockage);
  return all;
}

}  // namespace ktsim
