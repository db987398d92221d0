// A checkpoint's header, and its compression. docs/debugging.md has the format.
#include "testbench/engine/checkpoint.h"

#include <fmt/format.h>
#include <zlib.h>

#include <nlohmann/json.hpp>

#include "isa/base/archive.h"
#include "isa/base/error.h"
#include "testbench/input/machine_file.h"
#include "testbench/input/machine_keys.h"
#include "testbench/io/input_file.h"
#include "testbench/io/json.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

constexpr std::string_view kCheckpointMark = "ktsim-checkpoint";

struct CheckpointHeader {
  std::array<char, kCheckpointMark.size()> mark{};
  std::uint64_t version = kCheckpointVersion;
  std::uint64_t size = 0;  ///< Of the rest, once it is inflated.
};

std::vector<std::byte> inflated(std::span<const std::byte> file) {
  CheckpointHeader header;
  if (file.size() >= sizeof header) Archive(file).operator()(header);
  if (!std::ranges::equal(header.mark, kCheckpointMark)) throw InputError("this is no checkpoint");
  if (header.version != kCheckpointVersion) {
    throw InputError(
        fmt::format("this checkpoint is of version {}, and this ktsim reads version {}",
                    header.version, kCheckpointVersion));
  }
  constexpr std::uint64_t kDeflatesBestRatio = 1032;
  const std::span<const std::byte> packed = file.subspan(sizeof header);
  std::vector<std::byte> body(header.size / kDeflatesBestRatio <= packed.size() ? header.size : 0);
  uLongf size = body.size();
  if (uncompress(reinterpret_cast<Bytef*>(body.data()), &size,
                 reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK ||
      size != header.size)
    throw InputError("it is damaged: it is cut short, or fails its checksum");
  return body;
}

}  // namespace

std::vector<std::byte> to_bytes(const Checkpoint& checkpoint) {
  Archive archive;
  auto about = std::tuple(to_json(checkpoint.machine).dump(), checkpoint.timing,
                          checkpoint.numerics, checkpoint.checked, checkpoint.capture);
  archive(about);
  std::vector<std::byte> body = std::move(archive).take();
  body.insert(body.end(), checkpoint.state.begin(), checkpoint.state.end());

  CheckpointHeader header{.size = body.size()};
  std::ranges::copy(kCheckpointMark, header.mark.begin());
  uLongf size = compressBound(body.size());
  std::vector<std::byte> file(sizeof header + size);
  std::ranges::copy(std::as_bytes(std::span(&header, 1)), file.begin());
  if (compress2(reinterpret_cast<Bytef*>(&file[sizeof header]), &size,
                reinterpret_cast<const Bytef*>(body.data()), body.size(), Z_BEST_SPEED) != Z_OK)
    throw std::bad_alloc();
  file.resize(sizeof header + size);
  return file;
}

Checkpoint checkpoint_from(std::span<const std::byte> bytes, const std::string& source) {
  return within(source, [&] {
    Checkpoint checkpoint;
    checkpoint.source = source;
    checkpoint.state = inflated(bytes);
    Archive archive(checkpoint.state);
    std::string machine;
    archive(machine, checkpoint.timing, checkpoint.numerics, checkpoint.checked,
            checkpoint.capture);
    set_keys(checkpoint.machine, parse_json(machine));
    checkpoint.state.erase(
        checkpoint.state.begin(),
        checkpoint.state.begin() + static_cast<std::ptrdiff_t>(archive.loaded()));
    return checkpoint;
  });
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  return checkpoint_from(view_file(path, ~std::uint64_t{0}).bytes, path.string());
}

}  // namespace ktsim
