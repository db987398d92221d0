// The names of types and spaces.
#include "isa/ptx/types.h"

#include <fmt/format.h>

#include <algorithm>

namespace ktsim::ptx {
namespace {

constexpr std::array<std::string_view, 6> kSpaces{"generic", "global", "shared",
                                                  "local",   "const",  "param"};

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  using enum Type::Kind;
  static constexpr auto kTypes =
      std::to_array<std::pair<std::string_view, Type>>({{"pred", kPred},
                                                        {"b1", {kBits, 1}},
                                                        {"b8", {kBits, 8}},
                                                        {"b16", {kBits, 16}},
                                                        {"b32", kB32},
                                                        {"b64", kB64},
                                                        {"u4", {kUnsigned, 4}},
                                                        {"u8", {kUnsigned, 8}},
                                                        {"u16", {kUnsigned, 16}},
                                                        {"u32", {kUnsigned, 32}},
                                                        {"u64", {kUnsigned, 64}},
                                                        {"s4", {kSigned, 4}},
                                                        {"s8", {kSigned, 8}},
                                                        {"s16", {kSigned, 16}},
                                                        {"s32", {kSigned, 32}},
                                                        {"s64", {kSigned, 64}},
                                                        {"f16", kF16},
                                                        {"f32", kF32},
                                                        {"f64", kF64},
                                                        {"bf16", {kBfloat, 16}},
                                                        {"tf32", {kTf32, 32}},
                                                        {"e4m3", {kE4m3, 8}},
                                                        {"e5m2", {kE5m2, 8}}});
  const bool is_pair = name.ends_with("x2");
  if (is_pair) name.remove_suffix(2);
  const auto* found = std::ranges::find(kTypes, name, [](const auto& each) { return each.first; });
  if (found == kTypes.end()) return std::nullopt;
  Type type = found->second;
  if (!is_pair) return type;
  type.count = 2;
  return type.bits == 16 || (type.is_float() && type.bits == 8) ? std::optional(type)
                                                                : std::nullopt;
}

std::optional<Space> space_named(std::string_view name) {
  if (name == "shared::cta") return Space::kShared;
  if (name == "param::entry" || name == "param::func") return Space::kParameter;
  const auto* found = std::find(kSpaces.begin() + 1, kSpaces.end(), name);
  return found == kSpaces.end() ? std::nullopt
                                : std::optional(static_cast<Space>(found - kSpaces.begin()));
}

std::string_view to_string(Space space) { return kSpaces[static_cast<std::size_t>(space)]; }

std::string to_string(Dim3 point) { return fmt::format("({},{},{})", point.x, point.y, point.z); }

}  // namespace ktsim::ptx
