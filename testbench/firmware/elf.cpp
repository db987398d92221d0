// Checks an ELF file's header, and takes its segments and the symbols of its code.
#include "testbench/firmware/elf.h"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "testbench/io/input_file.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

using Bytes = std::span<const std::byte>;
using rv32::Image;
using U32 = std::uint32_t;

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

Elf32_Ehdr header_of(Bytes file) {
  require(file.size() >= SELFMAG && std::memcmp(file.data(), ELFMAG, SELFMAG) == 0,
          "this is no ELF file");
  const Elf32_Ehdr header =
      records<Elf32_Ehdr>(file, 0, 1, sizeof(Elf32_Ehdr), "its header").front();
  const auto require_target = [](bool holds, std::string_view cause) {
    require(holds, fmt::format("{}: build it with -march=rv32im -mabi=ilp32", cause));
  };
  require_target(header.e_ident[EI_CLASS] == ELFCLASS32 && header.e_ident[EI_DATA] == ELFDATA2LSB,
                 "it is not 32-bit and little-endian");
  require_target(header.e_machine == EM_RISCV, "it is not for RISC-V");
  require_target((header.e_flags & EF_RISCV_RVC) == 0, "it may hold compressed instructions");
  require_target((header.e_flags & EF_RISCV_FLOAT_ABI) == 0, "it needs floating-point registers");
  require(header.e_type == ET_EXEC, "it is no executable: link it, at fixed addresses");
  return header;
}

/// Without a script, the linker puts the file's headers in the first segment, before its code. This
/// cuts them off if they lie below the RAM.
Elf32_Phdr without_headers(Bytes file, const Elf32_Ehdr& header, Elf32_Phdr segment) {
  const U32 below = rv32::kRamBase - segment.p_paddr;
  const std::uint64_t headers = header.e_phoff + std::uint64_t{header.e_phnum} * sizeof segment;
  if (segment.p_offset != 0 || segment.p_paddr >= rv32::kRamBase || below < headers ||
      below > std::min(segment.p_filesz, segment.p_memsz) ||
      std::ranges::any_of(part(file, headers, below - headers, "the segment"),
                          [](std::byte byte) { return byte != std::byte{}; })) {
    return segment;
  }
  segment.p_offset = below;
  segment.p_paddr += below;
  segment.p_filesz -= below;
  segment.p_memsz -= below;
  return segment;
}

void read_segments(Bytes file, const Elf32_Ehdr& header, Image& image) {
  const auto segments = records<Elf32_Phdr>(file, header.e_phoff, header.e_phnum,
                                            header.e_phentsize, "its table of segments");
  std::uint64_t total = 0;
  bool has_entry = false;
  for (std::size_t index = 0; index < segments.size(); ++index) {
    if (segments[index].p_type != PT_LOAD || segments[index].p_memsz == 0) continue;
    within("segment", index, [&] {
      const Elf32_Phdr segment = without_headers(file, header, segments[index]);
      const std::uint64_t end = std::uint64_t{segment.p_paddr} + segment.p_memsz;
      require(segment.p_filesz <= segment.p_memsz, "it is larger in the file than in memory");
      require(segment.p_paddr >= rv32::kRamBase && end <= rv32::kRamBase + rv32::kRamBytes,
              fmt::format("{:#x} to {:#x} is outside the RAM, which has {} MiB at {:#x}",
                          segment.p_paddr, end - 1, rv32::kRamBytes >> 20, rv32::kRamBase));
      total += segment.p_memsz;
      require(total <= rv32::kRamBytes, "the segments overlap, and are more than the RAM holds");
      if (segment.p_filesz == 0) return;
      const Bytes bytes = part(file, segment.p_offset, segment.p_filesz, "the segment");
      image.segments.push_back({segment.p_paddr, {bytes.begin(), bytes.end()}});
      has_entry = has_entry || header.e_entry - segment.p_paddr < segment.p_filesz;
    });
  }
  require(has_entry && header.e_entry % 4 == 0,
          fmt::format("its entry, {:#x}, is no aligned word of a segment", header.e_entry));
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

void read_symbols(Bytes file, const Elf32_Ehdr& header, Image& image) {
  const auto sections = records<Elf32_Shdr>(file, header.e_shoff, header.e_shnum,
                                            header.e_shentsize, "its table of sections");
  const auto table = std::ranges::find(sections, U32{SHT_SYMTAB}, &Elf32_Shdr::sh_type);
  if (table == sections.end()) return;
  require(table->sh_link < sections.size(), "its table of symbols has no table of names");
  const Elf32_Shdr& strings = sections[table->sh_link];
  const Bytes names = part(file, strings.sh_offset, strings.sh_size, "its table of names");
  require(table->sh_size / sizeof(Elf32_Sym) <= kMaxSymbols,
          fmt::format("it has more than {} symbols: strip it", kMaxSymbols));
  for (const Elf32_Sym& symbol :
       records<Elf32_Sym>(file, table->sh_offset, table->sh_size / sizeof(Elf32_Sym),
                          table->sh_entsize, "its table of symbols")) {
    const int type = ELF32_ST_TYPE(symbol.st_info);
    if ((type != STT_FUNC && type != STT_NOTYPE) || symbol.st_shndx >= sections.size() ||
        (sections[symbol.st_shndx].sh_flags & SHF_EXECINSTR) == 0) {
      continue;
    }
    std::string name = name_at(names, symbol.st_name);
    // The assembler's own markers start with these.
    if (!name.empty() && !name.starts_with('$') && !name.starts_with(".L"))
      image.symbols.push_back({symbol.st_value, symbol.st_size, std::move(name)});
  }
  std::ranges::sort(image.symbols, {}, [](const Image::Symbol& symbol) {
    return std::tie(symbol.address, symbol.size, symbol.name);
  });
}

}  // namespace

rv32::Image parse_elf(std::span<const std::byte> file) {
  const Elf32_Ehdr header = header_of(file);
  Image image;
  image.entry = header.e_entry;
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
