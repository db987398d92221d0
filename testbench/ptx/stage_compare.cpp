// Compares bits, and says whose element the first that differs is.
#include <fmt/format.h>

#include <cstring>

#include "isa/base/error.h"
#include "testbench/ptx/register_dump.h"
#include "testbench/ptx/stages.h"

namespace ktsim::ptx {
namespace {

std::string value_text(Type type, std::span<const std::byte> bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), type.bytes());
  std::string hex = fmt::format("{:#0{}x}", bits, 2 + 2 * type.bytes());
  if (!type.is_float() && !type.is_signed()) return hex;
  return fmt::format("{} ({})", hex, element_text(type, bits));
}

std::string register_text(const StageDump& dump, std::uint64_t offset) {
  for (const auto& [name, line, bytes] : dump.registers) {
    if (offset < static_cast<std::uint64_t>(bytes))
      return fmt::format("byte {} of {} at line {}", offset, name, line);
    offset -= bytes;
  }
  throw InternalError("an element lies in no register");
}

}  // namespace

std::optional<StageDifference> compare_stage(const StageDump& dump,
                                             std::span<const std::byte> other) {
  if (other.size() != dump.bytes.size()) {
    throw InputError(fmt::format("it has {} bytes, but the stage {} has {}, {} for each block",
                                 other.size(), dump.name, dump.bytes.size(), dump.block_bytes));
  }
  const auto size = static_cast<std::size_t>(dump.type.bytes());
  StageDifference difference;
  std::size_t first = 0;
  for (std::size_t at = 0; at < other.size(); at += size) {
    if (std::memcmp(&dump.bytes[at], &other[at], size) != 0 && difference.count++ == 0) first = at;
  }
  if (difference.count == 0) return std::nullopt;

  const std::uint64_t number = first / dump.block_bytes;
  difference.block = dump.blocks.empty() ? dump.grid.point(number) : dump.blocks[number];
  const std::uint64_t offset =
      first % (dump.thread_bytes != 0 ? dump.thread_bytes : dump.block_bytes);
  difference.element = offset / size;
  std::string place = fmt::format("element {}", difference.element);
  if (dump.thread_bytes != 0) {
    const auto thread = static_cast<int>(first % dump.block_bytes / dump.thread_bytes);
    difference.thread = thread;
    place = fmt::format("warp {}, lane {}, {} ({})", thread / kWarpSize, thread % kWarpSize, place,
                        register_text(dump, offset));
  }
  difference.text = fmt::format(
      "{} of {} elements differ\n  the first is in block {}, {}\n  kernel  {}\n  other   {}",
      difference.count, other.size() / size, to_string(difference.block), place,
      value_text(dump.type, std::span(dump.bytes).subspan(first)),
      value_text(dump.type, other.subspan(first)));
  return difference;
}

}  // namespace ktsim::ptx
