// The C functions of a whole machine.
#include "testbench/capi/boundary.h"
#include "testbench/engine/card.h"
#include "testbench/io/output_file.h"
#include "testbench/io/text.h"

using namespace ktsim;
using capi::guarded;
using capi::not_null;

struct ktsim_machine {
  Card card;
};

namespace {

Timing timing_of(int mode) {
  if (mode != KTSIM_TIMED && mode != KTSIM_FAST)
    throw InputError("the mode is neither KTSIM_TIMED nor KTSIM_FAST");
  return mode == KTSIM_TIMED ? Timing::kTimed : Timing::kFast;
}

}  // namespace

int ktsim_machine_create(const char* machine, const char* settings, int mode, ktsim_machine** out) {
  return guarded([&] {
    *not_null(out, "out") = nullptr;
    const Timing timing = timing_of(mode);
    const capi::Setup setup = capi::setup_from(machine, settings);
    CardOptions options;
    options.run.step_limit = setup.step_limit;
    options.run.timing = timing;
    options.run.hazards = setup.hazards;
    *out = new ktsim_machine{{setup.machine, options}};
  });
}

void ktsim_machine_destroy(ktsim_machine* machine) { delete machine; }

int ktsim_machine_read64(ktsim_machine* machine, uint32_t offset, uint64_t* value) {
  return guarded([&] {
    std::uint64_t& result = *not_null(value, "value");
    result = not_null(machine, "machine")->card.read_register(offset);
  });
}

int ktsim_machine_write64(ktsim_machine* machine, uint32_t offset, uint64_t value) {
  return guarded([&] { not_null(machine, "machine")->card.write_register(offset, value); });
}

int ktsim_machine_read_block(ktsim_machine* machine, uint64_t address, void* bytes, uint64_t size) {
  return guarded([&]() -> std::optional<std::string> {
    Card& card = not_null(machine, "machine")->card;
    card.read_memory(address, {static_cast<std::byte*>(not_null(bytes, "bytes")), size});
    const News news = card.take_news(true);
    if (news.failures.empty() && news.faults.empty()) return std::nullopt;
    return printable(
        news.failures + news.faults +
        "If the program means it, add the setting allow=" + ids_to_allow(card.report()));
  });
}

int ktsim_machine_write_block(ktsim_machine* machine, uint64_t address, const void* bytes,
                              uint64_t size) {
  return guarded([&] {
    not_null(machine, "machine")
        ->card.write_memory(address,
                            {static_cast<const std::byte*>(not_null(bytes, "bytes")), size});
  });
}

int ktsim_machine_begin_region(ktsim_machine* machine, const char* name) {
  return guarded([&] { not_null(machine, "machine")->card.begin_region(not_null(name, "name")); });
}

int ktsim_machine_end_region(ktsim_machine* machine) {
  return guarded([&] { not_null(machine, "machine")->card.end_region(); });
}

int ktsim_machine_name_kernel(ktsim_machine* machine, const char* kernel, const char* caller) {
  return guarded([&] {
    Card& card = not_null(machine, "machine")->card;
    card.name_kernel(kernel != nullptr ? kernel : "");
    card.name_caller(caller != nullptr ? caller : "");
  });
}

int ktsim_machine_name_tensor(ktsim_machine* machine, const char* name, uint64_t address,
                              uint64_t size) {
  return guarded([&] {
    not_null(machine, "machine")->card.name_tensor(not_null(name, "name"), address, size);
  });
}

int ktsim_machine_set_mode(ktsim_machine* machine, int mode) {
  return guarded([&] { not_null(machine, "machine")->card.change_mode(timing_of(mode)); });
}

int ktsim_machine_save(ktsim_machine* machine, const char* path) {
  return guarded([&] {
    OutputFile file(not_null(path, "path"));
    file.write(to_bytes(not_null(machine, "machine")->card.save()));
    file.commit();
  });
}

int ktsim_machine_restore(ktsim_machine* machine, const char* path) {
  return guarded(
      [&] { not_null(machine, "machine")->card.restore(load_checkpoint(not_null(path, "path"))); });
}

int ktsim_machine_save_report(ktsim_machine* machine, const char* path) {
  return guarded([&] {
    OutputFile file(not_null(path, "path"));
    file.write(to_json_text(not_null(machine, "machine")->card.report()));
    file.commit();
  });
}

int ktsim_machine_cycles(ktsim_machine* machine, int64_t* cycles) {
  return guarded([&] {
    const Report report = not_null(machine, "machine")->card.report();
    *not_null(cycles, "cycles") = report.timing == Timing::kTimed ? report.cycles() : -1;
  });
}

int ktsim_machine_verdict(ktsim_machine* machine, int* verdict) {
  return guarded([&] {
    const Report report = not_null(machine, "machine")->card.report();
    *not_null(verdict, "verdict") = static_cast<int>(report.verdict());
    if (report.verdict() != Verdict::kSound)
      capi::fail(KTSIM_OK, printable(cause_text(report)).c_str());
  });
}

int ktsim_machine_saturated(ktsim_machine* machine, int64_t* elements) {
  return guarded([&] {
    const Report report = not_null(machine, "machine")->card.report();
    *not_null(elements, "elements") = report.saturated;
  });
}
