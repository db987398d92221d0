// The flags of the commands that serve RTL benches and drivers.
#pragma once

#include "testbench/cli/flags/options.h"
#include "testbench/cli/server.h"

namespace ktsim::cli {

inline CLI::App* add_compare(CLI::App& app, CompareArguments& arguments) {
  CLI::App& command = *app.add_subcommand("compare", "Check a flit log from an RTL simulation");
  add_capture_options(command, arguments);
  command.add_option("log", arguments.log, "The flits at the units' ports, plain or gzip")
      ->required()
      ->type_name("FILE");
  command.footer("Example:\n  ktsim compare examples/recordings/linear_swish ports.log");
  return &command;
}

inline CLI::App* add_export(CLI::App& app, ExportArguments& arguments) {
  CLI::App& command = *app.add_subcommand("export", "Write one unit's flits as $readmemh files");
  add_capture_options(command, arguments);
  command.add_option("--node", arguments.node, "The unit")->required()->type_name("X,Y");
  command.add_option("-o,--out", arguments.directory, "Write the files here")
      ->required()
      ->type_name("DIR");
  add_step_limit(command, arguments.options);
  add_verdict_options(command, arguments.options.hazards);
  command.footer("Example:\n  ktsim export examples/rtl/job --node 1,0 -o vectors");
  return &command;
}

inline CLI::App* add_gen(CLI::App& app, GenArguments& arguments) {
  CLI::App& command = *app.add_subcommand("gen", "Write a legal random program as a capture");
  gen::Options& options = arguments.options;
  command.add_option("-o,--out", arguments.directory, "The capture's directory")
      ->required()
      ->type_name("DIR");
  command.add_option("--seed", arguments.seed, "The same seed and flags give the same files")
      ->type_name("N")
      ->capture_default_str();
  add_machine_options(command, arguments);
  command.add_option("--rounds", options.rounds, "How often each unit gets work")
      ->check(CLI::Range(1, gen::kMostRounds).description(""))
      ->type_name("N")
      ->capture_default_str();
  command.add_option("--length", options.length, "About the most random words in a kernel")
      ->check(CLI::Range(1, gen::kLongestArithmetic).description(""))
      ->type_name("N")
      ->capture_default_str();
  add_choice(command, "--units", options.units, {"all", "cluster", "vector"},
             "The kind of unit that gets work");
  add_repeatable(command, "--opcodes", arguments.opcodes, "A,B,...",
                 "Only these in kernels, besides VFILL, VBAR, VLD, VST, VDRAIN and VHALT");
  command.get_option("--opcodes")->delimiter(',');
  command.add_flag("--plain", options.plain,
                   "No chains, predicates, fp32 or transfers between units");
  command.add_flag("--faults", options.faults, "Also provoke each fault");
  command.add_flag("--force", arguments.force, "Replace another capture in the directory");
  command.add_flag("-q,--quiet", arguments.quiet, "Print only what is wrong");
  command.footer("Example:\n  ktsim gen --seed 7 --machine 2x2 -o random7");
  return &command;
}

inline CLI::App* add_coverage(CLI::App& app, CoverageArguments& arguments) {
  CLI::App& command = *app.add_subcommand(
      "coverage", "Count the opcodes, modes, fields and faults that captures execute");
  command
      .add_option("captures", arguments.captures,
                  "Captures' directories, bare artifacts or .kasm files")
      ->required()
      ->type_name("PATH");
  add_machine_options(command, arguments);
  add_mode(command, arguments.options);
  add_step_limit(command, arguments.options);
  command.add_option("--report", arguments.report, "Write every count as JSON")->type_name("FILE");
  command.add_flag("--all", arguments.all, "List every hole");
  command.footer("Example:\n  ktsim coverage examples/recordings/* --report coverage.json");
  return &command;
}

inline CLI::App* add_serve(CLI::App& app, ServeArguments& arguments) {
  CLI::App& command = *app.add_subcommand("serve", "Be a card for KohakuTPU's driver, on loopback");
  arguments.port = kDaemonPort;
  command.add_option("--port", arguments.port, "0 takes any that is free")
      ->type_name("N")
      ->capture_default_str();
  add_machine_options(command, arguments);
  command.add_option("--board", arguments.board, "Put the windows where this board file has them")
      ->type_name("FILE");
  add_mode(command, arguments.options);
  add_numerics(command, arguments.options);
  add_verdict_options(command, arguments.options.hazards);
  add_step_limit(command, arguments.options);
  command.add_option("--record", arguments.record, "Save what the clients do as a capture")
      ->type_name("DIR");
  add_report(command, arguments.report);
  add_repeatable(command, "--trace", arguments.options.traces, "FILE", "As for run");
  command.footer("Example:\n  ktsim serve --machine 2x2 --record job");
  return &command;
}

}  // namespace ktsim::cli
