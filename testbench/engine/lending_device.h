// A timed device whose contents can go to a fast one for some rounds.
#pragma once

#include <bitset>
#include <memory>

#include "isa/agent/device.h"

namespace ktsim {

/// The contents stay where they were used last. So a run of reused rounds moves them once, and the
/// host's transfers between them move nothing.
class LendingDevice final : public Device {
 public:
  /// It keeps the time of a round that the fast device runs.
  class Timekeeper {
   public:
    /// The host accesses a register.
    virtual void accessed() = 0;
    /// Takes the place of `Device::settle`.
    virtual void settle() = 0;

   protected:
    ~Timekeeper() = default;
  };

  LendingDevice(std::unique_ptr<Device> timed, const Context& context, Timekeeper& timekeeper)
      : timed_(std::move(timed)), context_(context), timekeeper_(timekeeper) {}

  /// The accesses up to `end_round` are of a round that changes the RAMs of `units` alone. `fast`
  /// runs it, unless that is null.
  void begin_round(std::span<const NodeId> units, Device* fast);
  void end_round() { in_round_ = false; }
  /// The device that has the contents, to be looked at.
  [[nodiscard]] Device& holder() const { return borrower_ != nullptr ? *borrower_ : *timed_; }
  [[nodiscard]] bool has_lent() const { return borrower_ != nullptr; }

  void write_memory(Address to, std::span<const std::byte> bytes) override {
    holder().write_memory(to, bytes);
  }
  void read_memory(Address from, std::span<std::byte> out) override {
    holder().read_memory(from, out);
  }
  void share_memory(Address to, std::span<const std::byte> bytes,
                    const std::shared_ptr<const void>& owner) override {
    holder().share_memory(to, bytes, owner);
  }
  std::uint64_t read(Register offset) override { return for_access().read(offset); }
  void write(Register offset, std::uint64_t value) override { for_access().write(offset, value); }
  bool await_dispatch() override { return for_access().await_dispatch(); }
  bool await_signals(NodeId node, std::uint16_t count) override {
    return for_access().await_signals(node, count);
  }
  bool await_change(Register offset, std::uint64_t mask) override {
    return for_access().await_change(offset, mask);
  }

  [[nodiscard]] Cycle now() const override { return timed_->now(); }
  void align() override { timed_->align(); }
  void settle() override { timekeeper_.settle(); }

  [[nodiscard]] std::vector<Blockage> blockages() const override { return holder().blockages(); }
  [[nodiscard]] L2Window l2_window(NodeId unit) const override { return holder().l2_window(unit); }
  [[nodiscard]] UnitView view(NodeId unit) override { return at_home().view(unit); }
  [[nodiscard]] bool is_idle() override { return timed_->is_idle(); }
  [[nodiscard]] Memories memories() override { return at_home().memories(); }
  void persist(Archive& archive) override { at_home().persist(archive); }
  void persist_timing(Archive& archive) override { timed_->persist_timing(archive); }

 private:
  /// The timed device, for a caller that may change anything.
  Device& at_home();
  Device& for_access();
  /// Null brings the contents back.
  void lend_to(Device* fast);

  std::unique_ptr<Device> timed_;
  const Context& context_;
  Timekeeper& timekeeper_;
  Device* borrower_ = nullptr;
  bool in_round_ = false;
  std::bitset<kMeshNodes> changed_;  ///< The units whose RAMs differ between the two devices.
};

}  // namespace ktsim
