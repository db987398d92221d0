// Puts off the twin's work for as long as it can.
#include "testbench/engine/twin.h"

#include <functional>
#include <string>
#include <utility>

#include "isa/base/archive.h"
#include "testbench/input/machine_file.h"

namespace ktsim {

void Twin::follow(const Op& op) {
  constexpr std::size_t kMostCopiedBytes = std::size_t{256} << 20;
  if (is_lost_ || std::holds_alternative<ReadOp>(op)) return;
  const bool lasts = lasting_ != nullptr && std::less_equal()(lasting_->ops.data(), &op) &&
                     std::less()(&op, std::to_address(lasting_->ops.end()));
  backlog_.push_back(lasts ? &op : nullptr);
  if (lasts) return;
  if (const auto* write = std::get_if<WriteOp>(&op)) {
    copies_.add_write(write->address, {write->bytes.begin(), write->bytes.end()});
    copied_bytes_ += write->bytes.size();
  } else {
    copies_.ops.push_back(op);
  }
  if (const auto* round = std::get_if<Artifact>(&op))
    copied_bytes_ += round->slots.size() * sizeof(Artifact::Slot);
  if ((copied_bytes_ += sizeof op) > kMostCopiedBytes) caught_up();
}

bool Twin::read(Address from, std::span<std::byte> out) {
  Follower& follower = caught_up();
  if (!is_lost_) follower.host().mesh_of(from).device->read_memory(from, out);
  return !is_lost_;
}

void Twin::persist(Archive& archive) {
  Follower& follower = caught_up();
  const bool is_kept = archive.pass(!is_lost_ && follower.is_idle());
  if (is_kept) archive(follower);
  if (archive.loads()) is_lost_ = !is_kept;
}

Follower& Twin::caught_up() {
  if (!follower_) {
    for (const HazardEntry& entry : hazard_catalogue()) {
      // A tie changes no more than the last place, and the fast mode has no races.
      if (entry.hazard_class == HazardClass::kErratum && !entry.is_race &&
          entry.hazard != Hazard::kMultiplyTieRoundsAway && !hazards_.allows(entry.hazard))
        set_key(machine_, "errata." + std::string(entry.id), "false");
    }
    follower_.emplace(machine_, Numerics::kRtl, step_limit_);
  }
  if (const std::vector<std::byte> contents = std::exchange(contents_, {}); !contents.empty()) {
    Archive archive(contents);
    archive(*follower_);
  }
  const Capture copies = std::exchange(copies_, {});
  copied_bytes_ = 0;
  auto copy = copies.ops.begin();
  for (const Op* op : std::exchange(backlog_, {}))
    follower_->perform(op != nullptr ? *op : *copy++);
  is_lost_ = is_lost_ || follower_->is_lost();
  return *follower_;
}

}  // namespace ktsim
