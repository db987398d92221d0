// The host of any operations, single register accesses among them.
#pragma once

#include <bitset>
#include <map>

#include "testbench/host/host.h"
#include "testbench/host/recorder.h"
#include "testbench/host/round_log.h"

namespace ktsim {

class Archive;

/// A write that starts work begins a round. A real host is slow, so the card settles before any
/// access to memory or the mailbox, and before staging, and each of those ends the round. The
/// observers thus see the same rounds, awaits and cycles as in the replay of an artifact.
class Driver {
 public:
  /// `recorder` may be null.
  Driver(std::vector<HostedMesh> meshes, CaptureRecorder* recorder, OpListener listener = {});

  [[nodiscard]] Host& host() { return host_; }
  [[nodiscard]] bool in_round() const { return in_round_; }

  /// What the operations from now on are called, where they do not say. Their own regions lie
  /// within this one. The next operation takes the tensors away.
  [[nodiscard]] Names& names() { return names_; }

  /// All throw `InputError` for a mesh that the machine lacks.
  void check(const Capture& capture) const;
  std::optional<Hang> perform(const Op& op, const OutputSink& output = {},
                              const FileView& file = {});
  /// The accesses from now on run this round, which gives them its lines of assembly. Null if it
  /// is not known.
  void expect(const Artifact* round) { expected_ = round; }
  /// Makes an access of another initiator's when its time has come, and returns its value.
  using Access = std::function<std::uint64_t()>;
  /// Without `access` the driver makes its own.
  std::uint64_t read(int mesh, Register offset, const Access& access = {});
  void watch(SetOp set, const Access& access);
  /// Ends the round, since a register that holds `value` will never change.
  Hang give_up(int mesh, Register offset, std::uint64_t value);
  /// Ends the round, and lets its writes land.
  void settle();

  /// Does that now if `op` would do it first.
  void end_round_before(const Op& op);
  [[nodiscard]] bool is_between_rounds() const { return !in_round_ && !unsettled_; }
  /// Between rounds.
  void persist(Archive& archive);

 private:
  SharedNames take_names(const SharedNames& own);
  std::optional<Hang> transfer_or_run(const Op& op, const OutputSink& output, const FileView& file);
  void write(SetOp& set, const Access& access = {});
  void performed(const Op& op);
  std::optional<Hang> poll(const PollOp& poll);
  void begin_round(const SharedNames& own = nullptr);
  void end_round();
  void announce(const HostStepped& step) const;
  void flush_awaits();
  void stepped(int mesh, bool fits_an_artifact);

  Host host_;
  CaptureRecorder* recorder_;
  OpListener listener_;
  std::vector<RoundLog> logs_;
  /// What the driver last read in each counter, by mesh and offset.
  std::map<std::pair<int, Register>, std::uint64_t> known_;
  /// The meshes that have been given work, or had a count read, since the last round ended.
  std::bitset<kMostMeshes> watched_;

  Names names_;
  SharedNames round_names_;
  const Artifact* expected_ = nullptr;
  bool in_round_ = false;
  bool unsettled_ = false;
  int round_mesh_ = 0;
  Cycle last_step_;  ///< The cycle after the round's last access that did or learnt something.
};

/// Performs a capture's operations in order, up to the first round that hangs.
std::optional<Hang> replay(const Capture& capture, std::vector<HostedMesh> meshes,
                           const OutputSink& output);

}  // namespace ktsim
