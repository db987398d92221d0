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
  add_repeatable(
      command, "--symbol", arguments.launch.symbols, "NAME=FILE",
      "Set a __constant__ or __device__ variable from a .npy array, or from any file's bytes");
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

/// What stands in for a capture.
inline void add_array_options(CLI::App& command, LaunchFlags& flags) {
  command.add_option("--grid", flags.grid, "The count of blocks")->type_name("X,Y,Z");
  command
      .add_option("--block-size", flags.block_size,
                  "The threads of a block; by default the kernel's .reqntid")
      ->type_name("X,Y,Z");
  command.add_option("--shared", flags.shared_bytes, "The dynamic shared memory of a block")
      ->check(CLI::Range(std::uint64_t{0}, ptx::kMaxSharedBytes).description(""))
      ->type_name("BYTES");
  add_repeatable(command, "--arg", flags.arguments, "VALUE",
                 "The next argument: a number, FILE.npy, NAME=float32[4,256] for zeros, or "
                 "FILE.bin for a structure");
  CLI::Option* capture = command.get_option("capture")->required(false);
  for (const char* name : {"--grid", "--block-size", "--shared", "--arg"})
    command.get_option(name)->group("Without a capture")->excludes(capture);
}

inline CLI::App* add_ptx(CLI::App& app, PtxArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("ptx", "Run a PTX kernel on arrays, or replay a captured launch");
  add_launch_options(command, arguments);
  add_array_options(command, arguments.launch);
  command.add_flag("--list", arguments.list,
                   "Print each entry's parameters and limits, and run nothing");
  command
      .add_option("--out", arguments.out,
                  "Write each array as NAME.npy, or a capture's as alloc-N.bin")
      ->type_name("DIR");
  command.add_option("--save", arguments.save, "Write the launch as a capture")->type_name("DIR");
  command.add_flag("--force", arguments.force, "Replace a capture that is there")->needs("--save");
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
