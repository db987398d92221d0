// Binds machine descriptions, captures and the virtual card.
#include <pybind11/stl.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "isa/base/error.h"
#include "testbench/engine/host_bus.h"
#include "testbench/engine/job.h"
#include "testbench/engine/kernel_scope.h"
#include "testbench/engine/trace_formats.h"
#include "testbench/hazards/catalogue.h"
#include "testbench/input/capture_writer.h"
#include "testbench/input/machine_file.h"
#include "testbench/input/machine_keys.h"
#include "testbench/io/output_file.h"
#include "testbench/io/owner.h"
#include "testbench/io/text.h"
#include "testbench/python/runs.h"
#include "testbench/python/tally.h"
#include "testbench/server/server.h"

namespace ktsim::python {
namespace {

using Strings = std::vector<std::string>;

/// A card that one thread at a time can use, and that takes the GIL into none of its calls.
class SharedCard {
 public:
  SharedCard(const Machine& machine, const RunOptions& options, const std::string& record) {
    without_gil([&] {
      card_.emplace(machine, CardOptions{options, record});
      tally_.watch(card_->context().events());
    });
  }
  SharedCard(const SharedCard&) = delete;
  SharedCard& operator=(const SharedCard&) = delete;
  ~SharedCard() {
    without_gil([&] { card_.reset(); });
  }

  void use(const std::function<void(Card&)>& work) {
    without_gil([&] {
      std::unique_lock turn(mutex_, std::defer_lock);
      while (!turn.try_lock_for(std::chrono::milliseconds(5))) {
        if (!user_.is_here()) {
          throw InputError(
              "another thread was using this machine when the process was forked: "
              "make a new one");
        }
        if (interrupted()) return;
      }
      if (!user_.is_here()) user_ = {};
      if (std::exchange(in_use_, true))
        throw InputError("a signal handler cannot use the machine that it has interrupted");
      const std::unique_ptr<bool, void (*)(bool*)> done(&in_use_,
                                                        [](bool* flag) { *flag = false; });
      work(*card_);
    });
  }

  template <class Work>
  auto get(const Work& work) {
    std::invoke_result_t<Work, Card&> result{};
    use([&](Card& card) { result = work(card); });
    return result;
  }

  /// Only for use within `use`.
  Tally& tally() { return tally_; }

