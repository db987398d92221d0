// The command line of a program with foreign units.
#include "testbench/cli/seat_main.h"

#include <fmt/format.h>

#include "sc_models/core/token_kind.h"
#include "testbench/cli/flags/cosim_flags.h"
#include "testbench/cosim/lockstep.h"

namespace ktsim {
namespace {

/// Less would take the host's own wait for memory to settle as a hang.
constexpr Cycles kLeastSilence = 256;

/// What differs between SystemC units and RTL.
struct Seating {
  std::string noun;
  std::function<void(CLI::App&)> add_flags;
  /// Both are asked once the flags are read.
  std::function<std::vector<Seat>(bool lockstep, std::uint32_t back_pressure)> seats;
  std::function<std::vector<std::string>()> words;
  bool takes_back_pressure = false;
};

class SeatCommand {
 public:
  SeatCommand(std::vector<std::string> words, Seating seating)
      : program_(words.empty() ? "" : words.front()),
        // CLI11 wants them backwards, and without the program's name.
        flags_(words.rbegin(), words.rend() - (words.empty() ? 0 : 1)),
        seating_(std::move(seating)) {}

  int run() {
    return cli::exit_status_of([&]() -> int {
      const std::string first = flags_.empty() ? "" : flags_.back();
      try {
        return first == "regress" ? regress() : first == "serve" ? serve() : replay();
      } catch (const CLI::ParseError& error) {
        return cli::answer(app_, error);
      }
    });
  }

 private:
  void parse(CLI::App& command, RunOptions& options) {
    app_.name(program_);
    command
        .add_option("--silent-cycles", options.silent_cycles,
                    "Report a hang once the models rest and no flit has moved for this long")
        ->check(CLI::Range(kLeastSilence, Cycles{1} << 40).description(""))
        ->type_name("N")
        ->capture_default_str();
    if (seating_.takes_back_pressure) {
      command
          .add_option("--back-pressure", back_pressure_, "If not 0, raise noc_out_busy at random")
          ->type_name("SEED")
          ->group("RTL");
    }
    seating_.add_flags(command);
    app_.parse(flags_);
    cli::refuse_empty_paths(command);
  }

  void add_lockstep(CLI::App& command) {
    command.add_flag("--lockstep,!--no-lockstep", lockstep_,
                     "Hold each flit against the model's, as by default, or not");
  }

  int replay() {
    cli::RunArguments& arguments = replay_;
    app_.description("Replay a capture with " + seating_.noun + " in the mesh");
    cli::add_capture_options(app_, arguments);
    cli::add_report(app_, arguments.report);
    cli::add_out(app_, arguments.out);
    cli::add_step_limit(app_, arguments.options);
    cli::add_verdict_options(app_, arguments.options.hazards);
    add_lockstep(app_);
    app_.add_flag("-q,--quiet", arguments.quiet, "Print only what is wrong");
    cli::add_trace_options(app_, arguments);
    app_.footer(fmt::format(
        "Examples:\n  {0} job --out result.bin\n  {0} regress --seeds 1:100\n  {0} serve\nThe last "
        "two have a --help of their own.\n\nExit status: 0 right, 1 the design is wrong, or "
        "without "
        "lockstep the run is, 2 bad input or usage, 70 a bug in ktsim.",
        program_));
    parse(app_, arguments.options);
    arguments.options.seats = seating_.seats(lockstep_, back_pressure_.value_or(0));
    return cli::run(arguments);
  }

  int regress() {
    cli::RegressArguments& arguments = regress_;
    parse(*cli::add_regress(app_, arguments), arguments.options);
    arguments.program = program_;
    arguments.seats = [this](std::uint32_t seed) { return seating_.seats(true, seed); };
    arguments.back_pressure = back_pressure_;
    arguments.takes_back_pressure = seating_.takes_back_pressure;
    arguments.seat_words = seating_.words();
    return cli::regress(arguments);
  }

  int serve() {
    CLI::App& command = *cli::add_serve(app_, serve_);
    add_lockstep(command);
    parse(command, serve_.options);
    serve_.options.seats = seating_.seats(lockstep_, back_pressure_.value_or(0));
    return cli::serve(serve_);
  }

  std::string program_;
  std::vector<std::string> flags_;
  Seating seating_;
  cli::RunArguments replay_;
  cli::RegressArguments regress_;
  cli::ServeArguments serve_;
  bool lockstep_ = true;
  std::optional<std::uint32_t> back_pressure_;
  CLI::App app_;
};

}  // namespace

int seat_main(int argc, char** argv, const std::vector<Seat>& seats) {
  const auto seated = [&](bool lockstep, std::uint32_t /*back_pressure*/) {
    std::vector<Seat> taken = seats;
    for (Seat& seat : taken) {
      if (lockstep && !seat.in_lockstep) seat = in_lockstep(seat);
    }
    return taken;
  };
  return SeatCommand({argv, argv + argc}, {"foreign units", [](CLI::App& /*app*/) {}, seated,
                                           [] { return std::vector<std::string>(); }})
      .run();
}

int rtl_main(int argc, char** argv, const std::vector<RtlNode>& nodes, void (*add_models)()) {
  Plusargs plusargs;
  std::vector<std::string> words;
  for (const std::string_view word : std::span(argv, static_cast<std::size_t>(argc)))
    (word.starts_with('+') && !words.empty() ? plusargs : words).emplace_back(word);
  const auto name_of = [](const RtlNode& rtl) {
    return fmt::format("{},{}", rtl.node.x, rtl.node.y);
  };
  std::vector<std::string> chosen;
  const auto add_flags = [&](CLI::App& app) {
    if (add_models != nullptr) add_models();
    std::vector<std::string> names;
    for (const RtlNode& rtl : nodes) {
      names.push_back(name_of(rtl));
      if (!rtl.token.empty()) add_token(rtl.token);
    }
    cli::add_repeatable(app, "--node", chosen, "X,Y",
                        "Seat the RTL only here; by default at all of these");
    app.get_option("--node")->check(CLI::IsMember(names))->group("RTL");
  };
  const auto seated = [&](bool lockstep, std::uint32_t back_pressure) {
    std::vector<Seat> seats;
    for (const RtlNode& rtl : nodes) {
      if (chosen.empty() || std::ranges::count(chosen, name_of(rtl)) != 0)
        seats.push_back(seat_rtl(rtl, {lockstep, back_pressure, plusargs}));
    }
    return seats;
  };
  const auto seat_words = [&] {
    std::vector<std::string> all = plusargs;
    for (const std::string& node : chosen) all.insert(all.end(), {"--node", node});
    return all;
  };
  return SeatCommand(words,
                     {"RTL, to which any +ARGUMENT goes,", add_flags, seated, seat_words, true})
      .run();
}

}  // namespace ktsim
