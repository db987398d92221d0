// Checks a driver's accesses, and shortens its polls.
#include "testbench/engine/card.h"

#include <utility>

#include "isa/base/archive.h"
#include "isa/base/error.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

/// A driver reads a count once more after its await, as the next round's baseline.
constexpr int kRepeatsBeforeSleep = 2;
/// More reads of a register that cannot change than any driver makes without waiting for it.
constexpr int kRepeatsBeforeHang = 200;

Address checked_address(std::uint64_t address, std::size_t size) {
  check_range({address}, size);
  return {address};
}

Capture head_of_recording(const Machine& machine, const RunOptions& options) {
  Capture head;
  head.machine = machine;
  head.timing = options.timing;
  head.numerics = options.numerics;
  for (const Hazard hazard : options.hazards.allowed)
    head.allowed.emplace_back(entry_of(hazard).id);
  return head;
}

}  // namespace

Card::Card(const Machine& machine, const CardOptions& options)
    : simulation_(machine, options.run, "the card"),
      recorder_(options.record.empty()
                    ? std::nullopt
                    : std::optional(CaptureRecorder(head_of_recording(machine, options.run)))),
      driver_(simulation_.meshes(), recorder_ ? &*recorder_ : nullptr, simulation_.listener()) {
  const RunOptions& run = options.run;
  if (run.stop_after_round || !run.checkpoint.empty() || !run.resume.empty())
    throw InputError("only a replay stops and resumes by itself: save and restore a machine");
  if (recorder_) saved_.emplace(options.record);
}

template <class Action>
void Card::guarded(bool runs, const Action& action) {
  if (runs && (stopped_ || closed_)) {
    throw InputError(stopped_ ? "the machine was interrupted in the middle of a run: make a new one"
                              : "the machine is closed");
  }
  last_read_ = {};
  is_new_ = false;
  try {
    action();
  } catch (const Stopped&) {
    stopped_ = true;
    throw;
  } catch (const ForeignUnitFailed&) {
    mismatched();
  }
}

void Card::mismatched() {
  throw MismatchError(std::string(trim(problems_text(simulation_.report(hang_)))));
}

std::uint64_t Card::read_register(std::uint64_t offset, int mesh) {
  Read read{mesh, static_cast<Register>(register_offset(offset))};
  const Read last = last_read_;
  const bool is_again = last.mesh == mesh && last.offset == read.offset;
  guarded(true, [&] {
    Device& device = *driver_.host().mesh(mesh).device;
    const bool waits = is_again && last.repeats >= kRepeatsBeforeSleep &&
                       poll_ended_by(mesh, read.offset, 0).has_value();
    if (waits && !device.await_change(read.offset, ~std::uint64_t{0}) &&
        last.repeats >= kRepeatsBeforeHang && (driver_.in_round() || !device.blockages().empty())) {
      hung(driver_.give_up(mesh, read.offset, last.value));
    }
    read.value = driver_.read(mesh, read.offset);
    if (simulation_.has_mismatch()) mismatched();
  });
  if (is_again && read.value == last.value)
    read.repeats = std::min(last.repeats + 1, kRepeatsBeforeHang);
  last_read_ = read;
  return read.value;
}

void Card::write_register(std::uint64_t offset, std::uint64_t value, int mesh) {
  guarded(true, [&] { perform(SetOp{mesh, register_offset(offset), value}); });
}

void Card::read_memory(std::uint64_t address, std::span<std::byte> out) {
  const ReadOp read{checked_address(address, out.size()), out.size()};
  guarded(false, [&] {
    if (stopped_ || closed_)
      return driver_.host().mesh_of(read.address).device->read_memory(read.address, out);
    perform(read, [&](std::span<const std::byte> piece) {
      std::ranges::copy(piece, out.begin());
      out = out.subspan(piece.size());
    });
  });
  ++reads_;
  save_recording();
}

void Card::write_memory(std::uint64_t address, std::span<const std::byte> bytes) {
  guarded(true, [&] { perform(WriteOp{checked_address(address, bytes.size()), bytes}); });
  save_recording();
}

