// The flags of the commands that serve RTL benches and drivers.
#pragma once

#include "isa/vector/state.h"
#include "testbench/cli/flags/options.h"
#include "testbench/io/processes.h"
#include "testbench/server/server.h"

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

inline void add_generator_flags(CLI::App& command, GeneratorFlags& flags) {
  gen::Options& options = flags.options;
  command.add_option("--rounds", options.rounds, "How often each unit gets work")
      ->check(CLI::Range(1, gen::kMostRounds).description(""))
      ->type_name("N")
      ->capture_default_str();
  command.add_option("--length", options.length, "About the most random words in a kernel")
      ->check(CLI::Range(1, gen::kLongestArithmetic).description(""))
      ->type_name("N")
      ->capture_default_str();
  command.add_option("--passes", options.passes, "The most passes of a loop")
      ->check(CLI::Range(1, kMostPasses).description(""))
      ->type_name("N")
      ->capture_default_str();
  add_repeatable(command, "--weight", flags.weights, "NAME=N,...",
                 "How often a kind of snippet or an opcode comes");
  command.get_option("--weight")->delimiter(',');
  add_choice(command, "--units", options.units, {"all", "cluster", "vector"},
             "The kind of unit that gets work");
  add_repeatable(command, "--opcodes", flags.opcodes, "A,B,...",
                 "Only these in kernels, besides VFILL, VBAR, VLD, VST, VDRAIN and VHALT");
  command.get_option("--opcodes")->delimiter(',');
  command.add_flag("--plain", options.plain,
                   "No chains, predicates, fp32 or transfers between units");
  command.add_flag("--faults", options.faults, "Also provoke each fault");
}

inline CLI::App* add_gen(CLI::App& app, GenArguments& arguments) {
  CLI::App& command = *app.add_subcommand("gen", "Write a legal random program as a capture");
  command.add_option("-o,--out", arguments.directory, "The capture's directory")
      ->required()
      ->type_name("DIR");
  command.add_option("--seed", arguments.seed, "The same seed and flags give the same files")
      ->type_name("N")
      ->capture_default_str();
  add_machine_options(command, arguments);
  add_generator_flags(command, arguments.generator);
  add_step_limit(command, arguments.options);
  command.add_flag("--force", arguments.force, "Replace another capture in the directory");
  command.add_flag("-q,--quiet", arguments.quiet, "Print only what is wrong");
  command.footer("Example:\n  ktsim gen --seed 7 --machine 2x2 -o random7");
  return &command;
}

inline CLI::App* add_coverage(CLI::App& app, CoverageArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("coverage", "Count what captures execute, and list what they leave out");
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

inline CLI::App* add_shrink(CLI::App& app, ShrinkArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("shrink", "Make a failing program as small as it will go");
  add_capture_options(command, arguments);
  command
      .add_option("command", arguments.command,
                  "After --: it exits with 1 while the capture {} fails")
      ->required()
      ->type_name("WORD");
  command.add_option("-o,--out", arguments.directory, "Write the capture and program.kasm here")
      ->required()
      ->type_name("DIR");
  add_step_limit(command, arguments.options);
  add_verdict_options(command, arguments.options.hazards);
  command.add_flag("--force", arguments.force, "Replace another program in the directory");
  command.add_flag("-q,--quiet", arguments.quiet, "Print only what is wrong");
  command.footer("Example:\n  ktsim shrink random7 -o small -- ./core_in_mesh {}");
  return &command;
}

inline CLI::App* add_regress(CLI::App& app, RegressArguments& arguments) {
  CLI::App& command = *app.add_subcommand("regress", "Run many programs in lockstep, on all cores");
  command.add_option("captures", arguments.captures, "Captures' directories or .kasm files")
      ->type_name("PATH");
  command.add_option("--seeds", arguments.seeds, "Generate these programs")
      ->type_name("FIRST:LAST");
  add_machine_options(command, arguments);
  add_generator_flags(command, arguments.generator);
  command.add_flag("!--no-steering", arguments.steers, "Keep the weights, whatever is not covered");
  command.add_option("--shrink", arguments.most_shrunk, "Shrink up to this many failures")
      ->check(CLI::Range(0, 1'000'000).description(""))
      ->type_name("N")
      ->capture_default_str();
  command.add_option("-o,--out", arguments.directory, "Write the shrunk programs here")
      ->type_name("DIR")
      ->capture_default_str();
  command.add_option("--junit", arguments.junit, "Write the results as JUnit XML")
      ->type_name("FILE");
  command.add_option("--coverage", arguments.coverage, "Write the merged coverage as JSON")
      ->type_name("FILE");
  command
      .add_option("-j,--jobs", arguments.jobs, "Programs at a time; by default one for each core")
      ->check(CLI::Range(1, kMaxJobs).description(""))
      ->type_name("N");
  add_step_limit(command, arguments.options);
  command.add_flag("-q,--quiet", arguments.quiet, "Print only what is wrong");
  command.footer(
      "Exit status: 0 the design is right, 1 it is wrong, 2 bad input or nothing compared.");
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
