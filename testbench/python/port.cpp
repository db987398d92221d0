// Binds the layouts of flits, a lone unit, and the check of a design's port.
#include <pybind11/stl.h>

#include "isa/base/error.h"
#include "testbench/cosim/port_check.h"
#include "testbench/cosim/unit_state.h"
#include "testbench/cosim/vectors.h"
#include "testbench/engine/job.h"
#include "testbench/io/text.h"
#include "testbench/python/module.h"

namespace ktsim::python {
namespace {

/// For each field, the low bit and the width of its pieces, and whether it is a node.
py::dict layout_dict(const std::vector<FieldLayout>& fields, Forms form = kAllForms) {
  py::dict layout;
  for (const FieldLayout& field : fields) {
    std::vector pieces{std::pair(field.bits.low, field.bits.width())};
    if (field.upper.width() > 0) pieces.emplace_back(field.upper.low, field.upper.width());
    if ((field.forms & form) != 0)
      layout[py::str(field.name.empty() ? "type" : field.name)] = std::pair(pieces, field.is_node);
  }
  return layout;
}

py::dict payload_layout(int type) {
  switch (static_cast<FlitType>(type)) {
    case FlitType::kReadRequest: return layout_dict(layout_of<ReadRequest>());
    case FlitType::kWriteRequest: return layout_dict(layout_of<WriteRequest>());
    case FlitType::kSignal: return layout_dict(layout_of<Signal>());
    case FlitType::kControl: return layout_dict(layout_of<Control>());
    case FlitType::kData: return layout_dict(layout_of<BurstDescriptor>());
    default: return {};
  }
}

py::tuple instruction_layout(const std::string& token, const std::string& mnemonic) {
  const auto kind = std::ranges::find(unit_kinds(), token, &UnitKind::token);
  if (kind == unit_kinds().end()) throw InputError(excerpt(token) + " is no unit's token");
  const InstructionSet& set = kind->instructions;
  const auto opcode = std::ranges::find(set.opcodes, mnemonic, &InstructionSet::Opcode::mnemonic);
  if (opcode == set.opcodes.end())
    throw InputError(excerpt(mnemonic) + " is no instruction of a " + kind->name);
  return py::make_tuple(bytes_of(opcode->usual.bytes()),
                        layout_dict({set.fields.begin() + 1, set.fields.end()}, opcode->form));
}

Flit flit_from(const std::string& bytes) {
  FlitWords words{};
  std::memcpy(words.data(), bytes.data(), std::min(bytes.size(), sizeof words));
  return flit_from_words(words);
}

struct Lone {
  Lone(const Machine& machine, std::uint8_t packed)
      : context(machine),
        state(context, NodeId::unpack(packed)),
        unit(context, lone_node(machine, NodeId::unpack(packed))) {}

  Context context;
  UnitState state;
  LoneUnit unit;
};

struct Checked {
  Checked(const Machine& machine, std::uint8_t packed)
      : context(machine), check(context, lone_node(machine, NodeId::unpack(packed))) {}

  Context context;
  PortCheck check;
};

void bind_check(py::module_& module) {
  using Sample = std::pair<std::optional<std::string>, bool>;
  py::class_<Checked>(module, "PortCheck")
      .def(py::init<const Machine&, std::uint8_t>())
      .def("counts",
           [](const Checked& self) {
             return std::pair(self.check.tally().flits, self.check.tally().writes);
           })
      .def("clock",
           [](Checked& self, Cycles cycle, const Sample& in, const Sample& out) {
             const auto pins = [](const Sample& link) {
               return LinkPins{flit_from(link.first.value_or("")), link.first.has_value(),
                               link.second};
             };
             return self.check.clock({pins(in), pins(out)}, {cycle});
           })
      .def("retire",
           [](Checked& self, Cycles cycle, int place, int index, int chunk, LaneMask mask,
              const std::array<std::uint32_t, kLanes>& values, std::optional<int> pc) {
             return self.check.retired({place, index, chunk, mask, values, pc}, {cycle});
           })
      .def("overdue", [](Checked& self, Cycles cycle) { return self.check.overdue({cycle}); })
      .def("finish", [](Checked& self) { return self.check.finish(); });
}

py::tuple stimulus_of(const std::string& path, const std::string& node) {
  CaptureArguments job;
  job.capture = path;
  const Capture capture = load(job);
  PortVectors vectors;
  without_gil([&] {
    vectors =
        record_vectors(capture, lone_node(capture.machine, parse_node(node, capture.machine.map)),
                       {.hazards = {.check = false}, .should_stop = interrupted});
  });
  py::list flits;
  for (const auto& each : vectors.stimulus)
    flits.append(py::make_tuple(bytes_of(words_of(each.flit)), each.waits));
  return py::make_tuple(flits, vectors.counts());
}

}  // namespace

void bind_port(py::module_& module) {
  module.def("header_layout", [] { return layout_dict(layout_of<Header>()); })
      .def("payload_layout", payload_layout)
      .def("instruction_layout", instruction_layout)
      .def("flit_types",
           [] {
             std::array<std::string, 16> names;
             for (int type = 0; std::string & name : names)
               name = to_string(static_cast<FlitType>(type++));
             return names;
           })
      .def("flit_text", [](const std::string& flit) { return to_string(flit_from(flit)); })
      .def("stream_of",
           [](const std::string& flit) { return static_cast<int>(stream_of(flit_from(flit))); })
      .def("stimulus", stimulus_of);
  py::class_<Lone>(module, "LoneUnit")
      .def(py::init<const Machine&, std::uint8_t>())
      .def("push", [](Lone& self, const std::string& flit,
                      Cycles cycle) { self.unit.push(flit_from(flit), {cycle}); })
      .def("pull",
           [](Lone& self) -> py::object {
             const auto sent = self.unit.pull({});
             if (!sent) return py::none();
             return py::make_tuple(bytes_of(words_of(sent->flit)), sent->cycle.count);
           })
      .def("inspect", [](const Lone& self, int place, int index, int element) {
        return self.state.element(place, index, element);
      });
  bind_check(module);
}

}  // namespace ktsim::python
