// Carries an exception out of a process, of which SystemC would keep only the text.
#pragma once

#include <exception>

namespace ktsim {

/// The last that has left a model's process on this thread. Whoever starts the kernel takes it.
inline thread_local std::exception_ptr escaped_exception;

/// For a thread in which the fast engine and its observers run.
inline constexpr int kEngineStackBytes = 1 << 20;

/// Runs the body of a process. SystemC still turns what it throws into an `sc_report`.
template <class Body>
void keeping_exception(const Body& body) {
  try {
    body();
  } catch (...) {
    escaped_exception = std::current_exception();
    throw;
  }
}

}  // namespace ktsim
