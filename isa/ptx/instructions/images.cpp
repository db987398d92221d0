// Fetches from textures, and loads from and stores to surfaces, of one or two dimensions.
#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "isa/ptx/instructions/float_rules.h"
#include "isa/ptx/instructions/warp.h"

namespace ktsim::ptx {
namespace {

using numerics::kBinary16;
using numerics::kBinary32;
using Texel = std::array<double, 4>;

constexpr int kUnsignedByte = 8;
constexpr int kSignedByte = 9;

/// `[handle, {x, y}]`. One dimension is the first row.
struct ImageOperand {
  Row handle{};
  Row x{};
  Row y{};
};

ImageOperand image_operand(Decoder& decoder, std::size_t index, Type coordinate) {
  const int dimensions = 1 + decoder.require_one_of({"1d", "2d"});
  const syntax::Term& brackets = decoder.term(index);
  if (brackets.kind != syntax::Term::Kind::kAddress || brackets.items.size() != 2)
    decoder.fail("an operand of the form [handle, {x, y}] is missing");
  std::vector<Row> point = decoder.sources(brackets.items[1], coordinate, dimensions);
  point.resize(2, decoder.constant(0));
  return {decoder.source(brackets.items[0], kB64), point[0], point[1]};
}

const Image& image_of(Warp& warp, int lane, Row handle, bool is_texture) {
  const auto& images = is_texture ? warp.launch().textures : warp.launch().surfaces;
  const auto found = images.find(warp[handle][lane]);
  if (found == images.end()) {
    warp.fail(Finding::Kind::kBadAccess, lane,
              fmt::format("the {} handle {:#x} has no image", is_texture ? "texture" : "surface",
                          warp[handle][lane]));
  }
  return found->second;
}

int channel_bytes(const Image& image) { return image.bits / 8; }
int texel_bytes(const Image& image) { return image.channels * channel_bytes(image); }

std::uint64_t address_of(const Image& image, std::uint64_t x, std::uint64_t y) {
  return image.address + (y * image.width + x) * texel_bytes(image);
}

double number_of(numerics::FloatFormat format, std::uint64_t bits) {
  return numerics::to_double(numerics::decode(format, bits));
}

Texel texel_at(Warp& warp, int lane, const Image& image, double x, double y) {
  const auto clamped = [](double index, int size) {
    return static_cast<std::uint64_t>(std::clamp<double>(index, 0, size - 1));
  };
  const std::byte* bytes =
      warp.reach_global(lane, address_of(image, clamped(x, image.width), clamped(y, image.height)),
                        texel_bytes(image), false);
  Texel texel{0, 0, 0, 1};
  for (int channel = 0; channel < image.channels; ++channel) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes, channel_bytes(image));
    bytes += channel_bytes(image);
    texel[channel] = image.bits == kUnsignedByte ? static_cast<double>(bits) / 255
                     : image.bits == kSignedByte
                         ? std::max(static_cast<std::int8_t>(bits) / 127.0, -1.0)
                         : number_of(image.bits == 16 ? kBinary16 : kBinary32, bits);
  }
  return texel;
}

Texel sample(Warp& warp, int lane, const Image& image, std::uint64_t u, std::uint64_t v) {
  const auto position = [&](std::uint64_t bits, int size) {
    const double value = kBinary32.is_nan(bits) ? 0 : number_of(kBinary32, bits);
    return std::clamp<double>(value, -FLT_MAX, FLT_MAX) * (image.is_normalised ? size : 1) -
           (image.is_linear ? 0.5 : 0);
  };
  const double x = position(u, image.width);
  const double y = position(v, image.height);
  const auto corner = [&](int right, int down) {
    return texel_at(warp, lane, image, std::floor(x) + right, std::floor(y) + down);
  };
  if (!image.is_linear) return corner(0, 0);
  const auto blend = [&](Texel first, const Texel& second, double at) {
    double weight = at - std::floor(at);
    if (const std::optional<int> bits = warp.options().fraction_bits)
      weight = std::ldexp(std::floor(std::ldexp(weight, *bits)), -*bits);
    for (std::size_t channel = 0; channel < first.size(); ++channel)
      first[channel] = first[channel] * (1 - weight) + second[channel] * weight;
    return first;
  };
  return blend(blend(corner(0, 0), corner(1, 0), x), blend(corner(0, 1), corner(1, 1), x), y);
}

/// What `suld` and `sust` have in common.
struct SurfaceAccess {
  enum class Outside : std::uint8_t { kTrap, kClamp, kZero };

  SurfaceAccess(Decoder& decoder, std::size_t operand, bool formatted)
      : is_formatted(formatted),
        at(image_operand(decoder, operand, kB32)),
        count(decoder.vector_size()),
        element_bytes(formatted ? 4 << decoder.require_one_of({"b32"})
                                : 1 << decoder.require_one_of({"b8", "b16", "b32"})),
        outside(static_cast<Outside>(decoder.require_one_of({"trap", "clamp", "zero"}))) {
    if (count > 4) decoder.fail("a texel has at most four channels");
    decoder.take_one_of({"ca", "cg", "cs", "cv", "wb", "wt"});
  }

