// What the virtual card's bindings take from those of captures and reports.
#pragma once

#include "testbench/engine/simulation.h"
#include "testbench/python/module.h"

namespace ktsim::python {

/// A message as Python can take it.
py::str shown(const std::string& text);
void bind_runs(py::module_& module);

/// The faults, the failures and the saturation, or None if there is nothing to tell.
py::object describe(const News& news);
OutputSink append_to(std::string& output);

}  // namespace ktsim::python
