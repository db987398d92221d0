// Writes JSON by hand, since a flit is too wide for the library's numbers.
#include "tests/support/capture_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "testbench/input/machine_file.h"

namespace ktsim::test {
namespace {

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

}  // namespace

std::string artifact_json(const Artifact& artifact) {
  std::vector<std::string> flits(artifact.slots.size());
  std::ranges::transform(artifact.slots, flits.begin(), decimal);
  std::vector<std::string> steps(artifact.steps.size());
  std::ranges::transform(artifact.steps, steps.begin(), step_json);
  return fmt::format(R"({{"machine":"test","flits":[{}],"steps":[{}],"meta":{{}}}})",
                     fmt::join(flits, ","), fmt::join(steps, ","));
}

void write_capture(const std::filesystem::path& directory, const Capture& capture) {
  std::string data;
  std::vector<std::string> ops;
  for (const Op& op : capture.ops) {
    if (const auto* write = std::get_if<WriteOp>(&op)) {
      ops.push_back(fmt::format(R"({{"op":"write","addr":{},"offset":{},"size":{}}})",
                                write->address.value, data.size(), write->bytes.size()));
      data.append(reinterpret_cast<const char*>(write->bytes.data()), write->bytes.size());
    } else if (const auto* read = std::get_if<ReadOp>(&op)) {
      ops.push_back(
          fmt::format(R"({{"op":"read","addr":{},"size":{}}})", read->address.value, read->size));
    } else {
      ops.push_back(R"({"op":"run","artifact":)" + artifact_json(std::get<Artifact>(op)) + "}");
    }
  }
  create_directories(directory);
  std::ofstream(directory / "data.bin", std::ios::binary) << data;
  std::ofstream(directory / "capture.json")
      << fmt::format(R"({{"format":"ktsim-capture","version":1,"machine":{},"ops":[{}]}})",
                     to_json(capture.machine).dump(), fmt::join(ops, ",\n"));
}

}  // namespace ktsim::test
