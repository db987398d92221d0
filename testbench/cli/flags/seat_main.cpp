// The command line of a program with foreign units.
#include "testbench/cli/seat_main.h"

#include <fmt/format.h>

#include "testbench/cli/flags/options.h"
#include "testbench/cosim/lockstep.h"

namespace ktsim {
namespace {

/// Less would take the host's own wait for memory to settle as a hang.
constexpr Cycles kLeastSilence = 256;

class Command {
 public:
  CLI::App app;
  bool lockstep = false;

  Command(std::vector<std::string> words, const std::string& about, const std::string& example)
      : app(about, words.empty() ? "" : words.front()), words_(std::move(words)) {
    cli::add_capture_options(app, arguments_);
    cli::add_report(app, arguments_.report);
    cli::add_out(app, arguments_.out);
    cli::add_step_limit(app, arguments_.options);
    cli::add_verdict_options(app, arguments_.options.hazards);
    app.add_option("--silent-cycles", arguments_.options.silent_cycles,
                   "Report a hang once the models rest and no flit has moved for this long")
        ->check(CLI::Range(kLeastSilence, Cycles{1} << 40).description(""))
        ->type_name("N")
        ->capture_default_str();
    app.add_flag("--lockstep", lockstep, "Hold each flit against the model's");
    app.add_flag("-q,--quiet", arguments_.quiet, "Print only what is wrong");
    cli::add_trace_options(app, arguments_);
    app.footer(fmt::format(
        "Example:\n  {} job --out result.bin{}\n\nExit status: 0 clean, 1 a fault, hang or "
        "mismatch, 2 bad input or usage, 70 a bug in ktsim.",
        app.get_name(), example));
  }

  /// `seats` is asked once the flags are read.
  int run(const std::function<std::vector<Seat>()>& seats) {
    return cli::exit_status_of([&]() -> int {
      // CLI11 wants them backwards, and without the program's name.
      std::vector<std::string> flags(words_.rbegin(), words_.rend() - (words_.empty() ? 0 : 1));
      try {
        app.parse(flags);
      } catch (const CLI::ParseError& error) {
        return cli::answer(app, error);
      }
      arguments_.options.seats = seats();
      return cli::run(arguments_);
    });
  }

 private:
  std::vector<std::string> words_;
  cli::RunArguments arguments_;
};

}  // namespace

int seat_main(int argc, char** argv, const std::vector<Seat>& seats) {
  Command command({argv, argv + argc}, "Replay a capture with foreign units in the mesh", "");
  return command.run([&] {
    std::vector<Seat> taken = seats;
    if (command.lockstep) std::ranges::transform(seats, taken.begin(), in_lockstep);
    return taken;
  });
}

int rtl_main(int argc, char** argv, const std::vector<RtlNode>& nodes) {
  RtlOptions options;
  std::vector<std::string> words;
  for (const std::string_view word : std::span(argv, static_cast<std::size_t>(argc))) {
    (word.starts_with('+') && !words.empty() ? options.plusargs : words).emplace_back(word);
  }
  const auto name_of = [](const RtlNode& rtl) {
    return fmt::format("{},{}", rtl.node.x, rtl.node.y);
  };
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), name_of);

  Command command(words, "Replay a capture with RTL in the mesh. Any +ARGUMENT goes to the RTL.",
                  " --lockstep --back-pressure 1");
  std::vector<std::string> chosen;
  cli::add_repeatable(command.app, "--node", chosen, "X,Y",
                      "Seat the RTL only here; by default at all of these");
  command.app.get_option("--node")->check(CLI::IsMember(names))->group("RTL");
  command.app
      .add_option("--back-pressure", options.back_pressure_seed,
                  "If not 0, raise noc_out_busy at random")
      ->type_name("SEED")
      ->group("RTL");
  return command.run([&] {
    options.lockstep = command.lockstep;
    std::vector<Seat> seats;
    for (const RtlNode& rtl : nodes) {
      if (chosen.empty() || std::ranges::count(chosen, name_of(rtl)) != 0)
        seats.push_back(seat_rtl(rtl, options));
    }
    return seats;
  });
}

}  // namespace ktsim
