// Hands the turn between a debugger's user and its replay.
#include "testbench/engine/debugger.h"

#include <fmt/format.h>

#include "isa/base/error.h"
#include "testbench/engine/kernel_scope.h"

namespace ktsim {

Debugger::Debugger(Capture capture, RunOptions options)
    : capture_(std::move(capture)),
      replay_(capture_, with_hooks(std::move(options))),
      stops_(replay_.simulation().meshes(), replay_.simulation().mode() == Timing::kTimed,
             [this](const Stop& stop) { wait_at(stop); }) {
  stops_.interrupt_if([this] { return is_interrupted_.load(std::memory_order_relaxed); });
}

RunOptions Debugger::with_hooks(RunOptions options) {
  if (options.timed_rounds) {
    throw InputError(
        "a debugger keeps one mode: to skip ahead, resume from a checkpoint of a fast run");
  }
  options.reuse_rounds = false;
  options.should_stop = [this] { return quits_.load(); };
  options.output = [this](std::span<const std::byte> bytes) {
    output_.insert(output_.end(), bytes.begin(), bytes.end());
  };
  return options;
}

Debugger::~Debugger() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    quits_ = runs_ = true;
  }
  turn_changed_.notify_all();
  thread_.join();
}

void Debugger::work() {
  try {
    report_ = replay_.run();
  } catch (...) {
    failure_ = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  has_ended_ = true;
  runs_ = false;
  turn_changed_.notify_all();
}

void Debugger::wait_at(const Stop& stop) {
  if (quits_) return;
  const KernelScope::Pause pause;
  std::unique_lock lock(mutex_);
  stop_ = stop;
  runs_ = false;
  turn_changed_.notify_all();
  turn_changed_.wait(lock, [this] { return runs_; });
}

std::optional<Stop> Debugger::run(const Until& until, const std::function<bool()>& interrupts) {
  if (!is_here()) throw InputError("a debugger cannot go on in a forked process");
  if (until.node) static_cast<void>(view(until.mesh.value_or(0), *until.node));
  stops_.await(until);
  std::unique_lock lock(mutex_);
  stop_.reset();
  if (has_ended_) return std::nullopt;
  is_interrupted_ = false;
  runs_ = true;
  if (!thread_.joinable()) thread_ = std::thread(&Debugger::work, this);
  turn_changed_.notify_all();
  while (!turn_changed_.wait_for(lock, std::chrono::milliseconds(2), [this] { return !runs_; })) {
    if (interrupts && interrupts()) is_interrupted_ = true;
  }
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return stop_;
}

UnitView Debugger::view(int mesh, NodeId node) {
  const HostedMesh hosted = Host(replay_.simulation().meshes()).mesh(mesh);
  if (!is_unit(hosted.context->machine().map.kind(node)))
    throw InputError(fmt::format("the mesh has no unit at {}", to_string(node)));
  return hosted.device->view(node);
}

void Debugger::read_memory(Address from, std::span<std::byte> out) {
  check_range(from, out.size());
  Host(replay_.simulation().meshes()).mesh_of(from).device->read_memory(from, out);
}

}  // namespace ktsim
