// The banks of one side of an L1, and the port through which a unit reaches them.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "isa/base/zeroed_array.h"
#include "isa/machine/context.h"
#include "isa/machine/unit_kind.h"

namespace ktsim {

/// Reads that a unit has under way and tells of later, in batches. They go before any write.
class ReadSchedule {
 public:
  struct Reads {
    int count = 0;
    std::array<int, 2> indices{};  ///< As `BankShape::index_of` gives them.
    Cycle as_many_until{};         ///< Each cycle before this one has the same count.
  };

  virtual ~ReadSchedule() = default;
  /// For the cycle of a write or a later one, if nothing holds the reads up.
  [[nodiscard]] virtual Reads reads_in(BankSide side, Cycle cycle) const = 0;
};

/// A bank's answer to a write.
struct Service {
  Cycles delay = 0;   ///< It is served so much later, and what is behind it must wait.
  bool held = false;  ///< It has not been taken: offer it again after `delay`.
};

struct Fetched {
  const std::byte* bank = nullptr;  ///< Its start. Only the entries that were asked for are valid.
  Cycles delay = 0;                 ///< By which the bank has served the reads late.
};

/// The unit makes its accesses in the order in which the RAMs see them. Those that are served
/// become observations here, whichever model serves them.
class BankPort {
 public:
  BankPort(const Context& context, BankId side)
      : context_(context), side_(side), shape_(shape_of(context.machine(), side)) {}
  virtual ~BankPort() = default;

  [[nodiscard]] const BankShape& shape() const { return shape_; }
  [[nodiscard]] BankId id(int bank) const { return {side_.node, side_.side, bank}; }

  [[nodiscard]] Service offer(const BankAccess& access, std::span<const std::byte> bytes,
                              const ReadSchedule* reads = nullptr) {
    const Service service = serve_write(access, bytes, reads);
    if (!service.held) context_.emit_write(id(access.bank), access, bytes);
    return service;
  }
  /// For a unit that cannot hold a write back. Returns the cycles by which it is late.
  Cycles write(BankAccess access, std::span<const std::byte> bytes);
  Fetched read(const BankAccess& access) {
    context_.emit(BankAccessed{id(access.bank), false, access});
    return serve_read(access);
  }

  virtual Service serve_write(const BankAccess& access, std::span<const std::byte> bytes,
                              const ReadSchedule* reads) = 0;
  virtual Fetched serve_read(const BankAccess& access) = 0;

 protected:
  [[nodiscard]] const Context& context() const { return context_; }

 private:
  const Context& context_;
  BankId side_;
  BankShape shape_;
};

/// Zeroed bytes for all entries of a side, with their alignment.
class BankBytes {
 public:
  explicit BankBytes(const BankShape& shape)
      : size_(static_cast<std::size_t>(shape.banks * shape.entries) * shape.entry_bytes),
        lines_((size_ + sizeof(Line) - 1) / sizeof(Line)) {}

  [[nodiscard]] std::span<std::byte> all() {
    return std::as_writable_bytes(lines_.span()).first(size_);
  }

 private:
  struct alignas(Entry) Line {
    std::array<std::byte, alignof(Entry)> bytes;
  };

  std::size_t size_;
  ZeroedArray<Line> lines_;
};

/// The RAMs that the machine's keys describe. A read is never late.
class Bank final : public BankPort {
 public:
  Bank(const Context& context, BankId side)
      : BankPort(context, side), bytes_(shape()), taken_until_(shape().rams, kLongAgo) {}

  [[nodiscard]] std::span<std::byte> storage() { return bytes_.all(); }

  Service serve_write(const BankAccess& access, std::span<const std::byte> bytes,
                      const ReadSchedule* reads) override;
  Fetched serve_read(const BankAccess& access) override;

 private:
  /// The first cycle from `cycle` on in which the reads leave a RAM a turn.
  Cycle free_at(int ram, Cycle cycle, const ReadSchedule* reads);

  BankBytes bytes_;
  Cycle last_read_ = kLongAgo;  ///< Of those that come one by one.
  int last_read_ram_ = 0;
  Cycle held_since_ = kNever;
  std::vector<Cycle> taken_until_;  ///< What `free_at` has last found for each RAM.
};

}  // namespace ktsim
