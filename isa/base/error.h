// The exceptions that ktsim throws, sorted by whose fault they are.
#pragma once

#include <stdexcept>

namespace ktsim {

/// A file, flag or argument is wrong, or an output cannot be written. The message names the file,
/// the place in it and the cause. A wrong device program is no exception: it is a run's outcome.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bug in ktsim.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace ktsim
