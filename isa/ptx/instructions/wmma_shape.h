// How each shape of `wmma` is made of two `mma` tiles. The ISA leaves its fragments opaque.
#pragma once

#include <utility>

#include "isa/ptx/decoder.h"
#include "isa/ptx/fragments.h"

namespace ktsim::ptx {

enum class MatrixOperand : std::uint8_t { kA, kB, kSums };

/// Two 16 by 8 tiles lie side by side and share their A, or one above the other and share their B.
/// An m8n32 is the transpose of an m32n8, so there A and B change roles. `packed` is the number of
/// elements in a register.
struct WmmaShape {
  int m = 0;
  int n = 0;
  int k = 0;

  static WmmaShape take(Decoder& decoder) {
    constexpr std::array<WmmaShape, 4> kShapes{
        {{16, 16, 16}, {32, 8, 16}, {8, 32, 16}, {16, 16, 8}}};
    return kShapes[decoder.require_one_of({"m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8"})];
  }

  [[nodiscard]] bool is_transposed() const { return m == 8; }
  /// Whether a factor is the tiles' A.
  [[nodiscard]] bool is_left(MatrixOperand factor) const {
    return (factor == MatrixOperand::kA) != is_transposed();
  }
  [[nodiscard]] int tiles(MatrixOperand operand) const {
    return operand == MatrixOperand::kSums || is_left(operand) == (m != n) ? 2 : 1;
  }
  /// In one lane.
  [[nodiscard]] int elements_in_tile(MatrixOperand operand) const {
    return operand == MatrixOperand::kSums ? 4 : k / (is_left(operand) ? 2 : 4);
  }
  /// An f16 factor always has eight, and repeats itself to fill them.
  [[nodiscard]] int registers(MatrixOperand operand, Type type) const {
    if (operand != MatrixOperand::kSums && type == kF16) return 8;
    return tiles(operand) * elements_in_tile(operand) * type.bits / 32;
  }

  [[nodiscard]] Place place(MatrixOperand operand, int lane, int element, int packed) const {
    const int tile = element / elements_in_tile(operand) % tiles(operand);
    element %= elements_in_tile(operand);
    Place at = operand == MatrixOperand::kSums ? place_in_c(lane, element)
               : is_left(operand)              ? place_in_a(lane, element, packed)
                                               : place_in_b(lane, element, packed);
    if (m == n) {
      at.column += 8 * tile;
    } else {
      at.row += 16 * tile;
    }
    if (is_transposed()) std::swap(at.row, at.column);
    return at;
  }
};

}  // namespace ktsim::ptx
