// Captures and bare artifacts. One that loads must run, and its rounds must survive being written.
#include "testbench/input/artifact_reader.h"
#include "testbench/input/capture_writer.h"
#include "testbench/run.h"
#include "tests/fuzz/harness.h"

namespace ktsim::fuzz {

void try_input(std::string_view input) {
  [[maybe_unused]] static const auto kData = scratch_file("data.bin", std::string(64, 'd'));
  Capture capture = load_capture(scratch_file("capture.json", input));
  for (Op& op : capture.ops) {
    auto* round = std::get_if<Artifact>(&op);
    if (round == nullptr) continue;
    const std::string text = artifact_json(*round);
    if (artifact_json(read_artifact(parse_json(text))) != text)
      throw InternalError("a round has changed: " + text);
    // One instruction can take minutes, and they have a fuzzer of their own.
    for (Artifact::Slot& slot : round->slots) slot.payload = {};
  }
  run_capture(capture, {.timing = Timing::kFast, .step_limit = 100});
}

}  // namespace ktsim::fuzz
