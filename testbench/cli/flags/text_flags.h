// The flags of the commands that only read or write text.
#pragma once

#include "testbench/cli/flags/options.h"

namespace ktsim::cli {

inline CLI::App* add_asm(CLI::App& app, ConvertArguments& arguments) {
  CLI::App& command = *app.add_subcommand("asm", "Assemble a program into a capture");
  add_capture_options(command, arguments);
  command.get_option("capture")->description("The assembly");
  command.add_option("-o,--out", arguments.out, "The capture's directory")
      ->required()
      ->type_name("DIR");
  command.add_flag("--force", arguments.force, "Replace a capture that was not assembled");
  command.footer("Example:\n  ktsim asm firmware/softmax.kasm -o job");
  return &command;
}

inline CLI::App* add_disasm(CLI::App& app, ConvertArguments& arguments) {
  CLI::App& command = *app.add_subcommand("disasm", "Write a capture as assembly");
  add_capture_options(command, arguments);
  command.add_option("-o,--out", arguments.out, "Write here, not to standard output")
      ->type_name("FILE");
  command.footer("Example:\n  ktsim disasm examples/recordings/linear_swish -o swish.kasm");
  return &command;
}

inline CLI::App* add_explain(CLI::App& app, std::string& hazard_id) {
  CLI::App& command = *app.add_subcommand("explain", "Say what a hazard is and how to avoid it");
  command.add_option("id", hazard_id, "Without it, list them all")->type_name("ID");
  command.footer("Example:\n  ktsim explain fill-over-live-sweep");
  return &command;
}

struct DescribeArguments : MachineArguments {
  bool list_keys = false;
};

inline CLI::App* add_machine(CLI::App& app, DescribeArguments& arguments) {
  CLI::App& command = *app.add_subcommand("machine", "Print a machine description as JSON");
  add_machine_options(command, arguments);
  command.add_flag("--keys", arguments.list_keys, "List the keys and the presets instead");
  command.footer("Example:\n  ktsim machine --machine 2x2 --set pumped=false > card.json");
  return &command;
}

}  // namespace ktsim::cli
