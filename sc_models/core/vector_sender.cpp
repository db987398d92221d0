// Picks the next flit of a vector core.
#include "sc_models/core/vector_sender.h"

#include <utility>

namespace ktsim {
namespace {

/// `ready` is a register, and so is the `valid` that it clears.
constexpr Cycles kHandshakeCycles = 2;

std::optional<Flit> take(std::optional<Flit>& flit) { return std::exchange(flit, std::nullopt); }

}  // namespace

void VectorSender::request(Channel channel, const Flit& flit, const std::optional<Flit>& opener,
                           const std::optional<Flit>& follower) {
  requests_[channel] = {opener, flit, follower, kNever};
  agenda_.again();
}

std::optional<Flit> VectorSender::step(Cycle cycle, bool may_send) {
  if (outbound_ && !may_send) return std::nullopt;
  std::optional<Flit> leaving = std::exchange(outbound_, choose(cycle));
  if (outbound_) agenda_.again();
  return leaving;
}

std::optional<Flit> VectorSender::choose(Cycle cycle) {
  if (follower_) return take(follower_);
  if (ack_) return take(ack_);
  for (Request& request : requests_) {
    if (request.opener) return take(request.opener);
    if (request.flit) {
      request.free_at = cycle + kHandshakeCycles;
      follower_ = take(request.follower);
      return take(request.flit);
    }
  }
  return std::nullopt;
}

}  // namespace ktsim
