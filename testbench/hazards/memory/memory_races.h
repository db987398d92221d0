// Races through memory: within a unit, between units, and with the movers and other meshes.
#pragma once

#include <unordered_map>
#include <vector>

#include "testbench/hazards/memory/host_order.h"
#include "testbench/hazards/memory/landed_fills.h"
#include "testbench/hazards/race.h"

namespace ktsim {

/// It keeps one round's accesses by page, and holds each new one against those that it overlaps.
class MemoryRaces {
 public:
  MemoryRaces(const Program& program, const HostOrder& host, const LandedFills& fills,
              Findings& findings)
      : program_(program), host_(host), fills_(fills), findings_(findings) {}

  void on(const RoundBegan& event);
  /// An outsider's origin must be stamped.
  void on(const MemoryAccessed& event);

 private:
  struct Log {
    std::vector<MemoryAccessed> accesses;
    std::size_t compact_at = 256;
  };
  struct Page {
    Log reads;
    Log writes;
    bool several_writers = false;
  };

  void visit(Page& page, const MemoryAccessed& access);
  void append(Log& log, const MemoryAccessed& access) const;
  void compare(const MemoryAccessed& earlier, const MemoryAccessed& later);
  [[nodiscard]] bool ordered(const MemoryAccessed& earlier, const MemoryAccessed& later) const;

  const Program& program_;
  const HostOrder& host_;
  const LandedFills& fills_;
  Findings& findings_;
  std::unordered_map<std::uint64_t, Page> pages_;
};

}  // namespace ktsim