  /// Of the first byte, or none if the access is dropped.
  std::optional<std::uint64_t> address(Warp& warp, int lane, const Image& image) const {
    const auto fail = [&](const std::string& cause) {
      warp.fail(Finding::Kind::kBadAccess, lane, cause);
    };
    int x = static_cast<std::int32_t>(warp[at.x][lane]);
    const int y = static_cast<std::int32_t>(warp[at.y][lane]);
    if (!is_formatted && element_bytes != channel_bytes(image)) {
      fail(fmt::format("its elements have {} bytes, and the surface's channels have {}",
                       element_bytes, channel_bytes(image)));
    }
    if (!is_formatted && x % texel_bytes(image) != 0)
      fail(fmt::format("byte {} does not start a texel of {} bytes", x, texel_bytes(image)));
    if (!is_formatted) x /= texel_bytes(image);
    const int last_x = image.width - 1 - (is_formatted ? 0 : (count - 1) / image.channels);
    if (x < 0 || x > last_x || y < 0 || y >= image.height) {
      if (outside == Outside::kZero) return std::nullopt;
      if (outside == Outside::kTrap || last_x < 0) {
        fail(fmt::format("it reaches outside a surface of {} by {} from texel ({},{})", image.width,
                         image.height, x, y));
      }
    }
    return address_of(image, std::clamp(x, 0, last_x), std::clamp(y, 0, image.height - 1));
  }

  bool is_formatted;
  ImageOperand at;
  int count;
  int element_bytes;
  Outside outside;
};

/// An f32 as a channel of the image.
std::uint64_t formatted(const Image& image, std::uint64_t bits) {
  if (image.bits == 16) {
    return numerics::round_to(kBinary16, numerics::decode(kBinary32, bits),
                              numerics::Rounding::kTowardZero);
  }
  if (image.bits == 32) return bits;
  if (kBinary32.is_nan(bits)) return 0;
  const double value = std::clamp(number_of(kBinary32, bits), -1.0, 1.0);
  return std::lrint(image.bits == kSignedByte ? 127 * value : 255 * std::max(value, 0.0));
}

}  // namespace

Action fetch_texture(Decoder& decoder) {
  // An image has one level, to which any other is clamped.
  const bool has_level = decoder.take_one_of({"base", "level"}) == 1;
  decoder.require_one_of({"v4"});
  const numerics::FloatFormat format = format_of(type_among(decoder, "f16 f32"));
  const Type coordinate = type_among(decoder, "f32 s32");
  const bool names_texel = !coordinate.is_float();
  const std::vector<Row> targets = decoder.targets(0, 4);
  const std::optional<Row> is_resident = decoder.second_target(0);
  const ImageOperand at = image_operand(decoder, 1, coordinate);
  if (has_level) decoder.source(2, coordinate);
  return [=](Warp& warp) {
    for_each_lane(warp.active(), [&](int lane) {
      const Image& image = image_of(warp, lane, at.handle, true);
      const std::uint64_t x = warp[at.x][lane];
      const std::uint64_t y = warp[at.y][lane];
      const Texel texel = names_texel ? texel_at(warp, lane, image, static_cast<std::int32_t>(x),
                                                 static_cast<std::int32_t>(y))
                                      : sample(warp, lane, image, x, y);
      for (std::size_t channel = 0; channel < texel.size(); ++channel)
        warp[targets[channel]][lane] =
            numerics::round_to(format, numerics::to_real(texel[channel]));
      if (is_resident) warp[*is_resident][lane] = 1;
    });
  };
}

Action load_surface(Decoder& decoder) {
  decoder.require_one_of({"b"});
  const SurfaceAccess access(decoder, 1, false);
  const std::vector<Row> targets = decoder.targets(0, access.count);
  return [=](Warp& warp) {
    const int bytes = access.element_bytes;
    for_each_lane(warp.active(), [&](int lane) {
      auto address = access.address(warp, lane, image_of(warp, lane, access.at.handle, false));
      for (const Row target : targets) {
        std::uint64_t& value = warp[target][lane] = 0;
        if (warp.tracks_provenance())
          warp.note_load(target, lane, Space::kGlobal, address.value_or(0), address ? bytes : 0);
        if (!address) continue;
        std::memcpy(&value, warp.reach_global(lane, *address, bytes, false), bytes);
        *address += bytes;
      }
    });
  };
}

Action store_surface(Decoder& decoder) {
  const SurfaceAccess access(decoder, 0, decoder.require_one_of({"b", "p"}) == 1);
  const std::vector<Row> sources =
      decoder.sources(1, {Type::Kind::kBits, 8 * access.element_bytes}, access.count);
  return [=](Warp& warp) {
    for_each_lane(warp.active(), [&](int lane) {
      const Image& image = image_of(warp, lane, access.at.handle, false);
      std::optional<std::uint64_t> address = access.address(warp, lane, image);
      const int bytes = channel_bytes(image);
      const int count = access.is_formatted ? std::min(access.count, image.channels) : access.count;
      for (int index = 0; address && index < count; ++index, *address += bytes) {
        std::uint64_t value = warp[sources[index]][lane];
        if (access.is_formatted) value = formatted(image, value);
        std::memcpy(warp.reach_global(lane, *address, bytes, true), &value, bytes);
      }
    });
  };
}

}  // namespace ktsim::ptx
