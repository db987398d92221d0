// A bank of L1, and the port through which a unit reaches one.
#pragma once

#include <cstddef>
#include <span>

#include "isa/base/zeroed_array.h"
#include "isa/machine/context.h"
#include "isa/machine/unit_kind.h"

namespace ktsim {

/// A bank does not order accesses: the unit makes them in the order in which the RAM sees them.
class BankPort {
 public:
  virtual ~BankPort() = default;

  virtual void write(const BankAccess& access, std::span<const std::byte> bytes) = 0;
  /// Reads in place: returns the start of the bank, in which the caller finds `access`'s entries.
  virtual const std::byte* read(const BankAccess& access) = 0;
};

class Bank final : public BankPort {
 public:
  Bank(const Context& context, BankId id);

  /// As the kind of unit says.
  [[nodiscard]] std::size_t entry_bytes() const { return entry_bytes_; }
  [[nodiscard]] std::span<std::byte> storage() { return std::as_writable_bytes(lines_.span()); }

  void write(const BankAccess& access, std::span<const std::byte> bytes) override;
  const std::byte* read(const BankAccess& access) override;

 private:
  Bank(const Context& context, BankId id, const BankShape& shape);

  const Context& context_;
  BankId id_;
  std::size_t entry_bytes_;
  /// The unit of allocation, which gives entries their alignment.
  struct alignas(Entry) Line {
    std::array<std::byte, alignof(Entry)> bytes;
  };
  ZeroedArray<Line> lines_;
};

}  // namespace ktsim
