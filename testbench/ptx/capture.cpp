// Parses a capture's manifest, and holds it against the files beside it.
#include "testbench/ptx/capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "isa/base/lines.h"
#include "testbench/io/input_file.h"
#include "testbench/io/text.h"

namespace ktsim::ptx {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t kNewestVersion = 2;
constexpr std::uint64_t kMaxPtxBytes = 256 << 20;
constexpr std::uint64_t kMaxManifestBytes = 1 << 20;
constexpr std::uint64_t kMaxArgumentBytes = 64 << 10;
constexpr std::size_t kMaxAllocations = 512;
constexpr std::uint64_t kMaxMemoryBytes = std::uint64_t{16} << 30;
constexpr int kMaxImageSide = 1 << 20;

/// A keyword and its fields.
struct Line {
  int number = 0;
  std::vector<std::string_view> words;

  void expect(bool fits, std::string_view form) const {
    if (!fits) throw InputError(fmt::format("the form is `{}`", form));
  }

  template <class Number>
  [[nodiscard]] Number field(std::size_t index, std::string_view name, Number least = 0,
                             Number most = std::numeric_limits<Number>::max()) const {
    const auto value = to_number<Number>(words[index]);
    if (!value || *value < least || *value > most) {
      throw InputError(fmt::format("{} is {}, and must be a decimal number from {} to {}", name,
                                   excerpt(words[index]), least, most));
    }
    return *value;
  }

