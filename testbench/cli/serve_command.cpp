// `ktsim serve`.
#include <fmt/format.h>

#include <algorithm>

#include "isa/base/error.h"
#include "testbench/cli/commands.h"
#include "testbench/cli/interrupts.h"
#include "testbench/engine/trace_formats.h"
#include "testbench/input/capture_writer.h"
#include "testbench/input/machine_file.h"
#include "testbench/server/server.h"

namespace ktsim::cli {

ExitStatus serve(const ServeArguments& arguments) {
  const bool has_board = !arguments.board.empty();
  const Machine machine =
      configured(has_board && arguments.machine.empty() ? load_machine(arguments.board.string(), {})
                                                        : Machine(),
                 arguments);
  const Windows windows = has_board ? load_windows(arguments.board, machine) : windows_of(machine);
  const std::string board = has_board ? arguments.board.stem().string() : board_name(machine);
  std::vector<std::filesystem::path> outputs =
      trace_files(arguments.options.traces, machine.meshes);
  outputs.insert(outputs.end(), {arguments.report, arguments.record});
  if (!arguments.record.empty())
    std::ranges::copy(capture_files(arguments.record), std::back_inserter(outputs));
  check_outputs({arguments, {}, {}, {}}, outputs, {arguments.board});
  // A wrong path should show before anything has run.
  std::optional<OutputFile> report_file;
  if (!arguments.report.empty()) report_file.emplace(arguments.report);

  // An operation that has begun is finished, so that the card can be closed in order.
  const InterruptGuard guard;
  Card card(machine, {arguments.options, arguments.record});
  const auto tell = [&card] {
    const News news = card.take_news(false);
    print_error(news.warnings + news.failures + news.faults + news.saturation);
  };
  Daemon daemon(card, windows, board);
  ktsim::serve(
      daemon,
      {.port = arguments.port,
       .listening = [](int port) { print(fmt::format("listening on 127.0.0.1:{}\n", port)); },
       .last_client_left =
           [&] {
             card.settle();
             tell();
           },
       .should_stop = InterruptGuard::requested,
       .answered = tell});

  const Report report = card.report();
  if (report_file) {
    report_file->write(to_json_text(report));
    report_file->commit();
  }
  tell();
  if (report.outcome() >= Outcome::kHang) print_error(problems_text(report));
  print_error(verdict_text(report));
  card.close();
  print(summary_text(report));
  // No capture is at hand to tell whose a hang is.
  return report.lockstep() ? status_in_lockstep(report, report.outcome() >= Outcome::kHang)
                           : status_of(report.verdict());
}

}  // namespace ktsim::cli
