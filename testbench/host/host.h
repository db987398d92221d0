// The host: it stages, kicks and polls as the KohakuTPU driver does.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "isa/agent/device.h"
#include "testbench/input/capture.h"

namespace ktsim {

class Archive;

/// A step that can never finish, and what the machine waits for.
struct Hang {
  std::size_t round = 0;
  Step step;
  int signals_seen = 0;  ///< For an await: from the node in this round.
  int signals_wanted = 0;
  std::vector<Blockage> blockages;
  int mesh = 0;
  Register polled{};  ///< If the host was polling by itself. Then `step` is a `Barrier`.
};

/// Gets the bytes of all reads in order, a piece at a time.
using OutputSink = std::function<void(std::span<const std::byte>)>;

struct HostedMesh {
  Device* device = nullptr;
  const Context* context = nullptr;
};

/// Told of each write, round, read and set, once it is done.
using OpListener = std::function<void(const Op&)>;

/// Performs operations one at a time, and numbers them for the observers. A round is one of all
/// the meshes, whichever it starts work on. Internal.
class Host {
 public:
  explicit Host(std::vector<HostedMesh> meshes) : meshes_(std::move(meshes)) {}

  [[nodiscard]] const std::vector<HostedMesh>& meshes() const { return meshes_; }
  /// Both throw `InputError` if the machine has no such mesh. A lone mesh has all addresses.
  [[nodiscard]] const HostedMesh& mesh(int index) const;
  [[nodiscard]] const HostedMesh& mesh_of(Address address) const;
  [[nodiscard]] bool has_memory(Address address) const;
  void number_next(std::size_t op) { ops_ = op; }
  /// Tells the observers the names of the next operation.
  void name_next(const SharedNames& names) const;
  /// Whether the reads and writes from now on are the control core's own.
  void act_for_core(bool by_core) { by_core_ = by_core; }

  /// `file` is where the bytes lie, if they lie in one.
  void write(const WriteOp& write, const FileView& file = {});
  void read(const ReadOp& read, const OutputSink& output);
  /// Unless the round hangs, its writes have landed on return.
  std::optional<Hang> run(const Artifact& artifact);

  /// For a caller that makes a round's register accesses itself. `end` is the cycle after the last.
  void begin_round(std::string_view name = {});
  void end_round(Cycle end);
  [[nodiscard]] std::size_t rounds() const { return rounds_; }

  /// The same meshes, in another mode.
  void change_to(std::vector<HostedMesh> meshes) { meshes_ = std::move(meshes); }
  void persist(Archive& archive);

 private:
  std::vector<HostedMesh> meshes_;
  std::size_t ops_ = 0;
  std::size_t rounds_ = 0;
  bool by_core_ = false;
};

/// Performs a capture's operations in order, up to the first round that hangs.
std::optional<Hang> replay(const Capture& capture, Device& device, const Context& context,
                           const OutputSink& output);

}  // namespace ktsim
