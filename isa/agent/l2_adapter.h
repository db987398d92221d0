// The L2 adapter on a unit's link: a private store that answers for a window of addresses.
#pragma once

#include <cstdint>
#include <optional>

#include "isa/agent/memory_read.h"
#include "isa/base/zeroed_array.h"
#include "isa/mesh/l2_window.h"

namespace ktsim {

class Archive;

/// The adapter's `CU_CTRL` indices. The four after them are its too, and read 0.
enum L2Register : int { kL2Capabilities = 0xE0, kL2Base, kL2Enable, kL2Counters };

/// What the adapter does with each flit. The caller decides when.
class L2Adapter {
 public:
  enum class Route : std::uint8_t {
    kOnward,    ///< To the mesh.
    kRead,      ///< A read of the store, which `respond` answers.
    kStore,     ///< The descriptor of a write to the store, or a word of it but the last.
    kLastWord,  ///< The word that `take` acknowledges.
    kStuck,     ///< A descriptor within another write. It waits for data that is behind it.
  };

  explicit L2Adapter(NodeKind unit);

  [[nodiscard]] const L2Window& window() const { return window_; }

  /// True for a flit from the mesh that the adapter keeps from its unit.
  static bool claims(const Flit& inbound);
  /// The reply holds the value from before a write. `wants_control_reply` says when there is none.
  std::optional<Flit> control(const Flit& request, const MeshMap& map);

  [[nodiscard]] Route route(const Flit& outbound) const;
  /// Every flit from the unit passes here, in order. Returns the acknowledgement that it earns.
  std::optional<Flit> take(const Flit& outbound, Route route);

  [[nodiscard]] bool reading() const { return words_sent_ < words_asked_; }
  /// The next word of the read that was taken last.
  Flit respond();

  void persist(Archive& archive);

 private:
  Word& line(Address address) { return lines_[address.value % kL2Bytes / kWordBytes]; }
  [[nodiscard]] std::uint64_t value_of(int index) const;

  L2Window window_;
  ZeroedArray<Word> lines_{kL2Lines};
  std::uint32_t served_ = 0;     ///< Words read, and writes acknowledged.
  std::uint32_t forwarded_ = 0;  ///< Requests that start in the window and are not served.

  MemoryRead read_;
  int words_asked_ = 0;
  int words_sent_ = 0;

  int words_owed_ = 0;             ///< By the open write, wherever it goes.
  std::optional<Address> cursor_;  ///< Of the open write, if it is to the store.
  Header write_;
};

}  // namespace ktsim
