// The flags of the command that replays a PTX launch.
#pragma once

#include "testbench/cli/flags/options.h"
#include "testbench/cli/ptx_command.h"

namespace ktsim::cli {

inline void add_mma(CLI::App& command, ptx::MmaMode& mode) {
  add_choice(command, "--mma", mode, {"exact", "split16"},
             "Round a k32 MMA once, or after each 16 products");
}

/// What to run, and how.
inline void add_launch_options(CLI::App& command, PtxArguments& arguments) {
  ptx::Options& options = arguments.options;
  command.add_option("kernel", arguments.kernel, "The PTX")->required()->type_name("FILE");
  command.add_option("capture", arguments.capture, "The launch's directory")
      ->required()
      ->type_name("DIR");
  command.add_option("--entry", arguments.entry, "By default the capture's, or the only one")
      ->type_name("NAME");
  add_repeatable(command, "--block", arguments.blocks, "X,Y,Z",
                 "Run only this block; may be repeated");
  add_mma(command, options.mma);
  command
      .add_option_function<int>(
          "--fraction-bits", [&options](int bits) { options.fraction_bits = bits; },
          "Truncate a linear filter's weights to N bits; NVIDIA's has 8")
      ->check(CLI::Range(0, 52).description(""))
      ->type_name("N");
  command.add_option("--threads", options.threads, "Run N blocks at once; 0 is one for each core")
      ->check(CLI::Range(0, 4096).description(""))
      ->type_name("N");
  command
      .add_option("--statement-limit", options.statement_limit,
                  "Give a block up after its warps have run N statements")
      ->check(CLI::Range(std::int64_t{1}, std::numeric_limits<std::int64_t>::max()).description(""))
      ->type_name("N")
      ->capture_default_str();
}

inline CLI::App* add_ptx(CLI::App& app, PtxArguments& arguments) {
  CLI::App& command = *app.add_subcommand("ptx", "Replay a captured launch of a PTX kernel");
  add_launch_options(command, arguments);
  command.add_option("--out", arguments.out, "Write each allocation as alloc-N.bin")
      ->type_name("DIR");
  add_report(command, arguments.report);
  command.add_flag("-q,--quiet", arguments.quiet, "Print no summary");
  add_repeatable(command, "--dump", arguments.dumps, "LINE:REG,...",
                 "Print these registers each time a warp has run this line");
  add_repeatable(command, "--provenance", arguments.provenances, "LINE:REG,...",
                 "Print the memory that their bytes were loaded from");
  add_repeatable(command, "--trace", arguments.traces, "FILE",
                 "Write the instructions (.txt) or a Perfetto timeline (.json), in issue order");
  command.footer(
      "Example:\n  ktsim ptx examples/ptx/transpose.ptx examples/ptx/transpose --out after");
  return &command;
}

}  // namespace ktsim::cli
