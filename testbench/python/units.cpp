// Binds units of one's own: models that are Python objects, and libraries of RTL.
#include <fmt/format.h>
#include <pybind11/stl.h>

#include "isa/base/error.h"
#include "sc_models/core/token_kind.h"
#include "testbench/cosim/rtl_library.h"
#include "testbench/python/module.h"
#include "testbench/run.h"

namespace ktsim::python {
namespace {

/// A model may keep it, so it outlives the memory.
struct LentMemory {
  UnitMemory* memory = nullptr;

  [[nodiscard]] UnitMemory& get() const {
    if (memory == nullptr) throw InputError("a model can use memory only within execute");
    return *memory;
  }
};

/// The options keep the object alive.
class PythonModel final : public UnitModel {
 public:
  explicit PythonModel(py::handle adapter) : adapter_(adapter) {}

  Result execute(const Flit& instruction, UnitMemory& memory) override {
    Result result;
    const auto lent = std::make_shared<LentMemory>(LentMemory{&memory});
    const std::unique_ptr<LentMemory, void (*)(LentMemory*)> loan(
        lent.get(), [](LentMemory* over) { over->memory = nullptr; });
    calling_back([&] {
      std::tie(result.value, result.fault) =
          adapter_.attr("execute")(bytes_of(words_of(instruction)), lent)
              .cast<std::pair<std::uint32_t, bool>>();
    });
    return result;
  }

  Cycles cost(const Flit& instruction) override {
    Cycles cycles = 0;
    calling_back(
        [&] { cycles = adapter_.attr("cost")(bytes_of(words_of(instruction))).cast<Cycles>(); });
    return cycles;
  }

  std::uint64_t control(int index) override {
    std::uint64_t value = 0;
    calling_back([&] { value = adapter_.attr("control")(index).cast<std::uint64_t>(); });
    return value;
  }

 private:
  py::handle adapter_;
};

void set_models(RunOptions& options, const py::dict& adapters) {
  options.models = [by_place = adapters.cast<std::map<std::tuple<int, int, int>, py::handle>>()](
                       int mesh, NodeId node) -> std::unique_ptr<UnitModel> {
    const auto found = by_place.find({mesh, node.x, node.y});
    return found == by_place.end() ? nullptr : std::make_unique<PythonModel>(found->second);
  };
}

void seat_library(RunOptions& options, const Machine& machine, const std::string& token,
                  const std::string& library, bool lockstep, std::uint32_t back_pressure,
                  const Plusargs& plusargs) {
  const std::size_t before = options.seats.size();
  for (const RtlNode& rtl : load_rtl(library)) {
    if (machine.map.kind(rtl.node) == add_token(token) && (rtl.token.empty() || rtl.token == token))
      options.seats.push_back(seat_rtl(rtl, {lockstep, back_pressure, plusargs}));
  }
  if (options.seats.size() == before)
    throw InputError(fmt::format("{}: none of its NODES has '{}' in the map", library, token));
}

std::vector<std::pair<int, int>> nodes_of(const Machine& machine, const std::string& token) {
  std::vector<std::pair<int, int>> nodes;
  for (int mesh = 0; mesh < machine.meshes; ++mesh) {
    for (const NodeId node : machine.map_of(mesh).units(add_token(token)))
      nodes.emplace_back(mesh, node.packed());
  }
  return nodes;
}

Address address_from(std::int64_t address) { return {static_cast<std::uint64_t>(address)}; }

}  // namespace

void bind_units(py::module_& module) {
  module.def("add_token", [](const std::string& token) { add_token(token); });
  py::class_<Machine>(module.attr("Description")).def("nodes_of", nodes_of);
  py::class_<RunOptions>(module.attr("RunOptions"))
      .def("set_models", set_models, py::keep_alive<1, 2>())
      .def("seat", seat_library);
  py::class_<LentMemory, std::shared_ptr<LentMemory>>(module, "UnitMemory")
      .def("read",
           [](const LentMemory& self, std::int64_t address, std::uint32_t size) {
             std::vector<std::byte> bytes(size);
             self.get().read(address_from(address), bytes);
             return bytes_of(bytes);
           })
      .def("write", [](const LentMemory& self, std::int64_t address, const py::buffer& data) {
        self.get().write(address_from(address), Buffer(data, Buffer::kRead).bytes());
      });
}

}  // namespace ktsim::python
