// Writes JSON by hand, since a flit is too wide for the library's numbers.
#include "testbench/input/capture_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "testbench/input/machine_file.h"
#include "testbench/input/text.h"
#include "testbench/io/output_directory.h"

namespace ktsim {
namespace {

namespace fs = std::filesystem;

constexpr const char* kJsonFile = "capture.json";
constexpr const char* kDataFile = "data.bin";

std::string decimal(const Artifact::Slot& slot) {
  std::array<std::uint64_t, 9> parts{slot.header};  // 32 bits each, the top first.
  for (int part = 1; part < 9; ++part) {
    parts[static_cast<std::size_t>(part)] = slot.payload.get({287 - 32 * part, 256 - 32 * part});
  }
  std::string digits;
  do {
    std::uint64_t rest = 0;
    for (std::uint64_t& part : parts) {
      part |= rest << 32;
      rest = part % 10;
      part /= 10;
    }
    digits.insert(digits.begin(), static_cast<char>('0' + rest));
  } while (std::ranges::any_of(parts, [](std::uint64_t part) { return part != 0; }));
  return digits;
}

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

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string mesh_json(int mesh) { return mesh == 0 ? "" : fmt::format(R"("mesh":{},)", mesh); }

bool is_of_version_1(const Op& op) {
  const auto* round = std::get_if<Artifact>(&op);
  return round != nullptr
             ? round->mesh == 0
             : std::holds_alternative<WriteOp>(op) || std::holds_alternative<ReadOp>(op);
}

void write_files(OutputDirectory& directory, const Capture& capture) {
  OutputFile data = directory.open(kDataFile);
  OutputFile json = directory.open(kJsonFile);
  // The lowest version that will do, so that older readers take what they can.
  json.write(fmt::format(R"({{"format":"ktsim-capture","version":{},)",
                         std::ranges::all_of(capture.ops, is_of_version_1) ? 1 : 2));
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
  std::ranges::transform(artifact.slots, flits.begin(), decimal);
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