void Card::run(const Capture& capture, const OutputSink& output) {
  guarded(true, [&] {
    driver_.check(capture);
    simulation_.allow(capture);
    for (const Op& op : capture.ops) {
      if (auto hang = perform(op, output, capture.data_file)) hung(std::move(*hang));
    }
  });
  save_recording();
}

std::optional<Hang> Card::perform(const Op& op, const OutputSink& output, const FileView& file) {
  if (const auto* set = std::get_if<SetOp>(&op)) static_cast<void>(driver_.host().mesh(set->mesh));
  simulation_.prepare(driver_, op);
  return driver_.perform(op, output, file);
}

void Card::change_mode(Timing timing) {
  guarded(true, [&] {
    driver_.settle();
    simulation_.change_mode(timing, driver_);
  });
}

Checkpoint Card::save(const Persist& more) {
  guarded(true, [&] { driver_.settle(); });
  if (hang_) throw InputError("a machine that has hung cannot be saved");
  if (const std::string cause = simulation_.why_not_idle(); !cause.empty())
    throw InputError("the machine cannot be saved now: " + cause);
  Archive archive;
  Checkpoint checkpoint = simulation_.save(archive, driver_);
  std::vector<std::string> allowed;
  for (const Hazard hazard : simulation_.allowed()) allowed.emplace_back(entry_of(hazard).id);
  archive(allowed);
  if (archive.pass(more != nullptr)) more(archive);
  checkpoint.state = std::move(archive).take();
  return checkpoint;
}

void Card::restore(const Checkpoint& checkpoint, const Persist& more) {
  if (!is_new_ || recorder_)
    throw InputError("only a new machine that does not record can take a checkpoint");
  is_new_ = false;
  closed_ = true;
  within(checkpoint.source, [&] {
    if (!checkpoint.capture.empty())
      throw InputError("it is the checkpoint of a replay, so resume its capture from it");
    Archive archive(checkpoint.state);
    simulation_.restore(checkpoint, archive, driver_);
    Capture earlier;
    archive(earlier.allowed);
    simulation_.allow(earlier);
    if (archive.pass(false) && more) more(archive);
  });
  closed_ = false;
}

void Card::begin_region(std::string name) {
  std::vector<std::string>& region = driver_.names().region;
  check_region_depth(region.size() + 1);
  region.push_back(std::move(name));
}

void Card::end_region() {
  if (driver_.names().region.empty()) throw InputError("no region is open");
  driver_.names().region.pop_back();
}

void Card::name_tensor(std::string name, std::uint64_t address, std::uint64_t bytes) {
  driver_.names().tensors.push_back({std::move(name), checked_address(address, bytes), bytes});
}

void Card::settle() {
  if (!stopped_ && !closed_) guarded(true, [&] { driver_.settle(); });
  save_recording();
}

void Card::save_recording() {
  if (!saved_ || !recorder_ || recorder_->capture().ops.empty()) return;
  try {
    saved_->update(recorder_->capture());
  } catch (const InputError&) {
    save_failure_ = std::current_exception();
    saved_.reset();
  }
}

Cycles Card::cycles() {
  settle();
  return simulation_.cycles();
}

Report Card::report() {
  settle();
  return simulation_.report(hang_, stopped_);
}

const Capture& Card::recording() {
  if (!recorder_) throw InputError("the machine was not asked to record");
  settle();
  return recorder_->capture();
}

Report Card::close() {
  Report result = report();
  if (std::exchange(closed_, true)) return result;
  simulation_.finish(result);
  if (save_failure_) std::rethrow_exception(save_failure_);
  // A card that has done nothing leaves an older recording alone.
  if (saved_ && recorder_ && !saved_->would_replace()) saved_->update(recorder_->capture());
  saved_.reset();
  return result;
}

void Card::hung(Hang hang) {
  hang_ = std::move(hang);
  save_recording();
  const Report report = simulation_.report(hang_);
  if (report.outcome() == Outcome::kMismatch) mismatched();
  throw HangError(
      std::string(trim(findings_text(report, HazardClass::kError) + problems_text(report))));
}

}  // namespace ktsim
