// Finds shared fetches that land in the wrong FILL, or in none.
#include "testbench/hazards/cluster/shared_fills.h"

#include "isa/cluster/cluster_access.h"

namespace ktsim {

void SharedFills::began(const ClusterInstruction& fill, const Origin& origin, Cycle cycle) {
  Cluster& cluster = clusters_[origin.node];
  const FillAccess access(fill, origin.node);
  const bool leads = access.fetches();
  cluster.before_last =
      std::exchange(cluster.last, Fill{fill, origin, leads ? std::optional(origin) : std::nullopt});
  if (!leads) {
    if (cluster.offered.empty()) return;
    if (!program_.timed()) check_early_words(cluster, cluster.offered.front());
    pair(cluster, cluster.offered.front(), cycle);
    cluster.offered.pop_front();
    return;
  }
  const MeshMap& map = program_.machine().map;
  for (const NodeId peer : access.sharers(map)) {
    if (map.kind(peer) != NodeKind::kCluster) {
      report(origin, {}, cycle, true, "One of its peers is no cluster.");
    } else if (Cluster& receiver = clusters_[peer]; receiver.last && !receiver.last->fetch) {
      pair(receiver, *cluster.last, cycle);
    } else {
      receiver.offered.push_back(*cluster.last);
    }
  }
}

void SharedFills::pair(Cluster& receiver, const Fill& leader, Cycle cycle) {
  Fill& follower = *receiver.last;
  follower.fetch = leader.origin;
  if (follower.instruction.count() != leader.instruction.count() ||
      follower.instruction.sel != leader.instruction.sel) {
    report(follower.origin, leader.origin, cycle, true,
           "The first receives what the second fetches, and they differ in n or sel.");
  }
  const Origin last_leader = std::exchange(receiver.last_leader, leader.origin);
  if (program_.timed() && program_.order().precedes(leader.origin, last_leader)) {
    report(follower.origin, leader.origin, cycle, true,
           "The first takes the second's fetch, which a later one has overtaken.");
  }
  // Two fetches of one leader stay in order. Any other that is still under way can be overtaken.
  const std::optional<Fill>& before = receiver.before_last;
  if (!before || !before->fetch || before->fetch->node == leader.origin.node) return;
  // A timed run that escapes still says so where program order does not, since the two then differ.
  if (program_.timed() ? program_.order().precedes(leader.origin, before->origin)
                       : !program_.retired_before(before->origin, leader.origin)) {
    report(before->origin, leader.origin, cycle, false,
           "The entries that the second shares can arrive while the first runs.");
  }
}

void SharedFills::check_early_words(const Cluster& receiver, const Fill& leader) {
  const Origin& follower = receiver.last->origin;
  int words = 0;
  for (const Fill& fetch : receiver.offered) words += fetch.instruction.count() * int{kEntryWords};
  if (words > program_.machine().receive_queue_depth && leader.origin < follower) {
    report(follower, leader.origin, kNever, false,
           "The words that the second shares can fill the queue, and shut the first out.");
  }
  const std::optional<Origin>& burst = receiver.last_burst;
  if (burst && program_.delivered_before(*burst, follower.node, follower) &&
      !program_.delivered_before(*burst, follower.node, leader.origin)) {
    report(follower, leader.origin, kNever, false,
           "The words that the second shares can hold up a burst, which the host awaits before it "
           "kicks the first.");
  }
}

void SharedFills::on(const BankAccessed& event) {
  if (!event.write || event.access.use != BankUse::kFill) return;
  const std::optional<Fill>& fill = clusters_[event.bank.node].last;
  if (!fill || fill->fetch == event.access.origin) return;
  report(fill->origin, event.access.origin, event.access.from, program_.timed(),
         "The first takes entries that were fetched by the second, for another FILL.");
  if (program_.timed())
    program_.context().emit(BankCollision{event.access.from, event.bank, event.access.first_entry});
}

void SharedFills::finish() {
  clusters_.for_each([&](NodeId node, const Cluster& cluster) {
    if (cluster.last && !cluster.last->fetch) {
      report(cluster.last->origin, {}, kNever, true,
             "It waits for a lower cluster's fetch, and none names it.");
    }
    if (cluster.offered.empty()) return;
    findings_.report({Hazard::kMulticastFillRace, cluster.offered.front().origin},
                     [node](const Extent& /*extent*/) {
                       return "It shares its fetch with " + to_string(node) +
                              ", which never comes to a FILL for it.";
                     });
  });
}

void SharedFills::report(const Origin& blamed, const Origin& other, Cycle cycle, bool certain,
                         const char* what) {
  findings_.report({Hazard::kMulticastFillRace, blamed, other, cycle, {}, certain},
                   [what](const Extent& /*extent*/) { return std::string(what); });
}

}  // namespace ktsim
