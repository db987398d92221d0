// The flags of the commands that check a port of a PTX kernel.
#pragma once

#include "testbench/cli/flags/ptx_flags.h"
#include "testbench/cli/stage_commands.h"
#include "testbench/ptx/swin.h"

namespace ktsim::cli {

inline CLI::App* add_stages(CLI::App& app, StagesArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("stages", "Hold a PTX kernel's intermediates against a port's");
  add_launch_options(command, arguments);
  command.add_option("stages", arguments.stages, "Which registers and regions to compare")
      ->required()
      ->type_name("FILE");
  command.add_option("--against", arguments.against, "The other implementation's dumps")
      ->type_name("DIR");
  command.add_option("--out", arguments.out, "Write the kernel's dumps")->type_name("DIR");
  command.footer(
      "Example, in examples/swin:\n  ktsim stages capture/kernel.ptx capture stages.json --against "
      "native");
  return &command;
}

inline CLI::App* add_swin(CLI::App& app, SwinArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("swin", "Compute a Swin encoder's phases 1 to 7 natively");
  command.add_option("capture", arguments.capture, "A launch with the input and the weights")
      ->required()
      ->type_name("DIR");
  command.add_option("-o,--out", arguments.out, "Write a dump of each stage")
      ->required()
      ->type_name("DIR");
  add_mma(command, arguments.mma);
  command
      .add_option("--weights", arguments.weights,
                  "Where in a head's slab phases 1 to 6 have theirs")
      ->delimiter(',')
      ->expected(swin::kProjections)
      ->type_name("BYTE,...");
  command.footer("Example:\n  ktsim swin examples/swin/capture -o native");
  return &command;
}

}  // namespace ktsim::cli
