// The cycle of every flit on every link, from which the page works out the load in any view.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "isa/machine/context.h"
#include "testbench/trace/scope.h"

namespace ktsim::timeline {

class LinkFlits {
 public:
  /// About 10 MB of text.
  static constexpr std::size_t kMostFlits = 4'000'000;

  LinkFlits(Context& context, const TraceScope& scope);

  void on(const FlitMoved& event);

  /// For each link, in the report's order, a list of the cycles from one flit to the next. It is
  /// `null` past the limit, and the page then goes by the counters.
  [[nodiscard]] std::string json() const;

 private:
  struct Gaps {
    std::string text;
    Cycle last;
  };

  const TraceScope& scope_;
  std::vector<Gaps> links_;
  std::size_t flits_ = 0;
};

}  // namespace ktsim::timeline
