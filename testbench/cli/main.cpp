// The command line: its subcommands and their flags.
#include <CLI/CLI.hpp>
#include <map>

#include "isa/base/error.h"
#include "testbench/cli/batch.h"
#include "testbench/cli/commands.h"
#include "testbench/cli/options.h"
#include "testbench/server/server.h"

namespace ktsim::cli {
namespace {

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

void add_hazard_ids(CLI::App& app, const std::string& name, std::vector<Hazard>& hazards,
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

void add_mode(CLI::App& app, RunOptions& options) {
  add_choice(app, "--mode", options.timing, {"timed", "fast"},
             "Cycle by cycle, or in program order");
}

void add_numerics(CLI::App& app, RunOptions& options) {
  add_choice(app, "--numerics", options.numerics, {"rtl", "reference"},
             "The hardware's bits, or the Python model's values");
}

/// What `run` and `check` share.
void add_check_options(CLI::App& app, RunArguments& arguments) {
  RunOptions& options = arguments.options;
  add_capture_options(app, arguments);
  add_report(app, arguments.report);
  add_hazard_ids(app, "--allow", options.hazards.allowed,
                 "Neither show this hazard nor fail on it");
  add_hazard_ids(app, "--fatal", options.hazards.fatal, "Fail on this hazard, whatever its class");
  app.add_flag("--performance", arguments.performance, "Show what only costs cycles, too");
  add_step_limit(app, options);
}

CLI::App* add_check(CLI::App& app, RunArguments& arguments) {
  CLI::App& command = *app.add_subcommand("check", "Find what could go wrong under some timing");
  arguments.options.timing = Timing::kFast;
  arguments.check_only = true;
  add_check_options(command, arguments);
  command.footer("Example:\n  ktsim check examples/transformer_block --fatal exp2-wraps");
  return &command;
}

CLI::App* add_run(CLI::App& app, RunArguments& arguments) {
  CLI::App& command = *app.add_subcommand("run", "Replay a capture");
  add_check_options(command, arguments);
  RunOptions& options = arguments.options;
  add_mode(command, options);
  add_numerics(command, options);
  add_out(command, arguments.out);
  command.add_flag("--margins", arguments.margins,
                   "Show how near each race came, the tightest first");
  command.add_flag_callback(
      "--no-check", [&options] { options.hazards.check = false; }, "Look for no hazards");
  command.add_flag("-q,--quiet", arguments.quiet, "Print only what is wrong");
  add_trace_options(command, arguments);
  command.footer(
      "Example:\n  ktsim run examples/transformer_block --out result.bin --report report.json");
  return &command;
}

/// What `sweep` and `shake` share.
void add_batch_options(CLI::App& app, BatchArguments& arguments) {
  add_capture_options(app, arguments);
  add_numerics(app, arguments.options);
  add_step_limit(app, arguments.options);
  app.add_option("-j,--jobs", arguments.jobs, "Runs at a time; by default one for each core")
      ->check(CLI::Range(1, kMaxJobs).description(""))
      ->type_name("N");
  app.add_flag("-q,--quiet", arguments.quiet, "Print only what is wrong");
}

CLI::App* add_sweep(CLI::App& app, SweepArguments& arguments) {
  CLI::App& command = *app.add_subcommand("sweep", "Replay a capture on many machines");
  add_repeatable(command, "--vary", arguments.varied, "KEY=A,B,...",
                 "A key and its values; every combination runs");
  command.get_option("--vary")->required();
  command.add_option("--out", arguments.out, "Write a row a point, as CSV")
      ->required()
      ->type_name("FILE");
  command.add_option("--plot", arguments.plot, "Write the SVG plot here, not beside the CSV")
      ->type_name("FILE");
  add_batch_options(command, arguments);
  add_mode(command, arguments.options);
  CLI::Option* emit =
      command.add_option("--emit-jobs", arguments.job_list, "Run nothing; write a command a point")
          ->type_name("FILE");
  CLI::Option* part =
      command.add_flag("--part", arguments.part, "Only keep the results, as each job does")
          ->excludes(emit);
  command.add_flag("--merge", arguments.merge, "Run nothing; collect the jobs' results")
      ->excludes(emit, part);
  command.footer(
      "Example:\n  ktsim sweep examples/transformer_block --vary dram_read_latency=30,100,300 \\\n"
      "      --vary pumped=false,true --out latency.csv");
  return &command;
}

CLI::App* add_shake(CLI::App& app, ShakeArguments& arguments) {
  CLI::App& command = *app.add_subcommand("shake", "See whether random stalls change the result");
  command.add_option("--seeds", arguments.seeds.seeds, "How many seeds to try")
      ->type_name("N")
      ->capture_default_str();
  command.add_option("--first-seed", arguments.seeds.first_seed, "The seeds count up from this")
      ->type_name("K")
      ->capture_default_str();
  add_report(command, arguments.report);
  add_batch_options(command, arguments);
  command.footer("Example:\n  ktsim shake examples/transformer_block --seeds 20");
  return &command;
}

CLI::App* add_compare(CLI::App& app, CompareArguments& arguments) {
  CLI::App& command = *app.add_subcommand("compare", "Check a flit log from an RTL simulation");
  add_capture_options(command, arguments);
  command.add_option("log", arguments.log, "The flits at the units' ports, plain or gzip")
      ->required()
      ->type_name("FILE");
  command.footer("Example:\n  ktsim compare examples/recordings/linear_swish ports.log");
  return &command;
}

CLI::App* add_export(CLI::App& app, ExportArguments& arguments) {
  CLI::App& command = *app.add_subcommand("export", "Write one unit's flits as $readmemh files");
  add_capture_options(command, arguments);
  command.add_option("--node", arguments.node, "The unit")->required()->type_name("X,Y");
  command.add_option("-o,--out", arguments.directory, "Write the files here")
      ->required()
      ->type_name("DIR");
  add_step_limit(command, arguments.options);
  command.footer("Example:\n  ktsim export examples/rtl/job --node 1,0 -o vectors");
  return &command;
}

CLI::App* add_gen(CLI::App& app, GenArguments& arguments) {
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
  command.add_flag("--faults", options.faults, "Also provoke each fault, so that a run exits 1");
  command.add_flag("-q,--quiet", arguments.quiet, "Print only what is wrong");
  command.footer("Example:\n  ktsim gen --seed 7 --machine 2x2 -o random7");
  return &command;
}

CLI::App* add_coverage(CLI::App& app, CoverageArguments& arguments) {
  CLI::App& command = *app.add_subcommand(
      "coverage", "Count the opcodes, modes, fields and faults that captures execute");
  command.add_option("captures", arguments.captures, "Captures' directories, or bare artifacts")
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

CLI::App* add_serve(CLI::App& app, ServeArguments& arguments) {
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
  add_step_limit(command, arguments.options);
  command.add_option("--record", arguments.record, "Save what the clients do as a capture")
      ->type_name("DIR");
  add_report(command, arguments.report);
  add_repeatable(command, "--trace", arguments.options.traces, "FILE", "As for run");
  command.footer("Example:\n  ktsim serve --machine 2x2 --record job");
  return &command;
}

int dispatch(int argc, char** argv) {
  CLI::App app("A bit-exact, timed model of the KohakuTPU accelerator", "ktsim");
  app.set_version_flag("--version", "ktsim " KTSIM_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Exit status: 0 clean, 1 the program is wrong, 2 bad input or usage, 70 a bug in ktsim.");

  RunArguments run_arguments;
  const CLI::App* run_command = add_run(app, run_arguments);

  RunArguments check_arguments;
  const CLI::App* check_command = add_check(app, check_arguments);

  SweepArguments sweep_arguments;
  const CLI::App* sweep_command = add_sweep(app, sweep_arguments);

  ShakeArguments shake_arguments;
  const CLI::App* shake_command = add_shake(app, shake_arguments);
  sweep_arguments.program = shake_arguments.program = argc > 0 ? argv[0] : "ktsim";

  CompareArguments compare_arguments;
  const CLI::App* compare_command = add_compare(app, compare_arguments);

  ExportArguments export_arguments;
  const CLI::App* export_command = add_export(app, export_arguments);

  GenArguments gen_arguments;
  const CLI::App* gen_command = add_gen(app, gen_arguments);

  CoverageArguments coverage_arguments;
  const CLI::App* coverage_command = add_coverage(app, coverage_arguments);

  ServeArguments serve_arguments;
  const CLI::App* serve_command = add_serve(app, serve_arguments);

  std::string hazard_id;
  CLI::App& explain_command =
      *app.add_subcommand("explain", "Say what a hazard is and how to avoid it");
  explain_command.add_option("id", hazard_id, "Without it, list them all")->type_name("ID");
  explain_command.footer("Example:\n  ktsim explain fill-over-live-sweep");

  MachineArguments machine_arguments;
  bool list_keys = false;
  CLI::App& machine_command = *app.add_subcommand("machine", "Print a machine description as JSON");
  add_machine_options(machine_command, machine_arguments);
  machine_command.add_flag("--keys", list_keys, "List the keys and the presets instead");
  machine_command.footer("Example:\n  ktsim machine --machine 2x2 --set pumped=true > card.json");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kClean : kBadInput;
  }
  if (run_command->parsed()) return run(run_arguments);
  if (check_command->parsed()) return run(check_arguments);
  if (sweep_command->parsed()) return sweep(sweep_arguments);
  if (shake_command->parsed()) return shake(shake_arguments);
  if (compare_command->parsed()) return compare(compare_arguments);
  if (export_command->parsed()) return export_vectors(export_arguments);
  if (gen_command->parsed()) return generate(gen_arguments);
  if (coverage_command->parsed()) return coverage(coverage_arguments);
  if (serve_command->parsed()) return serve(serve_arguments);
  if (explain_command.parsed()) return explain(hazard_id);
  return list_keys ? list_machine_keys() : show_machine(machine_arguments);
}

}  // namespace
}  // namespace ktsim::cli

int main(int argc, char** argv) {
  return ktsim::cli::exit_status_of([&] { return ktsim::cli::dispatch(argc, argv); });
}