  [[nodiscard]] Dim3 size(std::size_t first, const std::string& letter, std::uint64_t most,
                          std::string_view unit) const {
    const Dim3 box{field<std::uint32_t>(first, letter + "X", 1),
                   field<std::uint32_t>(first + 1, letter + "Y", 1),
                   field<std::uint32_t>(first + 2, letter + "Z", 1)};
    if (std::uint64_t{box.x} * box.y > most / box.z)
      throw InputError(fmt::format("{} is past the limit of {} {}", to_string(box), most, unit));
    return box;
  }
};

/// Those that are not blank. A comment starts with a word.
std::vector<Line> lines_of(std::string_view text) {
  constexpr std::string_view kBlank = " \t\v\f";
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view whole = take_line(text);
    Line line{number, {}};
    for (auto at = whole.find_first_not_of(kBlank); at < whole.size() && whole[at] != '#';) {
      const std::size_t end = whole.find_first_of(kBlank, at);
      line.words.push_back(whole.substr(at, end - at));
      at = whole.find_first_not_of(kBlank, end);
    }
    if (!line.words.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

void check_version(const Line& line) {
  if (!same_name(line.words.front(), "replay_version")) return;
  line.expect(line.words.size() >= 2, "replay_version N");
  const auto version = line.field<std::uint32_t>(1, "N");
  if (version > kNewestVersion) {
    throw InputError(
        fmt::format("replay_version {} is newer than this ktsim, which reads version {}", version,
                    kNewestVersion));
  }
}

/// With the least and the most words of its line.
struct Keyword {
  std::string_view name;
  std::size_t least = 0;
  std::size_t most = 0;
};
constexpr auto kKeywords = std::to_array<Keyword>({{"replay_version", 2, 2},
                                                   {"kernel", 2, 2},
                                                   {"launch", 7, 8},
                                                   {"args", 2, 2},
                                                   {"alloc", 4, 4},
                                                   {"texture", 2, 9},
                                                   {"surface", 2, 7},
                                                   {"symbol", 3, 3}});

/// Unknown keywords are skipped, which must not hide a known one that is misspelt, or next to a
/// comma or a no-break space.
void check_keyword(const Line& line) {
  const std::string_view word = line.words.front();
  const auto first = std::ranges::find_if(word, [](unsigned char c) { return c < 0x80; });
  const std::string_view name(first, std::find_if(first, word.end(), [](unsigned char c) {
                                return c >= 0x80 || c == ',' || c == ';' || c == ':' || c == '=';
                              }));
  for (const auto& [keyword, least, most] : kKeywords) {
    if (name != word && same_name(name, keyword) && keyword != "args")
      throw InputError(excerpt(word) + " is no keyword: only spaces and tabs part the fields");
    if (is_one_slip_from(word, keyword) && line.words.size() >= least &&
        line.words.size() <= most) {
      throw InputError(
          fmt::format("{} is no keyword: write `{}`, or put a # before the line to have it skipped",
                      excerpt(word), keyword));
    }
  }
}

/// The word after a texture's filter. Any other is skipped.
bool is_normalised(std::string_view word) {
  const auto is = [&](std::string_view known) { return same_name(word, known); };
  if (is("unnormalised") || is("unnormalized")) return false;
  if (!is("normalised") && !is("normalized") &&
      (is_misspelt(word, "unnormalised") || is_misspelt(word, "unnormalized")))
    throw InputError(excerpt(word) + " is not `unnormalised`");
  return true;
}

/// Where an allocation lies. Its bytes are read only once the whole manifest is known to be good.
struct Extent {
  std::uint64_t base = 0;
  std::uint64_t size = 0;
};

class Reader {
 public:
  explicit Reader(const fs::path& path)
      : directory_(path.filename() == kManifestFile ? path.parent_path() : path) {}

  Capture read() && {
    const TextView text = view_text(input(kManifestFile), kMaxManifestBytes);
    lines_ = lines_of(text.text);
    for (const auto check : {check_version, check_keyword}) {
      for (const Line& line : lines_) within(place(line), [&] { check(line); });
    }
    // The order of lines is free, and images refer to arguments and allocations.
    each("launch", &Reader::read_launch);
    if (launch_.grid.x == 0)
      throw InputError(capture_.files.front().string() + ": there is no `launch` line");
    const FileView arguments = view_file(input(kArgumentFile), kMaxArgumentBytes);
    launch_.arguments.assign(arguments.bytes.begin(), arguments.bytes.end());
    each("args", &Reader::check_arguments);
    each("kernel", &Reader::read_entry);
    each("alloc", &Reader::read_extent);
    each("texture", &Reader::read_texture);
    each("surface", &Reader::read_surface);
    each("symbol", &Reader::read_symbol);
    for (const auto& [index, extent] : extents_)
      launch_.allocations.push_back(
          {index, extent.base, read_bytes(input(allocation_file(index)))});
    return std::move(capture_);
  }

 private:
  fs::path input(std::string_view name) { return capture_.files.emplace_back(directory_ / name); }

  [[nodiscard]] std::string place(const Line& line) const {
    return fmt::format("{}:{}", capture_.files.front().string(), line.number);
  }

  void each(std::string_view keyword, void (Reader::*read_line)(const Line&)) {
    for (const Line& line : lines_) {
      if (same_name(line.words.front(), keyword))
        within(place(line), [&] { (this->*read_line)(line); });
    }
  }

  /// The first such line holds, as it does for d4r's interpreter.
  void read_launch(const Line& line) {
    if (launch_.grid.x != 0) return;
    line.expect(line.words.size() >= 7, "launch GX GY GZ BX BY BZ [SHARED]");
    launch_.grid = line.size(1, "G", kMaxBlocks, "blocks");
    launch_.block = line.size(4, "B", kMaxBlockThreads, "threads");
    if (line.words.size() > 7)
      launch_.dynamic_shared_bytes = line.field<std::uint64_t>(7, "SHARED", 0, kMaxSharedBytes);
  }

  void check_arguments(const Line& line) {
    line.expect(line.words.size() >= 2, "args BYTES");
    check_size("args.bin", launch_.arguments.size(), line.field<std::uint64_t>(1, "BYTES"));
  }

  void read_entry(const Line& line) {
    line.expect(line.words.size() >= 2, "kernel NAME");
    if (!capture_.entry.empty() && capture_.entry != line.words[1])
      throw InputError("an earlier line names the kernel " + excerpt(capture_.entry));
    capture_.entry = line.words[1];
  }

  void read_extent(const Line& line) {
    line.expect(line.words.size() >= 4, "alloc IDX BASE SIZE");
    const int index = line.field<int>(1, "IDX");
    const auto size = line.field<std::uint64_t>(3, "SIZE", 0, kMaxFileBytes);
    const std::string_view hex = line.words[2];
    std::string_view digits = hex;
    take_hex_prefix(digits);
    const auto base = to_number<std::uint64_t>(digits, 16);
    if (!base || *base >= base_of(Window::kModule) - size) {
      throw InputError(fmt::format(
          "BASE is {}, and must be a hex address whose allocation ends below 2^56", excerpt(hex)));
    }
    if (extents_.contains(index)) throw InputError(fmt::format("allocation {} comes twice", index));
    std::uint64_t total = size;
    for (const auto& [other_index, other] : extents_) {
      total += other.size;
      if (std::max(*base, other.base) < std::min(*base + size, other.base + other.size))
        throw InputError(fmt::format("allocation {} overlaps allocation {}", index, other_index));
    }
    if (extents_.size() == kMaxAllocations || total > kMaxMemoryBytes) {
      throw InputError(fmt::format("a launch has at most {} allocations, of {} bytes together",
                                   kMaxAllocations, kMaxMemoryBytes));
    }
    const std::string file = allocation_file(index);
    std::error_code error;
    const std::uint64_t file_bytes = fs::file_size(directory_ / file, error);
    if (error) throw InputError(fmt::format("{}: cannot read: {}", file, error.message()));
    check_size(file, file_bytes, size);
    extents_[index] = {*base, size};
  }

  void read_symbol(const Line& line) {
    line.expect(line.words.size() >= 3, "symbol NAME FILE");
    const FileView file = view_file(input(line.words[2]), kMaxVariableBytes);
    if (!launch_.symbols
             .try_emplace(std::string(line.words[1]), file.bytes.begin(), file.bytes.end())
             .second)
      throw InputError("the symbol " + excerpt(line.words[1]) + " comes twice");
  }

  void read_texture(const Line& line) {
    if (line.words.size() == 2) return;
    line.expect(line.words.size() >= 8,
                "texture OFFSET [IDX W H CHANNELS BITS linear|nearest [unnormalised]]");
    Image texture = image(line);
    texture.is_linear = same_name(line.words[7], "linear");
    if (!texture.is_linear && !same_name(line.words[7], "nearest"))
      throw InputError("the filter is " + excerpt(line.words[7]) + ", not linear or nearest");
    texture.is_normalised = line.words.size() == 8 || is_normalised(line.words[8]);
    bind(line, texture, launch_.textures);
  }

  void read_surface(const Line& line) {
    if (line.words.size() == 2) return;
    line.expect(line.words.size() >= 7, "surface OFFSET [IDX W H CHANNELS BITS]");
    bind(line, image(line), launch_.surfaces);
  }

  /// A kernel may be given one handle twice.
  void bind(const Line& line, const Image& image, std::map<std::uint64_t, Image>& images) const {
    const auto& [key, bound] = *images.try_emplace(handle(line), image).first;
    if (bound != image)
      throw InputError(fmt::format("an earlier line gives the handle {:#x} another image", key));
  }

  [[nodiscard]] std::uint64_t handle(const Line& line) const {
    const std::uint64_t offset = line.field<std::uint32_t>(1, "OFFSET");
    std::uint64_t value = 0;
    if (offset + sizeof value > launch_.arguments.size()) {
      throw InputError(fmt::format("args.bin has {} bytes, so no handle lies at offset {}",
                                   launch_.arguments.size(), offset));
    }
    std::memcpy(&value, &launch_.arguments[offset], sizeof value);
    return value;
  }

  [[nodiscard]] Image image(const Line& line) const {
    const int index = line.field<int>(2, "IDX");
    const auto texels = extents_.find(index);
    if (texels == extents_.end()) throw InputError(fmt::format("there is no allocation {}", index));
    const auto [base, size] = texels->second;
    const Image image{base, line.field(3, "W", 1, kMaxImageSide),
                      line.field(4, "H", 1, kMaxImageSide), line.field(5, "CHANNELS", 1, 4),
                      line.field<int>(6, "BITS")};
    if (!image.has_known_bits())
      throw InputError(fmt::format("BITS is {}, and must be 8, 9, 16 or 32", image.bits));
    const std::uint64_t bytes =
        static_cast<std::uint64_t>(image.width) * image.height * image.channels * (image.bits / 8);
    if (bytes > size) {
      throw InputError(
          fmt::format("the image takes {} bytes, and allocation {} has {}", bytes, index, size));
    }
    return image;
  }

  static void check_size(const std::string& file, std::uint64_t size, std::uint64_t stated) {
    if (size != stated)
      throw InputError(fmt::format("{} has {} bytes, not {}", file, size, stated));
  }

  fs::path directory_;
  std::vector<Line> lines_;
  std::map<int, Extent> extents_;
  Capture capture_;
  Launch& launch_ = capture_.launch;
};

}  // namespace

Capture load_capture(const fs::path& path) { return Reader(path).read(); }

Kernel load_kernel_file(const fs::path& path, std::string_view entry) {
  return load_kernel(view_text(path, kMaxPtxBytes).text, path.string(), entry);
}

std::vector<Signature> list_entries(const fs::path& path) {
  return list_entries(view_text(path, kMaxPtxBytes).text, path.string());
}

std::string symbol_file(const std::string& name) { return fmt::format("symbol-{}.bin", name); }

std::string allocation_file(int index) { return fmt::format("alloc-{}.bin", index); }

}  // namespace ktsim::ptx
