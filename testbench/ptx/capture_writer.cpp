// Describes a launch in a manifest, and writes its bytes beside that.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "isa/base/error.h"
#include "testbench/io/output_directory.h"
#include "testbench/io/text.h"
#include "testbench/ptx/capture.h"

namespace ktsim::ptx {
namespace {

/// What follows the keyword. A manifest knows a handle by where the arguments have it.
std::string image_fields(const Launch& launch, std::uint64_t handle, const Image& image) {
  const auto texels = std::ranges::find(launch.allocations, image.address, &Allocation::base);
  for (std::size_t offset = 0;
       texels != launch.allocations.end() && offset + sizeof handle <= launch.arguments.size();
       offset += sizeof handle) {
    if (std::memcmp(&launch.arguments[offset], &handle, sizeof handle) != 0) continue;
    return fmt::format("{} {} {} {} {} {}", offset, texels->index, image.width, image.height,
                       image.channels, image.bits);
  }
  throw InputError(
      fmt::format("the image of handle {:#x} cannot be saved: it must start an allocation, and its "
                  "handle must be among the arguments",
                  handle));
}

std::string manifest_of(const Launch& launch, const std::string& entry) {
  const auto [grid, block] = std::pair(launch.grid, launch.block);
  std::string text = entry.empty() ? "" : fmt::format("kernel {}\n", entry);
  text += fmt::format("launch {} {} {} {} {} {} {}\nargs {}\n", grid.x, grid.y, grid.z, block.x,
                      block.y, block.z, launch.dynamic_shared_bytes, launch.arguments.size());
  for (const auto& [index, base, bytes] : launch.allocations)
    text += fmt::format("alloc {} {:#x} {}\n", index, base, bytes.size());
  for (const auto& [handle, image] : launch.textures) {
    text += fmt::format("texture {} {}{}\n", image_fields(launch, handle, image),
                        image.is_linear ? "linear" : "nearest",
                        image.is_normalised ? "" : " unnormalised");
  }
  for (const auto& [handle, image] : launch.surfaces)
    text += fmt::format("surface {}\n", image_fields(launch, handle, image));
  for (const auto& [name, bytes] : launch.symbols) {
    if (name.empty() || name.find_first_of(" \t\r\n/#") != std::string::npos)
      throw InputError("the symbol " + excerpt(name) +
                       " cannot be saved: give it the name that the PTX has");
    text += fmt::format("symbol {} {}\n", name, symbol_file(name));
  }
  return text;
}

}  // namespace

void write_capture(OutputDirectory& directory, const Launch& launch, const std::string& entry) {
  const std::string manifest = manifest_of(launch, entry);
  directory.write(std::string(kArgumentFile), launch.arguments);
  for (const auto& [index, base, bytes] : launch.allocations)
    directory.write(allocation_file(index), bytes);
  for (const auto& [name, bytes] : launch.symbols) directory.write(symbol_file(name), bytes);
  directory.write(std::string(kManifestFile), std::as_bytes(std::span(manifest)));
}

std::vector<std::string> capture_file_names(const Launch& launch) {
  std::vector<std::string> names{std::string(kArgumentFile), std::string(kManifestFile)};
  for (const Allocation& allocation : launch.allocations)
    names.push_back(allocation_file(allocation.index));
  for (const auto& [name, bytes] : launch.symbols) names.push_back(symbol_file(name));
  return names;
}

void check_no_capture(const std::filesystem::path& directory, std::string_view remedy) {
  std::error_code error;
  if (std::filesystem::exists(directory / kManifestFile, error))
    throw InputError(
        fmt::format("{}: another capture is there; {} to replace it", directory.string(), remedy));
}

}  // namespace ktsim::ptx
