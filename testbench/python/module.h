// What the files of the Python module `ktsim._core` share.
#pragma once

#include <pybind11/pybind11.h>

#include <cstddef>
#include <functional>
#include <span>

namespace ktsim::python {

namespace py = pybind11;

/// One a file. `module.cpp` calls them all.
void bind_machine(py::module_& module);
void bind_debugging(py::module_& module);
void bind_encodings(py::module_& module);
void bind_formats(py::module_& module);
void bind_port(py::module_& module);
void bind_ptx(py::module_& module);
void bind_units(py::module_& module);

/// Every call into a machine goes through this. Timed machines take turns under a mutex, and the
/// one whose turn it is takes the GIL to look for signals, so nobody may wait for it with the GIL.
/// Throws what `work` throws, or what a signal handler has raised meanwhile.
void without_gil(const std::function<void()>& work);
/// A `should_stop` for such work: true once a signal handler has raised, as Ctrl-C's does.
bool interrupted();
/// Lets such work call back into Python, on the thread that began it.
void with_gil(const std::function<void()>& work);
/// The same from within a model. What Python raises ends the work as an `InputError`, and is then
/// raised by `without_gil`.
void calling_back(const std::function<void()>& work);

/// A copy of a contiguous range.
template <class Values>
py::bytes bytes_of(const Values& values) {
  const auto bytes = std::as_bytes(std::span(values.begin(), values.end()));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The memory of a contiguous Python buffer, which can be used without the GIL.
class Buffer {
 public:
  enum Access : std::uint8_t { kRead = PyBUF_SIMPLE, kWrite = PyBUF_WRITABLE };

  Buffer(const py::buffer& object, Access access) {
    if (PyObject_GetBuffer(object.ptr(), &view_, access) != 0) throw py::error_already_set();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  [[nodiscard]] std::span<std::byte> bytes() const {
    return {static_cast<std::byte*>(view_.buf), static_cast<std::size_t>(view_.len)};
  }

 private:
  Py_buffer view_{};
};

}  // namespace ktsim::python
