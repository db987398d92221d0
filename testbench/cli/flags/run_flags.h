// The flags of the commands that replay a capture.
#pragma once

#include "testbench/cli/batch.h"
#include "testbench/cli/flags/debug_flags.h"

namespace ktsim::cli {

/// What `run` and `check` share.
inline void add_check_options(CLI::App& app, RunArguments& arguments) {
  RunOptions& options = arguments.options;
  add_capture_options(app, arguments);
  add_report(app, arguments.report);
  add_verdict_options(app, options.hazards);
  app.add_flag("--performance", arguments.performance, "Show what only costs cycles, too");
  add_step_limit(app, options);
}

inline CLI::App* add_check(CLI::App& app, RunArguments& arguments) {
  CLI::App& command = *app.add_subcommand("check", "Find what could go wrong under some timing");
  arguments.options.timing = Timing::kFast;
  arguments.check_only = arguments.mode_is_given = true;
  add_check_options(command, arguments);
  command.footer("Example:\n  ktsim check examples/transformer_block --performance");
  return &command;
}

inline void add_firmware_options(CLI::App& app, RunArguments& arguments) {
  CLI::Option* firmware =
      app.add_option("--firmware", arguments.firmware,
                     "Have the control core run this RV32IM program; the capture is then optional")
          ->type_name("ELF");
  app.add_option("--firmware-limit", arguments.options.firmware.instruction_limit,
                 "Give the firmware up after this many instructions")
      ->check(CLI::Range(std::int64_t{1}, std::numeric_limits<std::int64_t>::max()).description(""))
      ->capture_default_str()
      ->needs(firmware);
  CLI::Option* capture = app.get_option("capture")->required(false);
  app.callback([&arguments, firmware, capture] {
    if (firmware->count() != 0 && arguments.firmware.empty())
      throw CLI::ValidationError("--firmware", "the path is empty");
    if (capture->count() == 0 && firmware->count() == 0) throw CLI::RequiredError("capture");
    arguments.capture_is_optional = capture->count() == 0;
  });
}

inline CLI::App* add_run(CLI::App& app, RunArguments& arguments) {
  CLI::App& command = *app.add_subcommand("run", "Replay a capture");
  add_check_options(command, arguments);
  RunOptions& options = arguments.options;
  note_use(add_mode(command, options), arguments.mode_is_given);
  note_use(add_numerics(command, options), arguments.numerics_are_given);
  add_out(command, arguments.out);
  command
      .add_option("--tensors-out", arguments.tensors_out,
                  "Write the tensors that assembly reads, as .npy")
      ->type_name("DIR");
  command.add_flag("--margins", arguments.margins,
                   "Show how near each race came, the tightest first");
  command.add_flag_callback(
      "--no-check", [&options] { options.hazards.check = false; }, "Look for no hazards");
  command.add_flag_callback(
      "--no-reuse", [&options] { options.reuse_rounds = false; },
      "Simulate even the rounds that repeat an earlier one");
  command.add_option("--threads", options.threads, "Use at most N threads; 0 lets ktsim choose")
      ->check(CLI::Range(0, 4096).description(""))
      ->type_name("N");
  command.add_flag("-q,--quiet", arguments.quiet, "Print only what is wrong");
  add_firmware_options(command, arguments);
  add_trace_options(command, arguments);
  add_debug_options(command, options);
  command.footer(
      "Example:\n  ktsim run examples/transformer_block --out result.bin --report report.json\n"
      "  ktsim run examples/transformer_block --firmware build/driver.elf");
  return &command;
}

/// What `profile`, `sweep` and `shake` share.
inline void add_batch_options(CLI::App& app, BatchArguments& arguments) {
  add_capture_options(app, arguments);
  note_use(add_numerics(app, arguments.options), arguments.numerics_are_given);
  add_verdict_options(app, arguments.options.hazards);
  add_step_limit(app, arguments.options);
  app.add_option("-j,--jobs", arguments.jobs, "Runs at a time; by default one for each core")
      ->check(CLI::Range(1, kMaxJobs).description(""))
      ->type_name("N");
  app.add_flag("-q,--quiet", arguments.quiet, "Print only what is wrong");
}

inline void add_rows(CLI::App& app, std::size_t& rows) {
  app.add_option("--rows", rows, "Show this many rows of each table")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
      ->type_name("N")
      ->capture_default_str();
}

inline CLI::App* add_profile(CLI::App& app, ProfileArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("profile", "Show where the cycles go, and what would win them back");
  add_batch_options(command, arguments);
  add_report(command, arguments.report);
  command.add_option("--roofline", arguments.roofline, "Draw the roofline, as SVG")
      ->type_name("FILE");
  add_rows(command, arguments.rows);
  command.add_flag_callback(
      "--no-what-ifs", [&arguments] { arguments.what_ifs = false; },
      "Run once, and so give no advice on the machine");
  command.footer("Example:\n  ktsim profile examples/transformer_block --report before.json");
  return &command;
}

inline CLI::App* add_diff(CLI::App& app, DiffArguments& arguments) {
  CLI::App& command = *app.add_subcommand("diff", "Compare two runs by region and by cause");
  command.add_option("A", arguments.before, "The report of a profile or a timed run")
      ->required()
      ->type_name("FILE");
  command.add_option("B", arguments.after, "Another")->required()->type_name("FILE");
  add_rows(command, arguments.rows);
  command.footer("Example:\n  ktsim diff before.json after.json");
  return &command;
}

inline CLI::App* add_sweep(CLI::App& app, SweepArguments& arguments) {
  CLI::App& command = *app.add_subcommand("sweep", "Replay a capture on many machines");
  add_repeatable(command, "--vary", arguments.varied, "KEY=A,B,...",
                 "A key of the machine or a constant of the assembly; every combination runs");
  command.get_option("--vary")->required();
  command.add_option("--out", arguments.out, "Write a row a point, as CSV")
      ->required()
      ->type_name("FILE");
  command.add_option("--plot", arguments.plot, "Write the SVG plot here, not beside the CSV")
      ->type_name("FILE");
  command.add_flag("--plot-cost", arguments.plot_cost,
                   "Plot cycles against bits of RAM and queues, and mark the best points");
  add_batch_options(command, arguments);
  add_mode(command, arguments.options);
  CLI::Option* emit =
      command.add_option("--emit-jobs", arguments.job_list, "Run nothing; write a command a point")
          ->type_name("FILE");
  command
      .add_option("--max-array-size", arguments.max_array_size,
                  "Slurm's MaxArraySize; a longer list is also written in parts")
      ->check(CLI::Range(2, 4'000'001).description(""))
      ->type_name("N")
      ->capture_default_str()
      ->needs(emit);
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

inline CLI::App* add_shake(CLI::App& app, ShakeArguments& arguments) {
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

}  // namespace ktsim::cli
