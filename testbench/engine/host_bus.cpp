// Decodes the host's addresses, and quantises what it uploads through the two apertures for that.
#include "testbench/engine/host_bus.h"

#include <fmt/format.h>

#include <cstring>

#include "isa/base/error.h"
#include "isa/numerics/entry_words.h"
#include "testbench/input/board.h"
#include "testbench/input/presets.h"
#include "testbench/io/json.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

constexpr std::uint64_t kControlBytes = 1 << 16;
constexpr std::uint64_t kMeshBits = std::uint64_t{kMostMeshes - 1} << kMeshShift;
constexpr int kUploadA = 4;
constexpr int kUploadB = 5;

std::optional<int> aperture_of(std::uint64_t address) {
  return address >> 39 != 0 ? std::optional(static_cast<int>(address >> 32 & 15)) : std::nullopt;
}

std::uint64_t hex_key(const JsonValue& board, std::string_view key) {
  const std::string_view text = board.at(key).as_string(key);
  std::string_view digits = text;
  take_hex_prefix(digits);
  const auto value = to_number<std::uint64_t>(digits, 16);
  if (!value) throw InputError(fmt::format("{} is {}, not a hex number", key, excerpt(text)));
  return *value;
}

}  // namespace

Windows windows_of(const Machine& machine) {
  return card_name(machine).empty() ? Windows{} : Windows{0x80'0000, kControlBytes, 40, 1, true};
}

Windows load_windows(const std::filesystem::path& board, const Machine& machine) {
  const TextView file = view_text(board, 1 << 20);
  return within(board.string(), [&] {
    const JsonValue root = parse_json(file.text);
    root.require(JsonValue::Kind::kObject, "a board");
    refuse_later_board(root);
    refuse_other_card(machine, root);
    const JsonValue* offset = root.find("mem_window_offset");
    const Windows windows{
        hex_key(root, "ctrl_base"), hex_key(root, "ctrl_stride"),
        static_cast<int>(root.at("mem_window_shift").as_unsigned("mem_window_shift", 56)),
        offset != nullptr ? static_cast<int>(offset->as_unsigned("mem_window_offset", 64)) : 0};
    if (windows.control_stride < kControlBytes || windows.memory_shift < 32)
      throw InputError("ctrl_stride or mem_window_shift is too small: the meshes' windows overlap");
    return windows;
  });
}

std::optional<int> HostBus::controls(std::uint64_t address) const {
  const std::uint64_t mesh = (address - windows_.control_base) / windows_.control_stride;
  return mesh < kMostMeshes ? std::optional(static_cast<int>(mesh)) : std::nullopt;
}

HostBus::Target HostBus::decode(std::uint64_t address, std::size_t size) {
  if (windows_.yields_to_default && address - Windows().control_base < kMostMeshes * kControlBytes)
    windows_ = {};
  const Machine& machine = card_.context().machine();
  const auto refuse = [&](std::string_view why) {
    return InputError(fmt::format("{} bytes at {:#x} {}", size, address, why));
  };
  const std::uint64_t past_base = address - windows_.control_base;
  const std::uint64_t offset = past_base % windows_.control_stride;
  if (past_base / windows_.control_stride < kMostMeshes && offset < kControlBytes) {
    if (offset % kRegisterBytes != 0 || size % kRegisterBytes != 0 || size > kControlBytes - offset)
      throw refuse("are not whole registers of one control window");
    return {true, static_cast<int>(past_base / windows_.control_stride), offset};
  }

  // With the units' own layout, bit 39 is above the mesh's number.
  const bool is_flat = windows_.memory_shift == kMeshShift && windows_.memory_offset == 0;
  const std::uint64_t local =
      is_flat ? address & ~kMeshBits : address & ((1ULL << windows_.memory_shift) - 1) & ~kMeshBits;
  const std::uint64_t mesh = is_flat ? (address & kMeshBits) >> kMeshShift
                                     : (address >> windows_.memory_shift) - windows_.memory_offset;
  if (mesh >= static_cast<std::uint64_t>(machine.meshes) || local >= kAddressSpace)
    throw refuse("are in no window of this card");
  const std::optional<int> aperture = aperture_of(local);
  if (aperture && *aperture != kUploadA && *aperture != kUploadB &&
      (*aperture != 0 || !machine.agent_l2)) {
    throw refuse(fmt::format("are in aperture {}, which this card lacks", *aperture));
  }
  const std::uint64_t start = aperture ? local % (1ULL << 32) : local;
  const std::uint64_t end = static_cast<std::uint64_t>(machine.dram_gib) << 30;
  if (start >= end || size > end - start)
    throw refuse(fmt::format("are outside the mesh's {} GiB of memory", machine.dram_gib));
  return {false, static_cast<int>(mesh), mesh << kMeshShift | local};
}

std::uint64_t HostBus::read64(std::uint64_t address) {
  std::uint64_t value = 0;
  read_block(address, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

void HostBus::write64(std::uint64_t address, std::uint64_t value) {
  write_block(address, std::as_bytes(std::span(&value, 1)));
}

void HostBus::read_block(std::uint64_t address, std::span<std::byte> out) {
  const Target target = decode(address, out.size());
  if (!target.is_control) {
    if (aperture_of(target.address).value_or(0) != 0)
      throw InputError(
          fmt::format("{:#x} is in an upload aperture, which cannot be read", address));
    return card_.read_memory(target.address, out);
  }
  const bool is_absent = target.mesh >= card_.context().machine().meshes;
  for (std::size_t done = 0; done < out.size(); done += kRegisterBytes) {
    const std::uint64_t value =
        is_absent ? 0 : card_.read_register(target.address + done, target.mesh);
    std::memcpy(&out[done], &value, kRegisterBytes);
  }
}

void HostBus::write_block(std::uint64_t address, std::span<const std::byte> bytes) {
  const Target target = decode(address, bytes.size());
  if (!target.is_control) {
    if (aperture_of(target.address).value_or(0) != 0) return upload_quantised(target, bytes);
    return card_.write_memory(target.address, bytes);
  }
  for (std::size_t done = 0; done < bytes.size(); done += kRegisterBytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, &bytes[done], kRegisterBytes);
    card_.write_register(target.address + done, value, target.mesh);
  }
}

void HostBus::upload_quantised(const Target& target, std::span<const std::byte> fp16) {
  if (fp16.size() % kFp16EntryBytes != 0 || target.address % kWordBytes != 0) {
    throw InputError(fmt::format(
        "a quantising upload of {} bytes at {:#x} would hang the card: it must be whole entries of "
        "{} bytes, at a word's address",
        fp16.size(), target.address, kFp16EntryBytes));
  }
  std::vector<Entry> entries(fp16.size() / kFp16EntryBytes);
  card_.context().quantise({}, {}, fp16, entries);
  const Side side = aperture_of(target.address) == kUploadB ? Side::kB : Side::kA;
  std::vector<std::array<Word, kEntryWords>> words(entries.size());
  std::ranges::transform(entries, words.begin(),
                         [&](const Entry& entry) { return pack_entry(entry, side); });
  card_.write_memory(target.address & (kMeshBits | UINT32_MAX), std::as_bytes(std::span(words)));
}

}  // namespace ktsim
