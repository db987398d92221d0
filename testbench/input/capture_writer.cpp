// Writes JSON by hand, since a flit is too wide for the library's numbers.
#include "testbench/input/capture_writer.h"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "testbench/input/machine_file.h"
#include "testbench/io/json.h"
#include "testbench/io/output_directory.h"
#include "testbench/io/text.h"
#include "testbench/io/wide_integer.h"

namespace ktsim {
namespace {

namespace fs = std::filesystem;

constexpr const char* kJsonFile = "capture.json";
constexpr const char* kDataFile = "data.bin";

std::string step_json(const Step& step) {
  if (const auto* seed = std::get_if<Seed>(&step))
    return fmt::format(R"(["seed",{}])", seed->credit);
  if (const auto* kick = std::get_if<Kick>(&step)) {
    return fmt::format(R"(["kick",{},{},{},{}])", kick->node.x, kick->node.y, kick->base,
                       kick->count);
  }
  if (const auto* await = std::get_if<Await>(&step)) {
    return fmt::format(R"(["await",{},{},{}])", await->node.x, await->node.y, await->count);
  }
  return R"(["barrier"])";
}

std::string mesh_json(int mesh) { return mesh == 0 ? "" : fmt::format(R"("mesh":{},)", mesh); }

void write_files(OutputDirectory& directory, const Capture& capture) {
  OutputFile data = directory.open(kDataFile);
  OutputFile json = directory.open(kJsonFile);
  json.write(fmt::format(R"({{"format":"ktsim-capture","version":{},)", kCaptureVersion));
  if (!capture.about.empty()) json.write(R"("about":)" + json_string(capture.about) + ",");
  json.write("\n\"machine\":" + to_json(capture.machine).dump() + ",\n\"ops\":[");
  std::size_t offset = 0;
  for (const Op& op : capture.ops) {
    json.write(&op == capture.ops.data() ? "\n" : ",\n");
    if (const auto* write = std::get_if<WriteOp>(&op)) {
      json.write(fmt::format(R"({{"op":"write","addr":{},"offset":{},"size":{}}})",
                             write->address.value, offset, write->bytes.size()));
      data.write(write->bytes);
      offset += write->bytes.size();
    } else if (const auto* read = std::get_if<ReadOp>(&op)) {
      json.write(
          fmt::format(R"({{"op":"read","addr":{},"size":{}}})", read->address.value, read->size));
    } else if (const auto* set = std::get_if<SetOp>(&op)) {
      json.write(fmt::format(R"({{"op":"set",{}"register":{},"value":{}}})", mesh_json(set->mesh),
                             set->offset, set->value));
    } else if (const auto* poll = std::get_if<PollOp>(&op)) {
      json.write(fmt::format(R"({{"op":"poll",{}"register":{},"mask":{},"value":{}}})",
                             mesh_json(poll->mesh), poll->offset, poll->mask, poll->value));
    } else {
      const auto& round = std::get<Artifact>(op);
      json.write(fmt::format(R"({{"op":"run",{}"artifact":{}}})", mesh_json(round.mesh),
                             artifact_json(round)));
    }
  }
  json.write("]}\n");
  data.commit();
  json.commit();
}

}  // namespace

std::string artifact_json(const Artifact& artifact) {
  std::vector<std::string> flits(artifact.slots.size());
  std::ranges::transform(artifact.slots, flits.begin(), [](const Artifact::Slot& slot) {
    return decimal_digits({slot.payload, slot.header});
  });
  std::vector<std::string> steps(artifact.steps.size());
  std::ranges::transform(artifact.steps, steps.begin(), step_json);
  return fmt::format(R"({{"machine":{},"flits":[{}],"steps":[{}],"meta":{{}}}})",
                     json_string(artifact.name), fmt::join(flits, ","), fmt::join(steps, ","));
}

std::vector<fs::path> capture_files(const fs::path& directory) {
  return {directory / kJsonFile, directory / kDataFile};
}

void save_capture(const fs::path& directory, const Capture& capture) {
  within(directory.string() + ": cannot write the capture", [&] {
    OutputDirectory out(directory);
    write_files(out, capture);
    out.commit();
  });
}

}  // namespace ktsim
