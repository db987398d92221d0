// Parses a capture's manifest, and holds it against the files beside it.
#include "testbench/ptx/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "testbench/input/text.h"
#include "testbench/io/input_file.h"

namespace ktsim::ptx {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxTextBytes = 256 << 20;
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

  [[nodiscard]] Dim3 size(std::size_t first, const std::string& letter) const {
    return {field<std::uint32_t>(first, letter + "X", 1),
            field<std::uint32_t>(first + 1, letter + "Y", 1),
            field<std::uint32_t>(first + 2, letter + "Z", 1)};
  }
};

/// Those that are not blank.
std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  int number = 1;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of(" \t\r\n\v\f", at), text.size());
    if (end == at) {
      if (text[at++] == '\n') ++number;
      continue;
    }
    if (lines.empty() || lines.back().number != number) lines.push_back({number, {}});
    lines.back().words.push_back(text.substr(at, end - at));
    at = end;
  }
  return lines;
}

class Reader {
 public:
  explicit Reader(fs::path directory) : directory_(std::move(directory)) {}

  Capture read() && {
    const TextView text = view_text(input("manifest.txt"), kMaxTextBytes);
    lines_ = lines_of(text.text);
    // The order of lines is free, and images refer to arguments and allocations.
    each("launch", &Reader::read_launch);
    if (launch_.grid.x == 0)
      throw InputError(capture_.files.front().string() + ": there is no `launch` line");
    launch_.arguments = read_bytes(input("args.bin"));
    each("args", &Reader::check_arguments);
    each("kernel", &Reader::read_entry);
    each("alloc", &Reader::read_allocation);
    each("texture", &Reader::read_texture);
    each("surface", &Reader::read_surface);
    std::ranges::sort(launch_.allocations, {}, &Allocation::index);
    return std::move(capture_);
  }

 private:
  fs::path input(const std::string& name) { return capture_.files.emplace_back(directory_ / name); }

  void each(std::string_view keyword, void (Reader::*read_line)(const Line&)) {
    for (const Line& line : lines_) {
      if (!same_name(line.words.front(), keyword)) continue;
      within(fmt::format("{}:{}", capture_.files.front().string(), line.number),
             [&] { (this->*read_line)(line); });
    }
  }

  /// The first such line holds, as it does for d4r's tools.
  void read_launch(const Line& line) {
    if (launch_.grid.x != 0) return;
    line.expect(line.words.size() >= 7, "launch GX GY GZ BX BY BZ [SHARED]");
    launch_.grid = line.size(1, "G");
    launch_.block = line.size(4, "B");
    if (line.words.size() > 7)
      launch_.dynamic_shared_bytes = line.field<std::uint64_t>(7, "SHARED", 0, kMaxSharedBytes);
  }

  void check_arguments(const Line& line) {
    line.expect(line.words.size() >= 2, "args BYTES");
    check_size("args.bin", launch_.arguments.size(), line.field<std::uint64_t>(1, "BYTES"));
  }

  void read_entry(const Line& line) {
    line.expect(line.words.size() >= 2, "kernel NAME");
    capture_.entry = line.words[1];
  }

  void read_allocation(const Line& line) {
    line.expect(line.words.size() >= 4, "alloc IDX BASE SIZE");
    const int index = line.field<int>(1, "IDX");
    const auto size = line.field<std::uint64_t>(3, "SIZE", 0, kMaxFileBytes);
    const std::string_view hex = line.words[2];
    const auto base =
        to_number<std::uint64_t>(hex.substr(same_name(hex.substr(0, 2), "0x") ? 2 : 0), 16);
    if (!base || *base >= base_of(Window::kModule) - size) {
      throw InputError(fmt::format(
          "BASE is {}, and must be a hex address whose allocation ends below 2^56", excerpt(hex)));
    }
    for (const Allocation& other : launch_.allocations) {
      if (other.index == index) throw InputError(fmt::format("allocation {} comes twice", index));
      if (std::max(*base, other.base) < std::min(*base + size, other.base + other.bytes.size()))
        throw InputError(fmt::format("allocation {} overlaps allocation {}", index, other.index));
    }
    launch_.allocations.push_back({index, *base, read_bytes(input(allocation_file(index)))});
    check_size(allocation_file(index), launch_.allocations.back().bytes.size(), size);
  }

  void read_texture(const Line& line) {
    if (line.words.size() == 2) return;
    line.expect(line.words.size() >= 8, "texture OFFSET [IDX W H CHANNELS BITS linear|nearest]");
    Image texture = image(line);
    texture.is_linear = same_name(line.words[7], "linear");
    if (!texture.is_linear && !same_name(line.words[7], "nearest"))
      throw InputError("the filter is " + excerpt(line.words[7]) + ", not linear or nearest");
    launch_.textures[handle(line)] = texture;
  }

  void read_surface(const Line& line) {
    if (line.words.size() == 2) return;
    line.expect(line.words.size() >= 7, "surface OFFSET [IDX W H CHANNELS BITS]");
    const Image surface = image(line);
    launch_.surfaces[handle(line)] = surface;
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
    const auto texels = std::ranges::find(launch_.allocations, index, &Allocation::index);
    if (texels == launch_.allocations.end())
      throw InputError(fmt::format("there is no allocation {}", index));
    const Image image{texels->base, line.field(3, "W", 1, kMaxImageSide),
                      line.field(4, "H", 1, kMaxImageSide), line.field(5, "CHANNELS", 1, 4),
                      line.field<int>(6, "BITS")};
    if (image.bits != 8 && image.bits != 9 && image.bits != 16 && image.bits != 32)
      throw InputError(fmt::format("BITS is {}, and must be 8, 9, 16 or 32", image.bits));
    const std::int64_t bytes =
        std::int64_t{image.width} * image.height * image.channels * (image.bits / 8);
    if (bytes > std::ssize(texels->bytes)) {
      throw InputError(fmt::format("the image takes {} bytes, and allocation {} has {}", bytes,
                                   index, texels->bytes.size()));
    }
    return image;
  }

  static void check_size(const std::string& file, std::uint64_t size, std::uint64_t stated) {
    if (size != stated)
      throw InputError(fmt::format("{} has {} bytes, not {}", file, size, stated));
  }

  fs::path directory_;
  std::vector<Line> lines_;
  Capture capture_;
  Launch& launch_ = capture_.launch;
};

}  // namespace

Capture load_capture(const fs::path& directory) { return Reader(directory).read(); }

Kernel load_kernel_file(const fs::path& path, std::string_view entry) {
  return load_kernel(view_text(path, kMaxTextBytes).text, path.string(), entry);
}

std::string allocation_file(int index) { return fmt::format("alloc-{}.bin", index); }

}  // namespace ktsim::ptx
