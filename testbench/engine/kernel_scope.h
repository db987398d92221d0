// A SystemC kernel of one's own, so that a process can simulate several machines.
#pragma once

#include <mutex>
#include <systemc>

namespace ktsim {

/// SystemC elaborates once a kernel and finds the kernel through two globals. This makes a fresh
/// one, and points the globals at it only while an `Active` lives. So threads take turns.
class KernelScope {
 public:
  class Active {
   public:
    explicit Active(const KernelScope& scope) : Active(scope.kernel_) {}
    Active(const Active&) = delete;
    Active& operator=(const Active&) = delete;
    ~Active();

   private:
    friend class KernelScope;
    explicit Active(sc_core::sc_simcontext* kernel);

    std::lock_guard<std::recursive_mutex> turn_;
    sc_core::sc_simcontext* outer_;
    sc_core::sc_simcontext* outer_default_;
  };

  /// Lets other threads take turns, while this one waits in the middle of its own.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    sc_core::sc_simcontext* kernel_ = nullptr;
  };

  /// A child that is forked while another thread has the turn would wait for it for ever. So a
  /// process with threads calls the first before it forks, and then the second on both sides.
  static void prepare_fork();
  static void end_fork(bool in_child);

  KernelScope();
  KernelScope(const KernelScope&) = delete;
  KernelScope& operator=(const KernelScope&) = delete;
  /// Its modules must be gone by then.
  ~KernelScope();

 private:
  sc_core::sc_simcontext* kernel_;
};

}  // namespace ktsim
