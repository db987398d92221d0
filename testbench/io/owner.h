// Tells the process that opened an output from its forked children.
#pragma once

#include <unistd.h>

namespace ktsim {

/// A child shares its parent's files, and must leave them alone, also when it exits.
class Owner {
 public:
  [[nodiscard]] bool is_here() const { return process_ == ::getpid(); }

 private:
  pid_t process_ = ::getpid();
};

}  // namespace ktsim
