// Pairs each shared fetch with the FILLs that receive it.
#pragma once

#include <deque>
#include <optional>

#include "isa/cluster/instruction.h"
#include "testbench/hazards/findings.h"

namespace ktsim {

class Archive;

/// Responses wait at a cluster for its next FILL, whichever that is, so the pairing goes by order.
class SharedFills {
 public:
  SharedFills(const Program& program, Findings& findings)
      : program_(program), findings_(findings) {}

  void began(const ClusterInstruction& fill, const Origin& origin, Cycle cycle);
  void sends(const Outbound& outbound) {
    clusters_[outbound.receiver].last_burst = outbound.origin;
  }
  void on(const BankAccessed& event);
  /// Reports what is left without a partner.
  void finish();

  void persist(Archive& archive);

 private:
  struct Fill {
    ClusterInstruction instruction;
    Origin origin;
    std::optional<Origin> fetch;  ///< The FILL whose request is to serve it.
  };
  struct Cluster {
    std::optional<Fill> last;
    std::optional<Fill> before_last;
    std::deque<Fill> offered;
    Origin last_leader;
    std::optional<Origin> last_burst;
  };

  void pair(Cluster& receiver, const Fill& leader, Cycle cycle);
  /// Words that come before their FILL wait at the head of the queue, and hold up all behind them.
  void check_early_words(const Cluster& receiver, const Fill& leader);
  void report(const Origin& blamed, const Origin& other, Cycle cycle, bool certain,
              const char* what);

  const Program& program_;
  Findings& findings_;
  PerUnit<Cluster> clusters_;
};

}  // namespace ktsim