 private:
  std::recursive_timed_mutex mutex_;
  Owner user_;  ///< The process that has last had the turn.
  bool in_use_ = false;
  Tally tally_;
  std::optional<Card> card_;
};

RunOptions run_options(const Machine& machine, bool timed, bool reference, bool check,
                       const Strings& allowed, std::optional<std::int64_t> step_limit,
                       const Strings& traces, const Strings& units, const Strings& groups,
                       const std::string& rounds, const std::string& cycles) {
  RunOptions options;
  options.timing = timed ? Timing::kTimed : Timing::kFast;
  options.numerics = reference ? Numerics::kReference : Numerics::kRtl;
  options.step_limit = step_limit.value_or(kDefaultStepLimit);
  options.hazards.check = check;
  for (const std::string& id : allowed) options.hazards.allowed.push_back(find_hazard(id));
  options.traces.assign(traces.begin(), traces.end());
  options.trace_filter = trace_filter({units, groups, rounds, cycles}, machine.map);
  options.should_stop = interrupted;
  return options;
}

void set_debug_options(RunOptions& options, const std::optional<std::string>& timed_rounds,
                       std::optional<std::size_t> stop_after_round, const std::string& checkpoint,
                       const std::string& resume, const Strings& traps, bool shadow) {
  if (timed_rounds)
    options.timed_rounds = within("timed_rounds", [&] { return parse_span(*timed_rounds); });
  options.stop_after_round = stop_after_round;
  options.checkpoint = checkpoint;
  options.resume = resume;
  for (const std::string& name : traps) options.traps.add(name);
  options.shadow = shadow;
}

/// Refuses a trace, or one of `more`, that is a file of `capture`, one of `inputs` or another
/// output.
void check_outputs(const RunOptions& options, const Machine& machine, const Strings& more,
                   const std::string& capture, const Strings& inputs) {
  CaptureArguments job;
  job.capture = capture;
  std::vector<std::filesystem::path> outputs = trace_files(options.traces, machine.meshes);
  outputs.insert(outputs.end(), more.begin(), more.end());
  outputs.push_back(options.checkpoint);
  std::vector<std::filesystem::path> read{options.resume};
  read.insert(read.end(), inputs.begin(), inputs.end());
  check_outputs(job, outputs, read);
}

void bind_inputs(py::module_& module) {
  using Layout = std::tuple<std::uint64_t, std::uint64_t, int, int, bool>;
  py::class_<Machine>(module, "Description")
      .def(py::init<>())
      .def("load",
           [](Machine& machine, const std::string& preset_or_path) {
             Strings notes;
             machine = load_machine(preset_or_path, machine, notes);
             return notes;
           })
      .def("update",
           [](Machine& machine, const std::string& json) { set_keys(machine, parse_json(json)); })
      .def("set", set_key)
      .def_static("keys",
                  [] {
                    Strings names;
                    for (const MachineKey& key : machine_keys()) names.push_back(key.name);
                    return names;
                  })
      .def("json", [](const Machine& machine) { return to_json(machine).dump(); });

  py::class_<RunOptions>(module, "RunOptions")
      .def(py::init(&run_options))
      .def_readwrite("reuse_rounds", &RunOptions::reuse_rounds)
      .def("debug", set_debug_options)
      .def("check_outputs", check_outputs);

  py::class_<Windows>(module, "Windows")
      .def(py::init<>())
      .def_static("of", windows_of)
      .def_static("load", [](const std::string& path,
                             const Machine& machine) { return load_windows(path, machine); })
      .def_readwrite("control_base", &Windows::control_base)
      .def(py::pickle(
          [](const Windows& own) {
            return Layout(own.control_base, own.control_stride, own.memory_shift, own.memory_offset,
                          own.yields_to_default);
          },
          [](const Layout& layout) {
            return std::apply([](auto... parts) { return Windows{parts...}; }, layout);
          }));

  py::class_<Checkpoint>(module, "Checkpoint")
      .def(py::init([](const py::buffer& data) {
        return checkpoint_from(Buffer(data, Buffer::kRead).bytes(), "the pickle");
      }))
      .def_static("load", [](const std::string& path) { return load_checkpoint(path); })
      .def_readonly("machine", &Checkpoint::machine)
      .def_property_readonly("manner", [](const Checkpoint& saved) {
        return std::tuple(saved.timing == Timing::kFast, saved.numerics == Numerics::kReference,
                          saved.checked);
      });
}

void bind_accesses(py::class_<SharedCard>& type) {
  using std::uint64_t;
  type.def("read_register",
           [](SharedCard& self, uint64_t offset, int mesh) {
             return self.get([&](Card& card) { return card.read_register(offset, mesh); });
           })
      .def("write_register",
           [](SharedCard& self, uint64_t offset, uint64_t value, int mesh) {
             self.use([&](Card& card) { card.write_register(offset, value, mesh); });
           })
      .def("read_memory",
           [](SharedCard& self, uint64_t address, const py::buffer& into) {
             const Buffer out(into, Buffer::kWrite);
             self.use([&](Card& card) { card.read_memory(address, out.bytes()); });
           })
      .def("write_memory",
           [](SharedCard& self, uint64_t address, const py::buffer& data) {
             const Buffer in(data, Buffer::kRead);
             self.use([&](Card& card) { card.write_memory(address, in.bytes()); });
           })
      .def("read_bus",
           [](SharedCard& self, Windows& windows, uint64_t address, const py::buffer& into) {
             const Buffer out(into, Buffer::kWrite);
             return self.get([&](Card& card) {
               const std::uint64_t reads = card.reads();
               HostBus bus(card, windows);
               bus.read_block(address, out.bytes());
               windows = bus.windows();
               return card.reads() != reads;
             });
           })
      .def("serve",
           [](SharedCard& self, const Windows& windows, const std::string& board,
              std::uint16_t port, const py::handle& listening) {
             self.use([&](Card& card) {
               Daemon daemon(card, windows,
                             board.empty() ? board_name(card.context().machine()) : board);
               serve(daemon, {.port = port,
                              .listening = [&](int bound) { with_gil([&] { listening(bound); }); },
                              .last_client_left = [&] { card.settle(); },
                              .should_stop = interrupted});
             });
           })
      .def("write_bus",
           [](SharedCard& self, Windows& windows, uint64_t address, const py::buffer& data) {
             const Buffer in(data, Buffer::kRead);
             self.use([&](Card& card) {
               HostBus bus(card, windows);
               bus.write_block(address, in.bytes());
               windows = bus.windows();
             });
           });
}

void bind_names(py::class_<SharedCard>& type) {
  using Tensors = std::vector<std::tuple<std::string, std::uint64_t, std::uint64_t>>;
  type.def("begin_region",
           [](SharedCard& self, const std::string& name) {
             self.use([&](Card& card) { card.begin_region(name); });
           })
      .def("end_region", [](SharedCard& self) { self.use(&Card::end_region); })
      .def("name", [](SharedCard& self, const std::string& kernel, const std::string& caller,
                      const Tensors& tensors) {
        self.use([&](Card& card) {
          card.name_kernel(kernel);
          card.name_caller(caller);
          for (const auto& [name, address, bytes] : tensors) card.name_tensor(name, address, bytes);
        });
      });
}

void bind_state(py::class_<SharedCard>& type) {
  const auto saved = [](SharedCard& self) {
    return self.get([&](Card& card) {
      return to_bytes(card.save([&](Archive& archive) { archive(self.tally()); }));
    });
  };
  type.def(
          "change_mode",
          [](SharedCard& self, bool timed) {
            self.use([&](Card& card) { card.change_mode(timed ? Timing::kTimed : Timing::kFast); });
          })
      .def("state", [saved](SharedCard& self) { return bytes_of(saved(self)); })
      .def("save",
           [saved](SharedCard& self, const std::string& path) {
             OutputFile file(path);
             file.write(saved(self));
             file.commit();
           })
      .def("restore", [](SharedCard& self, const Checkpoint& checkpoint) {
        self.use([&](Card& card) {
          card.restore(checkpoint, [&](Archive& archive) { archive(self.tally()); });
        });
      });
}

void bind_results(py::class_<SharedCard>& type) {
  type.def("report", [](SharedCard& self) { return self.get(std::mem_fn(&Card::report)); })
      .def("cycles", [](SharedCard& self) { return self.get(std::mem_fn(&Card::cycles)); })
      .def("has_cycles", [](SharedCard& self) { return self.get(std::mem_fn(&Card::has_cycles)); })
      .def("news",
           [](SharedCard& self) {
             return describe(self.get([](Card& card) { return card.take_news(true); }));
           })
      .def("close", [](SharedCard& self) { self.use(&Card::close); })
      .def("save_recording",
           [](SharedCard& self, const std::string& directory) {
             self.use([&](Card& card) { save_capture(directory, card.recording()); });
           })
      .def("troubles",
           [](SharedCard& self) {
             const Tally& tally = self.tally();
             return self.get([&](Card&) { return std::pair(tally.faults, tally.hazards); });
           })
      .def("unit", [](SharedCard& self, std::uint8_t x, std::uint8_t y) {
        const Tally::Unit unit = self.get([&](Card& card) {
          card.settle();
          return self.tally().units[{x, y}];
        });
        return py::make_tuple(unit.opcodes, unit.saturated, unit.clamped);
      });
}

}  // namespace

void bind_machine(py::module_& module) {
  module.def("prepare_fork", [] { without_gil(KernelScope::prepare_fork); })
      .def("end_fork", KernelScope::end_fork);
  bind_inputs(module);
  bind_runs(module);
  py::class_<SharedCard> type(module, "Card");
  type.def(py::init<const Machine&, const RunOptions&, const std::string&>(),
           py::keep_alive<1, 3>())
      .def("run", [](SharedCard& self, const Assembled& program) {
        std::string output;
        self.use([&](Card& card) { card.run(program.capture, append_to(output)); });
        return py::bytes(output);
      });
  bind_accesses(type);
  bind_names(type);
  bind_state(type);
  bind_results(type);
}

}  // namespace ktsim::python
