// Checks an ELF file's header, and takes its segments and the symbols of its code.
#include "testbench/firmware/elf.h"

#include <fmt/core.h>

#include <cstring>
#include <tuple>

#include "testbench/input/text.h"
#include "testbench/io/input_file.h"

namespace ktsim {
namespace {

using Bytes = std::span<const std::byte>;
using rv32::Image;
using U32 = std::uint32_t;

struct Header {
  std::uint8_t magic[4], width, order, rest[10];
  std::uint16_t type, machine;
  U32 version, entry, segments_at, sections_at, flags;
  std::uint16_t size, segment_size, segments, section_size, sections, names;
};
struct Segment {
  U32 type, offset, virtual_address, address, file_size, memory_size, flags, alignment;
};
struct Section {
  U32 name, type, flags, address, offset, size, link, info, alignment, entry_size;
};
struct Symbol {
  U32 name, address, size;
  std::uint8_t info, other;
  std::uint16_t section;
};

constexpr int kExecutable = 2, kRiscV = 243, kLoad = 1, kSymbolTable = 2, kLabel = 0, kFunction = 2;
constexpr U32 kCompressed = 1, kFloatAbi = 6, kHoldsCode = 4;
constexpr std::size_t kLongestName = 256;
constexpr std::size_t kMaxSymbols = 1 << 20;
/// Many times the RAM, for what debuggers need.
constexpr std::uint64_t kMaxElfBytes = 256 << 20;

void require(bool holds, std::string_view cause) {
  if (!holds) throw InputError(std::string(cause));
}

Bytes part(Bytes file, std::uint64_t offset, std::uint64_t size, std::string_view what) {
  if (offset + size <= file.size()) return file.subspan(offset, size);
  throw InputError(
      fmt::format("the file ends at byte {}, and {} at byte {}", file.size(), what, offset + size));
}

template <class Record>
std::vector<Record> records(Bytes file, U32 offset, std::uint64_t count, std::size_t size,
                            std::string_view what) {
  if (count == 0) return {};
  require(size == sizeof(Record),
          fmt::format("{} has entries of {} bytes, not {}", what, size, sizeof(Record)));
  const Bytes bytes = part(file, offset, count * size, what);
  std::vector<Record> all(count);
  std::memcpy(all.data(), bytes.data(), bytes.size());
  return all;
}

Header header_of(Bytes file) {
  require(file.size() >= 4 && std::memcmp(file.data(), "\177ELF", 4) == 0, "this is no ELF file");
  const Header header = records<Header>(file, 0, 1, sizeof(Header), "its header").front();
  const auto require_target = [](bool holds, std::string_view cause) {
    require(holds, fmt::format("{}: build it with -march=rv32im -mabi=ilp32", cause));
  };
  require_target(header.width == 1 && header.order == 1, "it is not 32-bit and little-endian");
  require_target(header.machine == kRiscV, "it is not for RISC-V");
  require_target((header.flags & kCompressed) == 0, "it may hold compressed instructions");
  require_target((header.flags & kFloatAbi) == 0, "it needs floating-point registers");
  require(header.type == kExecutable, "it is no executable: link it, at fixed addresses");
  return header;
}

void read_segments(Bytes file, const Header& header, Image& image) {
  const auto segments = records<Segment>(file, header.segments_at, header.segments,
                                         header.segment_size, "its table of segments");
  std::uint64_t total = 0;
  bool has_entry = false;
  for (std::size_t index = 0; index < segments.size(); ++index) {
    const Segment& segment = segments[index];
    if (segment.type != kLoad || segment.memory_size == 0) continue;
    within("segment", index, [&] {
      const std::uint64_t end = std::uint64_t{segment.address} + segment.memory_size;
      require(segment.file_size <= segment.memory_size, "it is larger in the file than in memory");
      require(segment.address >= rv32::kRamBase && end <= rv32::kRamBase + rv32::kRamBytes,
              fmt::format("{:#x} to {:#x} is outside the RAM, which has {} MiB at {:#x}",
                          segment.address, end - 1, rv32::kRamBytes >> 20, rv32::kRamBase));
      total += segment.memory_size;
      require(total <= rv32::kRamBytes, "the segments overlap, and are more than the RAM holds");
      if (segment.file_size == 0) return;
      const Bytes bytes = part(file, segment.offset, segment.file_size, "the segment");
      image.segments.push_back({segment.address, {bytes.begin(), bytes.end()}});
      has_entry = has_entry || header.entry - segment.address < segment.file_size;
    });
  }
  require(has_entry && header.entry % 4 == 0,
          fmt::format("its entry, {:#x}, is no aligned word of a segment", header.entry));
}

std::string name_at(Bytes names, U32 offset) {
  require(offset < names.size(), "a symbol's name lies outside the table of names");
  std::string name;
  for (const std::byte byte : names.subspan(offset)) {
    const auto character = static_cast<char>(byte);
    if (character == 0 || name.size() == kLongestName) break;
    // It goes into messages and traces, some of which split at spaces.
    name += character > ' ' && character <= '~' ? character : '?';
  }
  return name;
}

void read_symbols(Bytes file, const Header& header, Image& image) {
  const auto sections = records<Section>(file, header.sections_at, header.sections,
                                         header.section_size, "its table of sections");
  const auto table = std::ranges::find(sections, U32{kSymbolTable}, &Section::type);
  if (table == sections.end()) return;
  require(table->link < sections.size(), "its table of symbols has no table of names");
  const Section& strings = sections[table->link];
  const Bytes names = part(file, strings.offset, strings.size, "its table of names");
  require(table->size / sizeof(Symbol) <= kMaxSymbols,
          fmt::format("it has more than {} symbols: strip it", kMaxSymbols));
  for (const Symbol& symbol : records<Symbol>(file, table->offset, table->size / sizeof(Symbol),
                                              table->entry_size, "its table of symbols")) {
    const int type = symbol.info & 15;
    if ((type != kFunction && type != kLabel) || symbol.section >= sections.size() ||
        (sections[symbol.section].flags & kHoldsCode) == 0) {
      continue;
    }
    std::string name = name_at(names, symbol.name);
    // The assembler's own markers start with these.
    if (!name.empty() && !name.starts_with('$') && !name.starts_with(".L"))
      image.symbols.push_back({symbol.address, symbol.size, std::move(name)});
  }
  std::ranges::sort(image.symbols, {}, [](const Image::Symbol& symbol) {
    return std::tie(symbol.address, symbol.size, symbol.name);
  });
}

}  // namespace

rv32::Image parse_elf(std::span<const std::byte> file) {
  const Header header = header_of(file);
  Image image;
  image.entry = header.entry;
  read_segments(file, header, image);
  read_symbols(file, header, image);
  return image;
}

rv32::Image load_elf(const std::filesystem::path& path) {
  const FileView file = view_file(path, kMaxElfBytes);
  Image image = within(path.string(), [&] { return parse_elf(file.bytes); });
  image.source = path.string();
  return image;
}

}  // namespace ktsim
