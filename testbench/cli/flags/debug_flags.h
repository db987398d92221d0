// The flags of docs/debugging.md.
#pragma once

#include "testbench/cli/flags/options.h"
#include "testbench/io/text.h"

namespace ktsim::cli {

inline CLI::Option* add_resume(CLI::App& app, RunOptions& options) {
  return app.add_option("--resume", options.resume, "Go on from this checkpoint")
      ->type_name("FILE");
}

inline void add_debug_options(CLI::App& app, RunOptions& options) {
  const auto set_rounds = [&options](const std::string& text) {
    options.timed_rounds = within("--timed-rounds " + text, [&] { return parse_span(text); });
  };
  const auto set_stop = [&options](std::uint32_t round) { options.stop_after_round = round; };
  const auto set_traps = [&options](const std::vector<std::string>& names) {
    for (const std::string& name : names) options.traps.add(name);
  };
  CLI::Option* stop =
      app.add_option_function<std::uint32_t>("--stop-after-round", set_stop, "Rounds count from 0")
          ->check(CLI::Range(0, 1'000'000'000).description(""))
          ->type_name("N")
          ->excludes("--tensors-out");
  for (CLI::Option* option :
       {stop,
        app.add_option("--checkpoint", options.checkpoint, "Save the machine at that stop")
            ->type_name("FILE")
            ->needs(stop),
        add_resume(app, options),
        app.add_option_function<std::string>("--timed-rounds", set_rounds,
                                             "Time these rounds, and run the others fast")
            ->type_name("FIRST:LAST"),
        app.add_option_function<std::vector<std::string>>(
               "--trap", set_traps, "Stop at the first nan, inf or saturation, or at all three")
            ->type_name("KIND,...")
            ->delimiter(',')
            ->allow_extra_args(false),
        app.add_flag("--shadow", options.shadow, "Show each kernel's error against float64")})
    option->group("Debugging");
}

inline CLI::App* add_why(CLI::App& app, WhyArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("why", "List the instructions and inputs behind an element");
  add_capture_options(command, arguments);
  command.add_option("address", arguments.address, "Where the host reads it")
      ->required()
      ->type_name("ADDRESS");
  command.add_option("--depth", arguments.depth, "Go back this many instructions")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->capture_default_str();
  add_step_limit(command, arguments.options);
  command.footer("Example:\n  ktsim why examples/double_buffered 0x8011e000");
  return &command;
}

/// Python reads its arguments.
inline CLI::App* add_debug(CLI::App& app, std::vector<std::string>& words) {
  CLI::App& command =
      *app.add_subcommand("debug", "Open a Python prompt in the middle of a replay");
  command.prefix_command()->set_help_flag();
  command.callback([&] { words = command.remaining(); });
  return &command;
}

}  // namespace ktsim::cli
