// Holds each write's words against its descriptor, as a memory port takes them.
#pragma once

#include "isa/unit/per_unit.h"
#include "testbench/hazards/findings.h"

namespace ktsim {

class Archive;

/// A port matches words to descriptors by their sender alone.
class WriteBursts {
 public:
  explicit WriteBursts(Findings& findings) : findings_(findings) {}

  void on(const WriteFlitTaken& event);
  /// The machine has come to rest.
  void finish();

  void persist(Archive& archive);

 private:
  struct Open {
    Origin origin;
    NodeId port;
    int words_left = 0;
  };

  void report(const Open& burst, Cycle cycle, const char* what);

  Findings& findings_;
  PerUnit<Open> senders_;
};

}  // namespace ktsim
