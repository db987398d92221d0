// Drives rounds through the control registers.
#include "testbench/host/host.h"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <map>

#include "isa/base/error.h"
#include "testbench/host/staged_lines.h"

namespace ktsim {
namespace {

int mesh_index(Address address, std::size_t meshes) {
  return meshes == 1 ? 0 : static_cast<int>(address.value >> kMeshShift) % kMostMeshes;
}

class Round {
 public:
  Round(const Artifact& artifact, Device& device, const Context& context)
      : artifact_(artifact), device_(device), context_(context) {}

  /// The untimed part: each awaited node's count so far, and the flits.
  void prepare() {
    stage_source_lines(context_, artifact_);
    for (const Step& step : artifact_.steps) {
      const auto* await = std::get_if<Await>(&step);
      if (await != nullptr && !counts_.contains(await->node)) {
        counts_[await->node] = {signals_from(await->node)};
      }
    }
    for (const Step& step : artifact_.steps) {
      if (const auto* kick = std::get_if<Kick>(&step)) stage(*kick);
    }
  }

  std::optional<Hang> run(std::size_t round) {
    for (const Step& step : artifact_.steps) {
      if (std::visit(*this, step)) continue;
      Hang hang{round, step, 0, 0, device_.blockages(), artifact_.mesh};
      if (const auto* await = std::get_if<Await>(&step)) {
        const Count& count = counts_.at(await->node);
        hang.signals_seen = static_cast<std::uint16_t>(signals_from(await->node) - count.baseline);
        hang.signals_wanted = count.awaited;
      }
      return hang;
    }
    return std::nullopt;
  }

  bool operator()(const Seed& seed) {
    device_.write(Register::kProgCred, static_cast<std::uint64_t>(seed.credit));
    return true;
  }

  bool operator()(const Kick& kick) {
    if (!device_.await_dispatch()) return false;
    write_if_changed(Register::kProgDst, kick.node.packed());
    write_if_changed(Register::kProgBase, kick.base);
    write_if_changed(Register::kProgLen, kick.count);
    device_.write(Register::kProgKick, 1);
    return true;
  }

  bool operator()(const Await& await) {
    Count& count = counts_.at(await.node);
    count.awaited = static_cast<std::uint16_t>(count.awaited + await.count);
    const auto total = static_cast<std::uint16_t>(count.baseline + count.awaited);
    if (!device_.await_signals(await.node, total)) return false;
    context_.emit(AwaitMet{await.node, count.awaited});
    return true;
  }

  bool operator()(const Barrier& /*barrier*/) { return true; }

 private:
  struct Count {
    std::uint16_t baseline = 0;
    std::uint16_t awaited = 0;
  };

  std::uint16_t signals_from(NodeId node) {
    return decode_register<NodeStatus>(device_.read(node_status_register(node))).count;
  }

  /// A slot that two kicks share keeps the first one's header.
  void stage(const Kick& kick) {
    for (int slot = kick.base; slot < kick.base + kick.count; ++slot) {
      const auto index = static_cast<std::size_t>(slot);
      if (staged_.test(index)) continue;
      staged_.set(index);
      const Artifact::Slot& flit = artifact_.slots.at(index);
      const Header added{.dst = {},
                         .src = {},
                         .type = FlitType::kInstruction,
                         .last = slot + 1 == kick.base + kick.count};
      const auto& limbs = flit.payload.limbs;
      device_.stage(slot, {limbs[0], limbs[1], limbs[2], limbs[3], flit.header | added.packed()});
    }
  }

  void write_if_changed(Register offset, int value) {
    const auto [last, is_new] = written_.try_emplace(offset, value);
    if (!is_new && last->second == value) return;
    last->second = value;
    device_.write(offset, static_cast<std::uint64_t>(value));
  }

  const Artifact& artifact_;
  Device& device_;
  const Context& context_;
  std::map<NodeId, Count> counts_;
  std::map<Register, int> written_;
  std::bitset<kStagingSlots> staged_;
};

}  // namespace

const HostedMesh& Host::mesh(int index) const {
  if (index < 0 || index >= std::ssize(meshes_)) {
    throw InputError(fmt::format("there is no mesh {}: the machine's key `meshes` is {}", index,
                                 meshes_.size()));
  }
  return meshes_[static_cast<std::size_t>(index)];
}

const HostedMesh& Host::mesh_of(Address address) const {
  return mesh(mesh_index(address, meshes_.size()));
}

bool Host::has_memory(Address address) const {
  return mesh_index(address, meshes_.size()) < std::ssize(meshes_);
}

void Host::name_next(const SharedNames& names) const {
  if (!names) return;
  for (const HostedMesh& each : meshes_) each.context->emit(OpNamed{ops_, names});
}

void Host::write(const WriteOp& write, const FileView& file) {
  const auto [device, context] = mesh_of(write.address);
  context->emit(HostAccessed{ops_++, true, write.address, write.bytes.size(), by_core_});
  // In pieces, so that a large file is never in memory beside the device's copy of it.
  constexpr std::size_t kPieceBytes = 4 << 20;
  for (std::size_t done = 0; done < write.bytes.size(); done += kPieceBytes) {
    const auto piece = write.bytes.subspan(done, std::min(kPieceBytes, write.bytes.size() - done));
    file.holds(piece) ? device->share_memory(write.address + done, piece, file.owner)
                      : device->write_memory(write.address + done, piece);
    file.release(piece);
  }
}

void Host::read(const ReadOp& read, const OutputSink& output) {
  const auto [device, context] = mesh_of(read.address);
  context->emit(HostAccessed{ops_++, false, read.address, read.size, by_core_});
  constexpr std::uint64_t kPieceBytes = 1 << 16;
  std::vector<std::byte> piece;
  for (std::uint64_t done = 0; output && done < read.size; done += piece.size()) {
    piece.resize(std::min(kPieceBytes, read.size - done));
    device->read_memory(read.address + done, piece);
    output(piece);
  }
}

std::optional<Hang> Host::run(const Artifact& artifact) {
  const auto [device, context] = mesh(artifact.mesh);
  Round round(artifact, *device, *context);
  round.prepare();
  begin_round(artifact.name.empty() ? or_none(artifact.names).kernel : artifact.name);
  std::optional<Hang> hang = round.run(rounds_);
  end_round(device->now());
  if (!hang) device->settle();
  return hang;
}

void Host::begin_round(std::string_view name) {
  Device& device = *meshes_.front().device;
  device.align();
  for (const HostedMesh& each : meshes_)
    each.context->emit(RoundBegan{device.now(), rounds_, ops_, name});
  ++ops_;
}

void Host::end_round(Cycle end) {
  for (const HostedMesh& each : meshes_) each.context->emit(RoundEnded{end, rounds_});
  ++rounds_;
}

}  // namespace ktsim
