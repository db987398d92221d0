// The names of types and spaces.
#include "isa/ptx/types.h"

#include <fmt/format.h>

#include <algorithm>

namespace ktsim::ptx {
namespace {

constexpr std::array<std::string_view, 6> kSpaces{"generic", "global", "shared",
                                                  "local",   "const",  "param"};
constexpr auto kTypes =
    std::to_array<std::pair<std::string_view, Type>>({{"pred", kPred},
                                                      {"b1", {Type::Kind::kBits, 1}},
                                                      {"b8", {Type::Kind::kBits, 8}},
                                                      {"b16", {Type::Kind::kBits, 16}},
                                                      {"b32", kB32},
                                                      {"b64", kB64},
                                                      {"u4", {Type::Kind::kUnsigned, 4}},
                                                      {"u8", {Type::Kind::kUnsigned, 8}},
                                                      {"u16", {Type::Kind::kUnsigned, 16}},
                                                      {"u32", {Type::Kind::kUnsigned, 32}},
                                                      {"u64", {Type::Kind::kUnsigned, 64}},
                                                      {"s4", {Type::Kind::kSigned, 4}},
                                                      {"s8", {Type::Kind::kSigned, 8}},
                                                      {"s16", {Type::Kind::kSigned, 16}},
                                                      {"s32", {Type::Kind::kSigned, 32}},
                                                      {"s64", {Type::Kind::kSigned, 64}},
                                                      {"f16", kF16},
                                                      {"f32", kF32},
                                                      {"f64", kF64},
                                                      {"bf16", {Type::Kind::kBfloat, 16}},
                                                      {"tf32", {Type::Kind::kTf32, 32}},
                                                      {"e4m3", {Type::Kind::kE4m3, 8}},
                                                      {"e5m2", {Type::Kind::kE5m2, 8}}});

}  // namespace

std::optional<Type> type_named(std::string_view name) {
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

std::string to_string(Type type) {
  const auto* found = std::ranges::find(kTypes, Type{type.kind, type.bits},
                                        [](const auto& each) { return each.second; });
  return fmt::format("{}{}", found != kTypes.end() ? found->first : "?",
                     type.count == 2 ? "x2" : "");
}

std::optional<Space> space_named(std::string_view name) {
  // Each block is a cluster of its own.
  if (name == "shared::cta" || name == "shared::cluster") return Space::kShared;
  if (name == "param::entry" || name == "param::func") return Space::kParameter;
  const auto* found = std::find(kSpaces.begin() + 1, kSpaces.end(), name);
  return found == kSpaces.end() ? std::nullopt
                                : std::optional(static_cast<Space>(found - kSpaces.begin()));
}

std::string_view to_string(Space space) { return kSpaces[static_cast<std::size_t>(space)]; }

std::string to_string(Dim3 point) { return fmt::format("({},{},{})", point.x, point.y, point.z); }

}  // namespace ktsim::ptx
