// Checks a driver's accesses, and shortens its polls.
#include "testbench/engine/card.h"

#include <utility>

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

}  // namespace

Card::Card(const Machine& machine, const CardOptions& options)
    : simulation_(machine, options.run, "the card"),
      recorder_(options.record ? std::optional(CaptureRecorder(machine)) : std::nullopt),
      driver_(simulation_.meshes(), recorder_ ? &*recorder_ : nullptr) {}

template <class Action>
void Card::guarded(bool runs, const Action& action) {
  if (runs && (stopped_ || closed_)) {
    throw InputError(stopped_ ? "the machine was interrupted in the middle of a run: make a new one"
                              : "the machine is closed");
  }
  last_read_ = {};
  try {
    action();
  } catch (const Stopped&) {
    stopped_ = true;
    throw;
  }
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
  });
  if (is_again && read.value == last.value)
    read.repeats = std::min(last.repeats + 1, kRepeatsBeforeHang);
  last_read_ = read;
  return read.value;
}

void Card::write_register(std::uint64_t offset, std::uint64_t value, int mesh) {
  guarded(true, [&] { driver_.perform(SetOp{mesh, register_offset(offset), value}); });
}

void Card::read_memory(std::uint64_t address, std::span<std::byte> out) {
  const ReadOp read{checked_address(address, out.size()), out.size()};
  guarded(false, [&] {
    if (stopped_ || closed_)
      return driver_.host().mesh_of(read.address).device->read_memory(read.address, out);
    driver_.perform(read, [&](std::span<const std::byte> piece) {
      std::ranges::copy(piece, out.begin());
      out = out.subspan(piece.size());
    });
  });
}

void Card::write_memory(std::uint64_t address, std::span<const std::byte> bytes) {
  guarded(true, [&] { driver_.perform(WriteOp{checked_address(address, bytes.size()), bytes}); });
}

void Card::run(const Capture& capture, const OutputSink& output) {
  guarded(true, [&] {
    driver_.check(capture);
    for (const Op& op : capture.ops) {
      if (auto hang = driver_.perform(op, output, capture.data_file)) hung(std::move(*hang));
    }
  });
}

void Card::settle() {
  if (!stopped_ && !closed_) guarded(true, [&] { driver_.settle(); });
}

Report Card::report() {
  settle();
  return simulation_.report(hang_, stopped_);
}

Capture Card::recording() {
  if (!recorder_) throw InputError("the machine was not asked to record");
  settle();
  return recorder_->capture();
}

Report Card::close() {
  Report result = report();
  if (!std::exchange(closed_, true)) simulation_.finish(result);
  return result;
}

void Card::hung(Hang hang) {
  hang_ = std::move(hang);
  throw HangError(std::string(trim(problems_text(simulation_.report(hang_)))));
}

}  // namespace ktsim
