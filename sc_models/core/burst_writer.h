// Gathers a cluster's drained words into bursts.
#pragma once

#include <optional>

#include "isa/base/indexed.h"
#include "isa/cluster/transfers.h"
#include "isa/flit/payloads.h"
#include "sc_models/core/drain_queue.h"

namespace ktsim {

/// One buffer collects while the other is sent. Handing a buffer over takes a cycle, so eight
/// words leave as nine flits every ten cycles.
class BurstWriter {
 public:
  /// Each flit goes where `target` points when it is made.
  BurstWriter(const DrainTarget& target, Agenda& agenda) : target_(target), agenda_(agenda) {}

  [[nodiscard]] bool has_room() const { return collecting_.count < kBurstWords; }
  [[nodiscard]] bool idle() const { return !sending_ && collecting_.count == 0 && !flit_; }

  /// The flit that waits for the unit's outbound register. The caller resets it on taking it.
  [[nodiscard]] std::optional<Flit>& flit() { return flit_; }

  /// One cycle. A short burst goes out only when `more_to_come` is false.
  void step(const std::optional<DrainQueue::Item>& arriving, bool more_to_come);

 private:
  struct Buffer {
    Indexed<Word, kBurstWords> words;
    int first = 0;
    int count = 0;
  };

  void make_flit(const Buffer& burst);

  const DrainTarget& target_;
  Agenda& agenda_;
  Buffer collecting_;
  std::optional<Buffer> sending_;
  int flits_made_ = 0;
  std::optional<Flit> flit_;
};

}  // namespace ktsim
