// Binds the debugger, and an element's ancestry.
#include <pybind11/stl.h>

#include "isa/base/error.h"
#include "isa/cluster/sweep.h"
#include "testbench/assembly/assembler.h"
#include "testbench/debug/values.h"
#include "testbench/engine/debugger.h"
#include "testbench/engine/why.h"
#include "testbench/io/text.h"
#include "testbench/python/module.h"
#include "testbench/python/runs.h"

namespace ktsim::python {
namespace {

using Coordinate = std::pair<std::uint8_t, std::uint8_t>;

/// Its thread may wait for a timed machine, whose own may wait for the GIL.
struct DebuggerDeleter {
  void operator()(Debugger* debugger) const {
    if (debugger->is_here()) without_gil([debugger] { delete debugger; });
  }
};

template <class Value>
std::optional<Value> given(const py::dict& keys, const char* name) {
  return keys[name].cast<std::optional<Value>>();
}

Until until_from(const py::dict& keys) {
  Until until{.mesh = given<int>(keys, "mesh"),
              .region = given<std::string>(keys, "region").value_or(""),
              .kernel = given<std::string>(keys, "kernel").value_or(""),
              .round = given<std::size_t>(keys, "round"),
              .step = keys["step"].cast<bool>(),
              .flit = given<int>(keys, "flit"),
              .opcode = given<std::string>(keys, "opcode").value_or(""),
              .pc = given<int>(keys, "pc"),
              .cycle = given<Cycles>(keys, "cycle"),
              .size = keys["size"].cast<std::uint64_t>(),
              .write = given<bool>(keys, "write"),
              .finding = given<std::string>(keys, "finding")};
  if (const auto node = given<Coordinate>(keys, "node"))
    until.node = NodeId{node->first, node->second};
  if (const auto address = given<std::uint64_t>(keys, "address")) until.address = Address{*address};
  for (const auto& name : keys["trap"].cast<std::vector<std::string>>()) until.traps.add(name);
  return until;
}

py::object stop_tuple(const std::optional<Stop>& stop) {
  if (!stop) return py::none();
  const auto node =
      stop->node ? std::optional(Coordinate(stop->node->x, stop->node->y)) : std::nullopt;
  py::list region;
  for (const std::string& name : stop->names.region) region.append(shown(name));
  return py::make_tuple(stop->round, stop->cycle, stop->mesh, node, stop->flit, stop->pc,
                        shown(stop->names.kernel), shown(stop->names.caller), py::tuple(region),
                        shown(stop->text));
}

/// Each part that the unit has, as bytes.
py::dict unit_parts(Debugger& debugger, int mesh, Coordinate at) {
  const NodeId node{at.first, at.second};
  const UnitView view = debugger.view(mesh, node);
  py::dict parts;
  if (const VectorState* state = view.registers) {
    std::vector<std::int64_t> walks;
    for (const Descriptor& descriptor : state->descriptors) {
      walks.push_back(static_cast<std::int64_t>(descriptor.base.value));
      for (const Dimension& each : descriptor.dimensions)
        walks.insert(walks.end(), {each.stride, each.bound});
    }
    parts["vectors"] = bytes_of(state->vectors);
    parts["scalars"] = bytes_of(state->scalars);
    parts["predicates"] = bytes_of(state->predicates);
    parts["descriptors"] = bytes_of(walks);
    parts["length"] = state->length;
  }
  if (view.tile.empty()) {
    parts["words"] = bytes_of(view.l1[0]);
    return parts;
  }
  std::vector<float> operands;
  for (const std::span<std::byte> side : view.l1) {
    for (const Entry& entry :
         std::span(reinterpret_cast<const Entry*>(side.data()), side.size() / sizeof(Entry))) {
      for (std::size_t index = 0; index < entry.values.size(); ++index)
        operands.push_back(
            static_cast<float>(real_of(entry, index / kBlockLength, index % kBlockLength)));
    }
  }
  parts["entries"] = bytes_of(operands);
  parts["tile"] = bytes_of(view.tile);
  if (const auto gemm = debugger.last_gemm(mesh, node)) {
    parts["gemm"] = py::make_tuple(gemm->rows(), gemm->columns(), gemm->blocks(), gemm->abank,
                                   gemm->aoff, gemm->bbank, gemm->boff);
  }
  return parts;
}

py::tuple ancestry_of(const Assembled& program, std::uint64_t address, int depth,
                      const RunOptions& options) {
  Ancestry ancestry;
  without_gil([&] { ancestry = trace_back(program.capture, {address}, depth, options); });
  py::list rows;
  for (const Ancestor& each : ancestry.ancestors) {
    rows.append(py::make_tuple(each.depth, each.round, ancestry.who(each),
                               shown(ancestry.what(each)), each.elements,
                               shown(names_text(ancestry.report, each.op))));
  }
  return py::make_tuple(rows, shown(ancestry.text()));
}

}  // namespace

void bind_debugging(py::module_& module) {
  module.def("why", ancestry_of);
  using Held = std::unique_ptr<Debugger, DebuggerDeleter>;
  py::class_<Debugger, Held>(module, "Debugger")
      .def(py::init([](const Assembled& program, const RunOptions& options) {
        Held debugger;
        without_gil([&] { debugger.reset(new Debugger(program.capture, options)); });
        return debugger;
      }))
      .def("run",
           [](Debugger& self, const py::dict& keys) {
             const Until until = until_from(keys);
             without_gil([&] { self.run(until, interrupted); });
           })
      .def("stop", [](const Debugger& self) { return stop_tuple(self.stop()); })
      .def("unit", unit_parts)
      .def("read_memory",
           [](Debugger& self, std::uint64_t address, const py::buffer& into) {
             const Buffer out(into, Buffer::kWrite);
             without_gil([&] { self.read_memory({address}, out.bytes()); });
           })
      .def("report", &Debugger::report)
      .def("output", [](const Debugger& self) { return bytes_of(self.output()); });
}

}  // namespace ktsim::python
