// Holds a design's retired writes against the model's, and traces a wrong element to its makers.
#pragma once

#include <deque>

#include "testbench/cosim/difference.h"
#include "testbench/cosim/pins.h"
#include "testbench/cosim/write_log.h"
#include "testbench/debug/lineage.h"

namespace ktsim {

/// The writes to one element keep their order. The order between elements is timing.
class WriteCheck {
 public:
  WriteCheck(const Context& context, NodeId node);

  /// The design may be ahead of the model, so it is only queued.
  void retired(const RetiredWrite& write, Cycle cycle);
  /// Compares those that the model has come to. It will come to no more of those from
  /// before `model_done`.
  std::optional<Difference> compare(Cycle model_done);
  /// For the end of a run: a write that the design has left out.
  [[nodiscard]] std::optional<Difference> missing() const;
  /// Adds the makers of an element that `origin` sends in word `index` of its transfer.
  void explain(Difference& difference, int index, std::size_t lane) const;

  [[nodiscard]] std::int64_t compared() const { return compared_; }

 private:
  struct Queued {
    RetiredWrite write;
    Cycle cycle;
  };

  [[nodiscard]] std::optional<WordPlace> word_named(const RetiredWrite& write) const;
  [[nodiscard]] Difference wrong(const Queued& seen, WordPlace word, std::size_t lane,
                                 const WriteLog::Write* wanted) const;
  /// Lists the makers, and blames a write that the design has left out if there is one among them.
  /// Returns the write of the latest maker.
  const WriteLog::Write* trace(Difference& difference, WordPlace word, std::size_t lane,
                               const Origin& as_of) const;
  void blame_first_owed(Difference& difference) const;
  [[nodiscard]] Suspect suspect(const Lineage::Part& part, const WriteLog::Write* write) const;

  const Context& context_;
  NodeId node_;
  WriteLog log_;
  Lineage lineage_;
  std::deque<Queued> queued_;
  std::int64_t compared_ = 0;
};

}  // namespace ktsim
