// The module's entry, its exceptions, and how it shares the interpreter.
#include "testbench/python/module.h"

#include <chrono>
#include <exception>
#include <thread>
#include <utility>

#include "isa/base/error.h"
#include "testbench/engine/card.h"
#include "testbench/io/text.h"

namespace ktsim::python {
namespace {

using Clock = std::chrono::steady_clock;

constexpr unsigned kQuestionsPerClockRead = 16;
/// A shorter call is never cut off, so a Ctrl-C during it leaves its machine usable.
constexpr std::chrono::milliseconds kSignalPeriod{50};

/// A call of `without_gil`. They nest if a signal handler makes one.
struct Call {
  PyThreadState* thread = nullptr;
  Clock::time_point next_look = Clock::now() + kSignalPeriod;
  unsigned questions = 0;
  bool raised = false;
};

thread_local Call* current_call = nullptr;
unsigned long main_thread = 0;

/// Once the interpreter is ending, it unwinds a daemon thread that asks for the GIL. That would run
/// destructors of Python objects without it, so the thread stops here instead.
struct Trap {
  bool armed = true;
  ~Trap() {
    while (armed) std::this_thread::sleep_for(std::chrono::hours(1));
  }
};

[[gnu::noinline]] void take_gil(PyThreadState* thread) {
  Trap trap;
  PyEval_RestoreThread(thread);
  trap.armed = false;
}

/// A message may quote a path, which need not be UTF-8.
void raise(const char* kind, const char* message) {
  const std::string shown = printable(message);
  const auto text = py::reinterpret_steal<py::object>(
      PyUnicode_DecodeUTF8(shown.data(), std::ssize(shown), "replace"));
  PyErr_SetObject(py::module_::import("ktsim.errors").attr(kind).ptr(), text.ptr());
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const InputError& error) {
    raise("InputError", error.what());
  } catch (const HangError& error) {
    raise("HangError", error.what());
  } catch (const MismatchError& error) {
    raise("MismatchError", error.what());
  } catch (const py::error_already_set&) {
    throw;
  } catch (const py::builtin_exception&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    raise("InternalError", error.what());
  }
}

}  // namespace

void without_gil(const std::function<void()>& work) {
  Call call{PyEval_SaveThread()};
  Call* const outer = std::exchange(current_call, &call);
  std::exception_ptr thrown;
  try {
    work();
  } catch (...) {
    thrown = std::current_exception();
  }
  current_call = outer;
  take_gil(call.thread);
  if (call.raised) throw py::error_already_set();
  if (thrown) std::rethrow_exception(thrown);
}

void with_gil(const std::function<void()>& work) {
  take_gil(current_call->thread);
  // Python code gives the GIL up and asks for it again by itself.
  Trap trap;
  std::exception_ptr thrown;
  try {
    work();
  } catch (const std::exception&) {
    thrown = std::current_exception();
  }
  trap.armed = false;
  PyEval_SaveThread();
  if (thrown) std::rethrow_exception(thrown);
}

void calling_back(const std::function<void()>& work) {
  Call& call = *current_call;
  if (!call.raised) {
    with_gil([&] {
      try {
        work();
      } catch (py::error_already_set& error) {
        error.restore();
        call.raised = true;
      }
    });
  }
  if (call.raised) throw InputError("a unit's model has raised an exception");
}

bool interrupted() {
  Call& call = *current_call;
  if (call.raised || ++call.questions % kQuestionsPerClockRead != 0) return call.raised;
  if (Clock::now() < call.next_look) return false;
  // Python runs signal handlers in no other thread.
  if (PyThread_get_thread_ident() == main_thread) {
    take_gil(call.thread);
    call.raised = PyErr_CheckSignals() != 0;
    PyEval_SaveThread();
  }
  call.next_look = Clock::now() + kSignalPeriod;
  return call.raised;
}

}  // namespace ktsim::python

PYBIND11_MODULE(_core, module) {
  using namespace ktsim::python;
  const py::object thread = py::module_::import("threading").attr("main_thread")();
  main_thread = thread.attr("ident").cast<decltype(main_thread)>();
  py::register_local_exception_translator(translate);
  module.attr("version") = KTSIM_VERSION;
  bind_machine(module);
  bind_debugging(module);
  bind_encodings(module);
  bind_formats(module);
  bind_port(module);
  bind_ptx(module);
  bind_units(module);
}
