// Lets the checks of a long fast replay run on a second core, some way behind the machine.
#pragma once

#include <functional>
#include <memory>

#include "isa/machine/context.h"
#include "testbench/run.h"

namespace ktsim {

/// The checks of each mesh subscribe to a context of their own, on which the other thread sends the
/// machine's events again, in the same order. So they find the same.
class CheckRelay {
 public:
  /// False if something else looks at the checks during the run, or if it is too short to gain.
  static bool suits(const Capture& capture, const RunOptions& options);

  CheckRelay();
  ~CheckRelay();

  /// Call it for each mesh in turn, once the checks have subscribed to `echo`. Both must outlive
  /// it.
  void connect(const Context& machine, const Context& echo);
  /// Call it before each operation.
  void expect(const Op& op);
  /// Runs `task` on the checks' thread, once they have seen all so far. It holds so many bytes.
  void then(std::function<void()> task, std::size_t bytes = 0);
  /// Call it before asking the checks anything.
  void catch_up();

 private:
  class Line;
  std::unique_ptr<Line> line_;
};

}  // namespace ktsim
