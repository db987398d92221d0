// Writes JSON by hand, since a flit is too wide for the library's numbers.
#include "testbench/input/capture_writer.h"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "testbench/input/machine_file.h"
#include "testbench/input/names_json.h"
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

constexpr std::string_view kEnd = "]}\n";

/// A write moves `offset` on.
std::string members_json(const Op& op, std::size_t& offset) {
  if (const auto* write = std::get_if<WriteOp>(&op)) {
    return fmt::format(R"("op":"write","addr":{},"offset":{},"size":{})", write->address.value,
                       std::exchange(offset, offset + write->bytes.size()), write->bytes.size());
  }
  if (const auto* read = std::get_if<ReadOp>(&op))
    return fmt::format(R"("op":"read","addr":{},"size":{})", read->address.value, read->size);
  if (const auto* set = std::get_if<SetOp>(&op)) {
    return fmt::format(R"("op":"set",{}"register":{},"value":{})", mesh_json(set->mesh),
                       set->offset, set->value);
  }
  if (const auto* poll = std::get_if<PollOp>(&op)) {
    return fmt::format(R"("op":"poll",{}"register":{},"mask":{},"value":{})", mesh_json(poll->mesh),
                       poll->offset, poll->mask, poll->value);
  }
  const auto& round = std::get<Artifact>(op);
  return fmt::format(R"("op":"run",{}"artifact":{})", mesh_json(round.mesh), artifact_json(round));
}

/// With what parts it from the op before.
std::string op_json(const Capture& capture, std::size_t index, std::size_t& offset) {
  const Op& op = capture.ops[index];
  return fmt::format("{}\n{{{}{}}}", index == 0 ? "" : ",", members_json(op, offset),
                     names_json(or_none(names_of(op))));
}

std::string head_json(const Capture& capture) {
  std::string text = fmt::format(R"({{"format":"ktsim-capture","version":{},)", kCaptureVersion);
  if (capture.is_assembled) text += R"("assembled":true,)";
  if (!capture.about.empty()) text += R"("about":)" + json_string(capture.about) + ",";
  if (capture.timing)
    text += fmt::format(R"("mode":"{}",)", kTimingNames[static_cast<std::size_t>(*capture.timing)]);
  if (capture.numerics) {
    text += fmt::format(R"("numerics":"{}",)",
                        kNumericsNames[static_cast<std::size_t>(*capture.numerics)]);
  }
  std::vector<std::string> ids(capture.allowed.size());
  std::ranges::transform(capture.allowed, ids.begin(), json_string);
  if (!ids.empty()) text += fmt::format("\n\"allow\":[{}],", fmt::join(ids, ","));
  return text + "\n\"machine\":" + to_json(capture.machine).dump() + ",\n\"ops\":[";
}

void write_files(OutputDirectory& directory, const Capture& capture) {
  OutputFile data = directory.open(kDataFile);
  OutputFile json = directory.open(kJsonFile);
  json.write(head_json(capture));
  for (std::size_t index = 0, offset = 0; index < capture.ops.size(); ++index) {
    json.write(op_json(capture, index, offset));
    if (const auto* write = std::get_if<WriteOp>(&capture.ops[index])) data.write(write->bytes);
  }
  json.write(kEnd);
  data.commit();
  json.commit();
}

/// In one call, so that a process that is killed leaves all of it or none.
void write_at(const fs::path& path, std::size_t offset, std::string_view bytes) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(static_cast<std::streamoff>(offset)).write(bytes.data(), std::ssize(bytes)).flush();
  if (!file)
    throw InputError(fmt::format("{}: cannot write: {}", path.string(), std::strerror(errno)));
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

GrowingCapture::GrowingCapture(fs::path directory) : directory_(std::move(directory)) {
  const OutputDirectory trial(directory_);
}

bool GrowingCapture::would_replace() const {
  std::error_code error;
  return written_ == nullptr && fs::exists(directory_ / kJsonFile, error);
}

void GrowingCapture::update(const Capture& capture) {
  if (!owner_.is_here()) return;
  const bool is_new = written_ != &capture;
  if (is_new) {
    if (would_replace()) set_aside();
    save_capture(directory_, capture);
    written_ = &capture;
    ops_ = data_bytes_ = 0;
    json_bytes_ = head_json(capture).size();
  }
  // The last op may yet be replaced if it is a poll, so it is written again with the end.
  const bool ends_in_poll =
      !capture.ops.empty() && std::holds_alternative<PollOp>(capture.ops.back());
  std::string text;
  std::size_t offset = data_bytes_;
  std::size_t index = ops_;
  for (; index + (ends_in_poll ? 1 : 0) < capture.ops.size(); ++index) {
    if (const auto* write = std::get_if<WriteOp>(&capture.ops[index]);
        write != nullptr && !is_new) {
      write_at(directory_ / kDataFile, offset,
               {reinterpret_cast<const char*>(write->bytes.data()), write->bytes.size()});
    }
    text += op_json(capture, index, offset);
  }
  std::string end = (ends_in_poll ? op_json(capture, index, offset) : "").append(kEnd);
  // Spaces cover what is left of a longer end.
  end.resize(std::max(text.size() + end.size(), end_bytes_) - text.size(), ' ');
  if (!is_new) write_at(directory_ / kJsonFile, json_bytes_, text + end);
  ops_ = index;
  data_bytes_ = offset;
  json_bytes_ += text.size();
  end_bytes_ = end.size();
}

void GrowingCapture::set_aside() const {
  const fs::path previous = directory_ / "previous";
  std::error_code error;
  fs::create_directory(previous, error);
  for (const char* name : {kJsonFile, kDataFile}) {
    if (!error && fs::exists(directory_ / name, error))
      fs::rename(directory_ / name, previous / name, error);
  }
  if (error) {
    throw InputError(fmt::format("{}: cannot keep the older recording there: {}", previous.string(),
                                 error.message()));
  }
}

}  // namespace ktsim
