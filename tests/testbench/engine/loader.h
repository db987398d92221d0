// Runs a capture through a bus, access by access, as KohakuTPU's loader does.
#pragma once

#include <map>

#include "testbench/engine/host_bus.h"
#include "tests/support/program.h"

namespace ktsim::test {

/// `Bus` has the four calls of `HostBus`.
template <class Bus>
class Loader {
 public:
  explicit Loader(Bus& bus, std::uint64_t control = Windows{}.control_base)
      : bus_(bus), control_(control) {}

  std::uint64_t read(Register offset) { return bus_.read64(at(offset)); }
  void write(Register offset, std::uint64_t value) { bus_.write64(at(offset), value); }

  /// Returns the bytes of all reads.
  Bytes run(const Capture& capture) {
    Bytes output;
    for (const Op& op : capture.ops) {
      if (const auto* load = std::get_if<WriteOp>(&op))
        bus_.write_block(load->address.value, load->bytes);
      if (const auto* round = std::get_if<Artifact>(&op)) run(*round);
      if (const auto* dump = std::get_if<ReadOp>(&op)) {
        output.resize(output.size() + dump->size);
        bus_.read_block(dump->address.value, std::span(output).last(dump->size));
      }
    }
    return output;
  }

  void run(const Artifact& round) {
    std::map<NodeId, std::uint16_t> wanted;
    for (const Step& step : round.steps) {
      const auto* await = std::get_if<Await>(&step);
      if (await != nullptr && !wanted.contains(await->node))
        wanted[await->node] = count(await->node);
    }
    for (const Step& step : round.steps) {
      if (const auto* kick = std::get_if<Kick>(&step)) stage(round, *kick);
    }
    std::map<Register, int> held;
    for (const Step& step : round.steps) {
      if (const auto* seed = std::get_if<Seed>(&step)) write(Register::kProgCred, seed->credit);
      if (const auto* kick = std::get_if<Kick>(&step)) {
        while (read(Register::kProgStat) % 2 != 0) {
        }
        for (const auto& [offset, value] :
             {std::pair<Register, int>{Register::kProgDst, kick->node.packed()},
              {Register::kProgBase, kick->base},
              {Register::kProgLen, kick->count}}) {
          if (!held.contains(offset) || held[offset] != value) write(offset, held[offset] = value);
        }
        write(Register::kProgKick, 1);
      }
      if (const auto* await = std::get_if<Await>(&step)) {
        wanted[await->node] += await->count;
        while (count(await->node) != wanted[await->node]) {
        }
      }
    }
  }

  /// What a unit's control register holds, by way of the mailbox.
  std::optional<std::uint64_t> ask(NodeId node, int index) {
    write_flit(Register::kTxFlit, encode(Control{.index = index}),
               Header{.dst = node, .src = {}, .type = FlitType::kControl}.packed());
    write(Register::kTxKick, 1);
    if ((read(Register::kRxStatus) >> 16) % 2 != 0) return std::nullopt;
    Word reply;
    for (int part = 0; part < 4; ++part) reply.limbs[part] = read(Register::kRxFlit + part);
    write(Register::kRxPop, 1);
    return decode<Control>(reply).value;
  }

  void write_flit(Register first, const Word& payload, std::uint32_t header) {
    const std::array<std::uint64_t, kRegistersAFlit> parts{
        payload.limbs[0], payload.limbs[1], payload.limbs[2], payload.limbs[3], header};
    bus_.write_block(at(first), std::as_bytes(std::span(parts)));
  }

 private:
  [[nodiscard]] std::uint64_t at(Register offset) const {
    return control_ + static_cast<std::uint64_t>(offset);
  }
  std::uint16_t count(NodeId node) {
    return decode_register<NodeStatus>(read(node_status_register(node))).count;
  }
  void stage(const Artifact& round, const Kick& kick) {
    for (int slot = kick.base; slot < kick.base + kick.count; ++slot) {
      const Header added{.type = FlitType::kInstruction,
                         .last = slot + 1 == kick.base + kick.count};
      write_flit(staging_register(slot), round.slots[slot].payload,
                 round.slots[slot].header | added.packed());
    }
  }

  Bus& bus_;
  std::uint64_t control_;
};

}  // namespace ktsim::test
