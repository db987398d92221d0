// The frames of `ktsim serve`, one a line. Each must get a reply that is JSON and owns to no bug.
#include <nlohmann/json.hpp>

#include "testbench/input/machine_file.h"
#include "testbench/server/daemon.h"
#include "tests/fuzz/harness.h"

namespace ktsim::fuzz {

void try_input(std::string_view input) {
  Machine machine = load_machine("min");
  machine.meshes = 2;
  machine.agent_l2 = true;
  machine.tile_capacity = 16;
  Card card(machine, {{.timing = Timing::kFast, .step_limit = 100}});
  Daemon daemon(card, {}, "fuzz");
  const Daemon::Client client = daemon.connect();
  while (!input.empty()) {
    const std::string_view frame = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(frame.size() + 1, input.size()));
    std::string reply;
    try {
      reply = daemon.answer(client, frame);
    } catch (const InputError& error) {
      reply = Daemon::refusal(error.what());
    }
    // A block's hex can be tens of megabytes long.
    if (reply.size() > 4096) continue;
    if (nlohmann::json::parse(reply).value("error", "").starts_with("RuntimeError"))
      throw InternalError(reply);
  }
  daemon.disconnect(client);
  card.close();
}

}  // namespace ktsim::fuzz
