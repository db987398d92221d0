// Tells rounds from register accesses, and lets time pass where a real host would.
#include "testbench/host/driver.h"

#include "isa/agent/clock_dividers.h"
#include "isa/agent/interlink.h"
#include "isa/agent/mover_registers.h"

#include <utility>

#include "testbench/host/staged_lines.h"
#include "testbench/io/text.h"

namespace ktsim {

using Effect = RoundLog::Effect;

Driver::Driver(std::vector<HostedMesh> meshes, CaptureRecorder* recorder, OpListener listener)
    : host_(std::move(meshes)),
      recorder_(recorder),
      listener_(std::move(listener)),
      logs_(host_.meshes().size()) {}

void Driver::check(const Capture& capture) const {
  const auto find_mesh = [this](const auto& op) {
    if constexpr (requires { op.mesh; }) {
      return host_.mesh(op.mesh);
    } else {
      return host_.mesh_of(op.address);
    }
  };
  const std::string place = capture.source + ": op";
  for (std::size_t index = 0; index < capture.ops.size(); ++index)
    within(place, index, [&] { return std::visit(find_mesh, capture.ops[index]); });
}

std::optional<Hang> Driver::perform(const Op& op, const OutputSink& output, const FileView& file) {
  if (const auto* wait = std::get_if<PollOp>(&op)) return poll(*wait);
  if (const auto* set = std::get_if<SetOp>(&op)) {
    watch(*set, {});
    return std::nullopt;
  }
  settle();
  const SharedNames names = take_names(names_of(op));
  if (names == names_of(op)) return transfer_or_run(op, output, file);
  Op named = op;
  set_names(named, names);
  return transfer_or_run(named, output, file);
}

std::optional<Hang> Driver::transfer_or_run(const Op& op, const OutputSink& output,
                                            const FileView& file) {
  std::optional<Hang> hang;
  if (const auto* load = std::get_if<WriteOp>(&op)) host_.write(*load, file);
  if (const auto* dump = std::get_if<ReadOp>(&op)) host_.read(*dump, output);
  if (const auto* round = std::get_if<Artifact>(&op)) hang = host_.run(*round);
  performed(op);
  return hang;
}

void Driver::watch(SetOp set, const Access& access) {
  write(set, access);
  performed(set);
}

void Driver::performed(const Op& op) {
  if (recorder_ != nullptr) recorder_->performed(op);
  if (listener_) listener_(op);
}

SharedNames Driver::take_names(const SharedNames& own) {
  SharedNames taken = own;
  if (names_ != Names{}) {
    Names all = names_;
    names_.tensors.clear();
    const Names& inner = or_none(own);
    all.region.insert(all.region.end(), inner.region.begin(), inner.region.end());
    all.region.resize(std::min(all.region.size(), kMostNestedRegions));
    if (!inner.kernel.empty()) all.kernel = inner.kernel;
    if (!inner.caller.empty()) all.caller = inner.caller;
    all.tensors.insert(all.tensors.end(), inner.tensors.begin(), inner.tensors.end());
    taken = share(std::move(all));
  }
  host_.name_next(taken);
  return taken;
}

std::uint64_t Driver::read(int mesh, Register offset, const Access& access) {
  Device& device = *host_.mesh(mesh).device;
  if (is_mailbox(offset)) {
    settle();
    if (recorder_ != nullptr)
      recorder_->performed(PollOp{mesh, static_cast<std::uint16_t>(offset)});
  }
  const auto node = index_in(offset, Register::kNodeStatus, kMeshNodes);
  if (node) {
    // This is the baseline of the next round, so it must count the acknowledgements of a burst
    // that is still crossing the interlink.
    if (in_round_ && !watched_.test(mesh)) settle();
    watched_.set(mesh);
  }
  const std::uint64_t value = access ? access() : device.read(offset);
  const std::optional<PollOp> ended = poll_ended_by(mesh, offset, value);
  if (!ended) return value;
  if (recorder_ != nullptr) recorder_->performed(*ended);

  if (node && in_round_)
    logs_[mesh].saw(NodeId::unpack(*node), decode_register<NodeStatus>(value).count);
  const bool has_grown = std::exchange(known_[{mesh, offset}], ended->value) != ended->value;
  using enum HostStepped::Kind;
  if (offset == Register::kMoverStatus) announce({kSawIdleMover, mesh});
  if (const auto from = index_in(offset, Register::kDoorbells, kMostMeshes); from && has_grown)
    announce({kSawDoorbell, mesh, static_cast<int>(*from)});
  if (has_grown || (in_round_ && offset == Register::kMoverStatus))
    stepped(mesh, node && in_round_);
  return value;
}

void Driver::write(SetOp& set, const Access& access) {
  Device& device = *host_.mesh(set.mesh).device;
  RoundLog& log = logs_[set.mesh];
  const auto offset = static_cast<Register>(set.offset);
  const Effect effect = log.effect_of(offset);
  if (effect == Effect::kPrepares) settle();
  if (effect >= Effect::kDispatches && !in_round_) {
    round_mesh_ = set.mesh;
    begin_round(set.names);
    set.names = round_names_;
  }
  if (effect >= Effect::kDispatches) {
    watched_.set(set.mesh);
    flush_awaits();
  }
  using enum HostStepped::Kind;
  if (offset == Register::kProgKick) announce({kKick, set.mesh});
  if (offset == kMoverControl && decode_register<MoverControl>(set.value).go)
    announce({kMove, set.mesh});
  if (offset == kInterlinkRing)
    announce({kRing, set.mesh, static_cast<int>(set.value % kMostMeshes)});
  // Both modes refuse the same rates.
  if (offset == Register::kClockDividers)
    rates_after(host_.mesh(set.mesh).context->machine(), set.value);
  log.wrote(offset, set.value);
  access ? static_cast<void>(access()) : device.write(offset, set.value);
  if (effect >= Effect::kDispatches) stepped(set.mesh, effect == Effect::kDispatches);
  if (offset == Register::kSigDone) known_.erase({set.mesh, offset});
  unsettled_ = unsettled_ || offset == Register::kTxKick;
}

std::optional<Hang> Driver::poll(const PollOp& poll) {
  const auto offset = static_cast<Register>(poll.offset);
  std::uint64_t value = 0;
  do {
    value = read(poll.mesh, offset);
    if ((value & poll.mask) == poll.value) return std::nullopt;
  } while (host_.mesh(poll.mesh).device->await_change(offset, poll.mask));
  // Under other timing a count can pass between two reads.
  if (poll.value != 0 && (value & poll.mask) > poll.value) return std::nullopt;
  return give_up(poll.mesh, offset, value);
}

Hang Driver::give_up(int mesh, Register offset, std::uint64_t value) {
  if (!in_round_) begin_round();
  stepped(mesh, false);
  if (recorder_ != nullptr) {
    // One more than a counter holds, or else the end of being busy.
    PollOp hopeless = poll_ended_by(mesh, offset, value & ~std::uint64_t{1})
                          .value_or(PollOp{mesh, static_cast<std::uint16_t>(offset), ~0ULL});
    hopeless.value = ((value & hopeless.mask) + (hopeless.mask & -hopeless.mask)) & hopeless.mask;
    recorder_->performed(hopeless);
  }
  Hang hang{host_.rounds(), Barrier{}, 0, 0, host_.mesh(mesh).device->blockages(), mesh, offset};
  end_round();
  return hang;
}

void Driver::settle() {
  if (in_round_) end_round();
  if (std::exchange(unsettled_, false)) host_.mesh(0).device->settle();
}

void Driver::end_round_before(const Op& op) {
  if (const auto* set = std::get_if<SetOp>(&op)) {
    const auto offset = static_cast<Register>(set->offset);
    if (logs_.front().effect_of(offset) == Effect::kPrepares && offset != Register::kTxKick)
      settle();
  } else if (!std::holds_alternative<PollOp>(op)) {
    settle();
  }
}

void Driver::begin_round(const SharedNames& own) {
  for (std::size_t index = 0; const auto& [device, context] : host_.meshes()) {
    const bool is_known = expected_ != nullptr && expected_->mesh == context->mesh();
    stage_source_lines(*context, is_known ? *expected_ : Artifact{});
    for (const NodeId node : context->machine().map.units()) {
      const std::uint64_t status = device->read(node_status_register(node));
      logs_[index].baseline(node, decode_register<NodeStatus>(status).count);
    }
    ++index;
  }
  round_names_ = take_names(expected_ != nullptr ? expected_->names : own);
  host_.begin_round(expected_ != nullptr ? expected_->name : or_none(round_names_).kernel);
  in_round_ = true;
}

void Driver::end_round() {
  in_round_ = false;
  watched_.reset();
  flush_awaits();
  host_.end_round(last_step_);
  for (int mesh = 0; mesh < std::ssize(logs_); ++mesh) {
    Artifact round = logs_[mesh].take_round();
    if (recorder_ == nullptr || mesh != round_mesh_) continue;
    Names names = or_none(round_names_);
    round.mesh = mesh;
    round.name = std::exchange(names.kernel, {});
    round.names = share(std::move(names));
    recorder_->add_round(std::move(round));
  }
}

void Driver::announce(const HostStepped& step) const {
  for (const HostedMesh& each : host_.meshes()) each.context->emit(step);
}

void Driver::flush_awaits() {
  for (int mesh = 0; mesh < std::ssize(logs_); ++mesh) {
    for (const AwaitMet& met : logs_[mesh].take_awaits()) host_.mesh(mesh).context->emit(met);
  }
}

void Driver::stepped(int mesh, bool fits_an_artifact) {
  last_step_ = host_.mesh(mesh).device->now();
  unsettled_ = true;
  if (recorder_ != nullptr && (!fits_an_artifact || mesh != round_mesh_))
    recorder_->needs_accesses();
}

std::optional<Hang> replay(const Capture& capture, std::vector<HostedMesh> meshes,
                           const OutputSink& output) {
  Driver driver(std::move(meshes), nullptr);
  driver.check(capture);
  for (std::size_t index = 0; index < capture.ops.size(); ++index) {
    driver.host().number_next(index);
    if (auto hang = driver.perform(capture.ops[index], output, capture.data_file)) return hang;
  }
  driver.settle();
  return std::nullopt;
}

std::optional<Hang> replay(const Capture& capture, Device& device, const Context& context,
                           const OutputSink& output) {
  return replay(capture, {{&device, &context}}, output);
}

}  // namespace ktsim
