// The types and address spaces of PTX, and a warp's view of a register.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ktsim::ptx {

inline constexpr int kWarpSize = 32;

/// A bit for each lane.
using LaneSet = std::uint32_t;
inline constexpr LaneSet kWholeWarp = ~LaneSet{0};

/// One register in each lane. Bits above the register's width mean nothing, so a reader cuts a
/// value to its instruction's type. A predicate is bit 0.
using Lanes = std::array<std::uint64_t, kWarpSize>;

/// Where an operand's `Lanes` are. Constants and special registers have rows too.
enum class Row : std::uint32_t {};

template <class Visit>
[[gnu::always_inline]] inline void for_each_lane(LaneSet lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

/// For the few hottest loops: a whole warp gets a second, counted copy, which can be unrolled.
template <class Visit>
[[gnu::always_inline]] inline void for_each_hot_lane(LaneSet lanes, Visit visit) {
  if (lanes != kWholeWarp) return for_each_lane(lanes, visit);
#pragma GCC unroll 8
  for (int lane = 0; lane < kWarpSize; ++lane) visit(lane);
}

struct Type {
  enum class Kind : std::uint8_t {
    kBits,
    kUnsigned,
    kSigned,
    kPredicate,
    kFloat,  ///< f16, f32 and f64. All kinds from here on are floating.
    kBfloat,
    kTf32,
    kE4m3,
    kE5m2,
  };

  Kind kind{};
  int bits = 32;  ///< Of one element.
  int count = 1;  ///< 2 in `f16x2` and its kin.

  [[nodiscard]] constexpr int width() const { return bits * count; }
  [[nodiscard]] constexpr int bytes() const { return (width() + 7) / 8; }
  [[nodiscard]] constexpr bool is_signed() const { return kind == Kind::kSigned; }
  [[nodiscard]] constexpr bool is_float() const { return kind >= Kind::kFloat; }
  [[nodiscard]] constexpr std::uint64_t mask() const {
    return width() >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << width()) - 1;
  }
  /// Cuts a value to the type, and extends it to 64 bits as its sign asks.
  [[nodiscard]] constexpr std::uint64_t extend(std::uint64_t value) const {
    const std::uint64_t sign = is_signed() ? mask() / 2 + 1 : 0;
    return ((value & mask()) ^ sign) - sign;
  }
  friend constexpr bool operator==(Type, Type) = default;
};

inline constexpr Type kPred{Type::Kind::kPredicate, 1};
inline constexpr Type kB32{Type::Kind::kBits, 32};
inline constexpr Type kB64{Type::Kind::kBits, 64};
inline constexpr Type kF16{Type::Kind::kFloat, 16};
inline constexpr Type kF32{Type::Kind::kFloat, 32};
inline constexpr Type kF64{Type::Kind::kFloat, 64};

/// From a name without its dot, as in `f16x2`.
std::optional<Type> type_named(std::string_view name);
std::string to_string(Type type);

enum class Space : std::uint8_t { kGeneric, kGlobal, kShared, kLocal, kConstant, kParameter };
std::optional<Space> space_named(std::string_view name);
std::string_view to_string(Space space);

/// The top byte of a generic address says what it points into. A capture's allocations lie below.
enum class Window : std::uint8_t { kGlobal, kModule, kArguments, kShared, kLocal, kFunctions };
constexpr std::uint64_t base_of(Window window) { return static_cast<std::uint64_t>(window) << 56; }
constexpr Window window_of(std::uint64_t address) { return static_cast<Window>(address >> 56); }

/// Above a module's variables lie the counter behind `grid.sync()`, and what `malloc` gives.
inline constexpr std::uint64_t kGridWorkspace = base_of(Window::kModule) + (std::uint64_t{1} << 47);
inline constexpr std::uint64_t kHeap = base_of(Window::kModule) + (std::uint64_t{1} << 48);

struct Dim3 {
  std::uint32_t x = 0;
  std::uint32_t y = 0;
  std::uint32_t z = 0;

  [[nodiscard]] constexpr std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
  /// The point with this number in a box of this size. x is the fastest.
  [[nodiscard]] constexpr Dim3 point(std::uint64_t number) const {
    return {static_cast<std::uint32_t>(number % x), static_cast<std::uint32_t>(number / x % y),
            static_cast<std::uint32_t>(number / x / y)};
  }
  friend constexpr auto operator<=>(Dim3, Dim3) = default;
};

/// Where a `.loc` says that a statement comes from. A file is the number of a `.file`.
struct SourcePlace {
  struct Line {
    std::uint32_t file = 0;
    std::uint32_t number = 0;  ///< Zero if it is not known.

    friend constexpr bool operator==(Line, Line) = default;
  };

  Line own;
  Line outermost;  ///< The call that it was inlined into, through any number of others.
};

/// As in `(1,0,2)`.
std::string to_string(Dim3 point);

}  // namespace ktsim::ptx
