// The flags that commands share, among them the programs that seat foreign units.
#pragma once

#include <CLI/CLI.hpp>

#include <iostream>
#include <sstream>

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
CLI::Option* add_choice(CLI::App& app, const std::string& name, Enum& value,
                        std::vector<std::string> choices, const std::string& help) {
  return app
      .add_option_function<std::string>(
          name,
          [&value, choices](const std::string& choice) {
            value = static_cast<Enum>(std::ranges::find(choices, choice) - choices.begin());
          },
          help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->type_name("")
      ->default_str(choices.front());
}

inline CLI::Option* add_mode(CLI::App& app, RunOptions& options) {
  return add_choice(app, "--mode", options.timing, {"timed", "fast"},
                    "Cycle by cycle, or in program order");
}

inline CLI::Option* add_numerics(CLI::App& app, RunOptions& options) {
  return add_choice(app, "--numerics", options.numerics, {"rtl", "reference"},
                    "The hardware's bits, or the Python model's values");
}

inline void note_use(CLI::Option* option, bool& is_given) {
  option->each([&is_given](const std::string& /*value*/) { is_given = true; });
}

inline void add_hazard_ids(CLI::App& app, const std::string& name, std::vector<Hazard>& hazards,
                           const std::string& help) {
  app.add_option_function<std::vector<std::string>>(
         name,
         [&hazards](const std::vector<std::string>& ids) {
           for (const std::string& id : ids) hazards.push_back(find_hazard(id));
         },
         help)
      ->type_name("ID")
      ->delimiter(',')
      ->allow_extra_args(false);
}

inline void add_verdict_options(CLI::App& app, HazardOptions& hazards) {
  add_hazard_ids(app, "--allow", hazards.allowed, "Neither show this hazard nor fail on it");
  add_hazard_ids(app, "--fatal", hazards.fatal, "Fail on this hazard, whatever its class");
}

/// Prints the parser's help or its error, and returns the exit status.
inline int answer(const CLI::App& app, const CLI::ParseError& error) {
  std::ostringstream complaint;
  const int status = app.exit(error, std::cout, complaint);
  print_error(complaint.str());
  return status == 0 ? kClean : kBadInput;
}

/// As from a shell variable that is not set. It must not pass for no output, nor for `.`.
inline void refuse_empty_paths(const CLI::App& command) {
  for (const CLI::Option* option : command.get_options()) {
    const bool is_path = option->get_type_name() == "FILE" || option->get_type_name() == "DIR";
    if (is_path && std::ranges::count(option->results(), "") != 0)
      throw CLI::ValidationError(option->get_name(), "the name is empty");
  }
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
  add_repeatable(app, "--load", arguments.loads, "ADDRESS=FILE",
                 "Put a file or a .npy array in memory before the first round");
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
      "Show only these of clock, links, queues, units, banks, memory, dispatch, markers, rtl; add "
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
