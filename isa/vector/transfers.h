// The flits that a vector core sends for VFILL and VDRAIN, and the bursts that it receives.
#pragma once

#include <optional>

#include "isa/flit/flit.h"
#include "isa/flit/payloads.h"
#include "isa/vector/state.h"

namespace ktsim {

class Archive;

/// The RTL's VFILL asks for each word on its own. The tag is the low byte of the first L1 word.
Flit word_read_flit(const Origin& origin, NodeId memory_port, Address from, int to_word,
                    int words = 1);
/// Its VDRAIN writes each word on its own, with these two flits.
Flit word_write_flit(const Origin& origin, NodeId memory_port, Address to, int words = 1);
Flit word_data_flit(const Origin& origin, NodeId memory_port, const Word& word);

/// The one burst of a VDRAIN to a node. The descriptor's base holds what the word has no room for.
class PeerBurst {
 public:
  PeerBurst() = default;
  PeerBurst(const Origin& origin, const VectorInstruction& drain, const Descriptor& descriptor);

  [[nodiscard]] Flit descriptor() const { return {header_, encode(burst_), origin_}; }
  [[nodiscard]] Flit data(const Word& word, bool last) const;

 private:
  Origin origin_;
  Header header_;
  BurstDescriptor burst_;
};

constexpr bool fits_vector_core(const BurstDescriptor& burst) {
  return burst.buffer == 0 && burst.offset + burst.len < kVectorL1Words;
}

/// A burst that is out of range, or that another sender's flit gets into, is dropped from there on
/// and is not acknowledged.
class VectorReceiver {
 public:
  struct Effect {
    std::optional<int> l1_word;  ///< Write the flit's payload there.
    std::optional<Flit> ack;
    bool fault = false;
    bool ends_acked_burst = false;  ///< Also when this very flit has spoilt it.
  };

  explicit VectorReceiver(NodeId self) : self_(self) {}

  Effect take_burst_flit(const Flit& flit);

  void persist(Archive& archive);

 private:
  NodeId self_;
  NodeId sender_;
  BurstDescriptor burst_;  ///< Its offset follows the words.
  int words_left_ = 0;
  bool dropped_ = false;
};

}  // namespace ktsim
