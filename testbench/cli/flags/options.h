// The flags that commands share, among them the programs that seat foreign units.
#pragma once

#include <CLI/CLI.hpp>

#include "testbench/cli/commands.h"

namespace ktsim::cli {

/// A flag that may be given several times, each with one value.
template <class Values>
void add_repeatable(CLI::App& app, const std::string& name, Values& values, const std::string& form,
                    const std::string& help) {
  app.add_option(name, values, help)->type_name(form)->allow_extra_args(false);
}

/// The first choice is the default.
template <class Enum>
void add_choice(CLI::App& app, const std::string& name, Enum& value,
                std::vector<std::string> choices, const std::string& help) {
  app.add_option_function<std::string>(
         name,
         [&value, choices](const std::string& choice) {
           value = static_cast<Enum>(std::ranges::find(choices, choice) - choices.begin());
         },
         help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->type_name("")
      ->default_str(choices.front());
}

inline void add_mode(CLI::App& app, RunOptions& options) {
  add_choice(app, "--mode", options.timing, {"timed", "fast"},
             "Cycle by cycle, or in program order");
}

inline void add_numerics(CLI::App& app, RunOptions& options) {
  add_choice(app, "--numerics", options.numerics, {"rtl", "reference"},
             "The hardware's bits, or the Python model's values");
}

inline void add_machine_options(CLI::App& app, MachineArguments& arguments) {
  arguments.note = [](const std::string& note) { print_error("note: " + note + "\n"); };
  app.add_option("--machine", arguments.machine, "A preset, or a machine, map or board file")
      ->type_name("FILE");
  add_repeatable(app, "--set", arguments.settings, "KEY=VALUE", "Set a key of the machine");
}

inline void add_capture_options(CLI::App& app, CaptureArguments& arguments) {
  app.add_option("capture", arguments.capture,
                 "A capture's directory, a bare artifact, or a .kasm file")
      ->required()
      ->type_name("PATH");
  add_machine_options(app, arguments);
  add_repeatable(app, "--load", arguments.loads, "ADDRESS=FILE", "Put a file in memory first");
  add_repeatable(app, "--dump", arguments.dumps, "ADDRESS:SIZE", "Read this memory last");
  add_repeatable(app, "-D,--define", arguments.constants, "NAME=VALUE",
                 "Replace a constant of the assembly");
  add_repeatable(app, "--tensor", arguments.tensors, "NAME=FILE",
                 "Take a tensor's values from a .npy file");
}

inline void add_step_limit(CLI::App& app, RunOptions& options) {
  app.add_option("--step-limit", options.step_limit, "Give a kernel up after this many steps")
      ->check(CLI::Range(std::int64_t{1}, std::numeric_limits<std::int64_t>::max()).description(""))
      ->capture_default_str();
}

inline void add_trace_options(CLI::App& app, RunArguments& arguments) {
  TraceArguments& tracing = arguments.tracing;
  add_repeatable(app, "--trace", arguments.options.traces, "FILE",
                 "Write waveforms (.vcd, .fst), a timeline (.json, .html), a bank map (.svg), "
                 "instructions (.txt) or flits (.log)");
  CLI::Option* trace = app.get_option("--trace")->group("Traces");
  const auto add = [&](const std::string& name, auto& value, const std::string& form,
                       const std::string& help) {
    return app.add_option(name, value, help)
        ->type_name(form)
        ->allow_extra_args(false)
        ->needs(trace)
        ->group("Traces");
  };
  add("--trace-unit", tracing.units, "X,Y", "Show only this node; may be repeated");
  add("--trace-signals", tracing.groups, "GROUP,...",
      "Show only these of clock, links, queues, units, banks, memory, dispatch, markers; add "
      "payloads, values")
      ->delimiter(',');
  add("--trace-rounds", tracing.rounds, "FIRST:LAST", "Show only these rounds");
  add("--trace-cycles", tracing.cycles, "FIRST:LAST", "Show only these cycles of each round");
  add("--flight-recorder", arguments.options.flight_cycles, "N",
      "Show only the N cycles up to the first fault, hang or hazard")
      ->check(CLI::Range(Cycles{1}, Cycles{1} << 40).description(""));
}

inline void add_report(CLI::App& app, std::filesystem::path& path) {
  app.add_option("--report", path, "Write the report as JSON")->type_name("FILE");
}

inline void add_out(CLI::App& app, std::filesystem::path& path) {
  app.add_option("--out", path, "Write the bytes of all reads")->type_name("FILE");
}

}  // namespace ktsim::cli
