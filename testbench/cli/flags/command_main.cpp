// The command line: which subcommands there are.
#include "testbench/cli/command_main.h"

#include "testbench/cli/flags/cosim_flags.h"
#include "testbench/cli/flags/debug_flags.h"
#include "testbench/cli/flags/ptx_flags.h"
#include "testbench/cli/flags/run_flags.h"
#include "testbench/cli/flags/stage_flags.h"
#include "testbench/cli/flags/text_flags.h"

namespace ktsim::cli {
namespace {

class CommandLine {
 public:
  explicit CommandLine(const char* program) : program_(program) {
    app_.set_version_flag("--version", "ktsim " KTSIM_VERSION);
    app_.require_subcommand(1);
    app_.footer(
        "Exit status: 0 sound, 1 the program is wrong, 2 bad input or usage, 70 a bug in ktsim.");
  }

  template <class Arguments, class Command>
  void add(CLI::App* (*add_flags)(CLI::App&, Arguments&), Command command) {
    const auto arguments = std::make_shared<Arguments>();
    if constexpr (std::is_base_of_v<BatchArguments, Arguments>) arguments->program = program_;
    commands_[add_flags(app_, *arguments)] = [=] { return command(*arguments); };
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
      refuse_empty_paths(*app_.get_subcommands().front());
    } catch (const CLI::ParseError& error) {
      return answer(app_, error);
    }
    return commands_.at(app_.get_subcommands().front())();
  }

 private:
  CLI::App app_{"A bit-exact, timed model of the KohakuTPU accelerator", "ktsim"};
  const char* program_;
  std::map<const CLI::App*, std::function<ExitStatus()>> commands_;
};

int dispatch(int argc, char** argv) {
  CommandLine line(argc > 0 ? argv[0] : "ktsim");
  line.add(add_run, run);
  line.add(add_check, run);
  line.add(add_debug, debug);
  line.add(add_why, why);
  line.add(add_profile, profile);
  line.add(add_diff, diff);
  line.add(add_sweep, sweep);
  line.add(add_shake, shake);
  line.add(add_asm, assemble);
  line.add(add_disasm, disassemble);
  line.add(add_compare, compare);
  line.add(add_export, export_vectors);
  line.add(add_gen, generate);
  line.add(add_coverage, coverage);
  line.add(add_shrink, shrink);
  line.add(add_serve, serve);
  line.add(add_ptx, replay_ptx);
  line.add(add_stages, compare_stages);
  line.add(add_swin, encode_swin);
  line.add(add_explain, explain);
  line.add(add_machine, [](const DescribeArguments& arguments) {
    return arguments.list_keys ? list_machine_keys() : show_machine(arguments);
  });
  return line.run(argc, argv);
}

}  // namespace
}  // namespace ktsim::cli

int ktsim::command_main(int argc, char** argv) {
  return cli::exit_status_of([&] { return cli::dispatch(argc, argv); });
}
