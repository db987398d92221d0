// A replay that stops where it is asked to, and can be looked into there.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "testbench/debug/stops.h"
#include "testbench/engine/replay.h"
#include "testbench/io/owner.h"

namespace ktsim {

/// The replay has a thread of its own, which waits in the middle of an event while it is stopped.
/// So a stop changes nothing. Only one of the two threads runs at a time.
class Debugger {
 public:
  Debugger(Capture capture, RunOptions options);
  Debugger(const Debugger&) = delete;
  Debugger& operator=(const Debugger&) = delete;
  /// Not in a forked child, which lacks the thread.
  ~Debugger();

  /// Runs to the stop, or to the end if there is none. While it waits it asks `interrupts`, and if
  /// that says yes it stops at the next instruction.
  std::optional<Stop> run(const Until& until, const std::function<bool()>& interrupts = {});

  /// These throw `InputError` for a unit or a mesh that does not exist.
  [[nodiscard]] UnitView view(int mesh, NodeId node);
  void read_memory(Address from, std::span<std::byte> out);
  [[nodiscard]] std::optional<ClusterInstruction> last_gemm(int mesh, NodeId node) const {
    return stops_.last_gemm(mesh, node);
  }
  /// None unless it stands at one.
  [[nodiscard]] const std::optional<Stop>& stop() const { return stop_; }
  /// None before its end.
  [[nodiscard]] const std::optional<Report>& report() const { return report_; }
  [[nodiscard]] const std::vector<std::byte>& output() const { return output_; }
  [[nodiscard]] bool is_here() const { return owner_.is_here(); }

 private:
  RunOptions with_hooks(RunOptions options);
  void work();
  void wait_at(const Stop& stop);

  Capture capture_;
  CaptureReplay replay_;
  Stops stops_;
  Owner owner_;
  std::vector<std::byte> output_;
  std::optional<Report> report_;
  std::optional<Stop> stop_;
  std::exception_ptr failure_;

  std::thread thread_;
  std::mutex mutex_;
  std::condition_variable turn_changed_;
  bool runs_ = false;
  bool has_ended_ = false;
  std::atomic<bool> is_interrupted_ = false;
  std::atomic<bool> quits_ = false;
};

}  // namespace ktsim
