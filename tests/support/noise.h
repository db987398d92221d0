// Takes any bytes for a machine and for what its host does, for the noise tests and their fuzzer.
#pragma once

#include <cstring>
#include <string_view>

#include "isa/agent/l2_adapter.h"
#include "isa/agent/mover_registers.h"
#include "isa/base/error.h"
#include "testbench/engine/simulation.h"
#include "testbench/host/driver.h"
#include "tests/support/program.h"
#include "tests/support/random_program.h"

namespace ktsim::test {

inline constexpr std::int64_t kNoiseStepLimit = 1500;

inline void randomise_what_ifs(Machine& machine, Random& random) {
  for (int* rams : {&machine.l1_rams, &machine.vector_l1_rams}) *rams = 1 << random.between(0, 4);
  machine.l1_rams = std::min(machine.l1_rams, machine.l1_banks * machine.l1_bank_entries);
  for (Interleave* bits : {&machine.l1_interleave, &machine.vector_l1_interleave})
    *bits = random.pick({Interleave::kLow, Interleave::kHigh});
  for (RamPorts* ports : {&machine.l1_ports, &machine.vector_l1_ports})
    *ports = random.pick({RamPorts::kReadAndWrite, RamPorts::kSingle});
  machine.outstanding_reads = random.pick({1, 2, 3, 16});
  machine.dram_bytes_per_cycle = 8 << random.between(0, 6);
  machine.vector_burst_words = 1 << random.between(0, 3);
}

/// Any value that a machine file allows, but small.
inline void randomise(Machine& machine, Random& random) {
  machine.pumped = random.one_in(2);
  machine.l1_interlock = random.one_in(4);
  if (random.one_in(4)) machine.errata = Errata::none();
  if (random.one_in(4)) machine.shake_seed = random.between(1, 1000);
  if (random.one_in(2)) return;
  for (int* latency : {&machine.fifo_latency, &machine.async_fifo_latency,
                       &machine.dram_read_latency, &machine.dram_write_latency}) {
    *latency = random.between(1, 8);
  }
  for (int* depth :
       {&machine.router_queue_depth, &machine.instruction_queue_depth, &machine.receive_queue_depth,
        &machine.signal_queue_depth, &machine.dispatch_queue_depth}) {
    *depth = random.between(2, 20);
  }
  machine.drain_queue_depth = random.between(24, 40);
  machine.memory_queue_depth = random.between(5, 10);
  machine.write_slots = random.between(1, 8);
  machine.tile_capacity = 1 << random.between(0, 8);
  machine.l1_banks = random.between(1, 2);
  machine.l1_bank_entries = 1 << random.between(0, 8);
  if (random.one_in(2)) randomise_what_ifs(machine, random);
}

/// Cuts the counts of a cluster's instruction, which could otherwise ask for millions of issues.
inline Word affordable(Word payload) {
  auto instruction = decode<ClusterInstruction>(payload);
  instruction.n %= 300;
  instruction.gm %= 32;
  instruction.gn %= 32;
  instruction.nk %= 4;
  return encode(instruction);
}

/// One thing that the host does.
struct Noise {
  std::uint8_t kind;
  std::uint8_t mesh;
  std::uint8_t to;
  std::uint8_t from;
  std::uint32_t header;
  Word payload;
};

/// Most bits make an unknown opcode, a fault or a refusal, behind which nothing else is reached. So
/// seven in eight `Noise`s have their opcodes, nodes and counts brought into range. The host goes
/// on after a hang or a refusal, as that of a virtual card may.
class NoisyHost {
 public:
  NoisyHost(const Machine& machine, Timing timing)
      : simulation_(machine, {.timing = timing, .step_limit = kNoiseStepLimit}, "noise") {
    data_ = program_.awkward_fp16(kWords / 2);
    if (!machine.unit_l2) return;
    for (const NodeId unit : {kCore, kCluster}) {
      const Header header{unit, kAgent, FlitType::kControl};
      send({header, encode(Control{Control::kWrite, kL2Base, data_.value})});
      send({header, encode(Control{Control::kWrite, kL2Enable, 1})});
    }
  }

  /// `TX_FLIT` sends any flit of any type, from any source, to any coordinate.
  void send(const Flit& flit, int mesh = 0) {
    for (int part = 0; const std::uint64_t limb : flit.payload.limbs)
      write(Register::kTxFlit + part++, limb, mesh);
    write(Register::kTxFlit + 4, flit.header.packed(), mesh);
    write(Register::kTxKick, 1, mesh);
  }

  void perform(const Noise& noise) {
    const bool wild = noise.kind % 8 == 0;
    const int mesh = noise.mesh % 4 == 0 ? noise.mesh / 4 % machine_.meshes : 0;
    switch (noise.kind / 8 % 16) {
      case 0: return end_round();
      case 1:
      case 2:
      case 3: return send_raw(noise, wild, mesh);
      case 4: return move(noise, wild, mesh);
      case 5: return write_registers(noise, wild, mesh);
      case 6:
      case 7: return describe(noise, wild);
      case 8:
      case 9:
      case 10: return launch(noise);
      default: program_.send(node(noise.to, wild), instruction(noise.payload, wild));
    }
  }

  Report finish() {
    end_round();
    driver_.settle();
    if (capabilities() != capabilities_) throw InternalError("the capabilities have changed");
    return simulation_.report(hang_);
  }

 private:
  /// Few, so that accesses meet. The host has written half of them.
  static constexpr int kWords = 512;

  std::uint64_t capabilities() {
    return simulation_.meshes().front().device->read(Register::kCaps);
  }

  void end_round() {
    const Capture capture = std::exchange(program_, Program(machine_, 1)).capture();
    for (const Op& op : capture.ops) {
      if (std::optional<Hang> hang = driver_.perform(op)) hang_ = std::move(hang);
    }
  }

  [[nodiscard]] NodeId node(std::uint64_t byte, bool wild) const {
    if (wild) return NodeId::unpack(byte);
    const auto& nodes = byte % 8 == 0 ? machine_.map.memory_ports() : machine_.map.units();
    return nodes[byte / 8 % nodes.size()];
  }

  [[nodiscard]] Address address(std::uint64_t bits) const {
    return data_ + bits % kWords * kWordBytes;
  }

  [[nodiscard]] Word instruction(const Word& payload, bool wild) const {
    if (wild) return affordable(payload);
    auto fields = decode<ClusterInstruction>(affordable(payload));
    const std::uint64_t spare = payload.limbs[0];  // No field of a cluster's lies here.
    const auto sometimes = [spare](int pair) { return (spare >> 2 * pair) % 4 == 0; };
    fields.op = static_cast<ClusterOp>(1 + static_cast<int>(fields.op) % 3);
    fields.addr = address(fields.addr.value);
    fields.dst = node(fields.dst.packed(), false);
    fields.dack = node(fields.dack.packed(), false);
    fields.dfin = sometimes(0) ? node(fields.dfin.packed(), false) : NodeId{};
    fields.dbuf %= 3;
    fields.peers = node(fields.peers & 0xFF, false).packed() | (fields.peers & ~0xFFU);
    if (!sometimes(1)) fields.npeer = 0;
    if (!sometimes(2)) fields.fuse = fields.emit = false;
    if (!sometimes(3)) fields.n %= 16;
    return encode(fields);
  }

  void describe(const Noise& noise, bool wild) {
    const auto& limbs = noise.payload.limbs;
    const int stride = static_cast<int>(limbs[1] % 256) - 128;
    const Descriptor walk{wild ? Address::unpack(limbs[0]) : address(limbs[0]),
                          {Dimension{stride, static_cast<int>(limbs[2] % 20)},
                           Dimension{stride * 64, static_cast<int>(limbs[3] % 4)}}};
    program_.describe(kCore, noise.from % 8, walk);
  }

  void launch(const Noise& noise) {
    Kernel kernel;
    kernel.words.resize(kWordBytes / sizeof(std::uint32_t));
    std::memcpy(kernel.words.data(), noise.payload.limbs.data(), kWordBytes);
    program_.upload(kCore, kernel.add(kVhalt));
    // Most words soon fault, so the kernel is entered at several places.
    for (const int pc : {0, 3, 6}) program_.send(kCore, run_from(pc));
  }

  void send_raw(const Noise& noise, bool wild, int mesh) {
    Header header = Header::unpack(noise.header);
    header.dst = node(noise.to, wild);
    header.src = node(noise.from, wild);
    Word payload = noise.payload;
    if (!wild) header.type = static_cast<FlitType>(static_cast<int>(header.type) % 9);
    if (header.type == FlitType::kInstruction) payload = instruction(payload, wild);
    if (!wild && (header.type == FlitType::kData || header.type == FlitType::kControl))
      payload.set({255, 224}, payload.get({255, 224}) & 0x0301'FF03);
    if (header.type == FlitType::kControl && noise.from % 2 == 0)
      payload.set({247, 240}, kL2Capabilities + noise.to % 4);
    send({header, payload}, mesh);
  }

  void move(const Noise& noise, bool wild, int mesh) {
    for (std::size_t side = 0; side < 2; ++side) {
      auto walker = decode_register<MoverWalker>(noise.payload.limbs[side]);
      auto dimension = decode_register<MoverDimension>(noise.payload.limbs[2 + side]);
      walker.destination = dimension.destination = side == 1;
      if (!wild) {
        walker.base = walker.base.word_aligned();
        dimension.count %= 20;
        dimension.stride = dimension.stride % 4 * static_cast<int>(kWordBytes);
      }
      write(kMoverWalker, encode(walker).limbs[0], mesh);
      write(kMoverDimension, encode(dimension).limbs[0], mesh);
      write(kMoverAxisStep, noise.header, mesh);
    }
    auto control = decode_register<MoverControl>(noise.header);
    control.go = true;
    write(kMoverControl, encode(control).limbs[0], mesh);
  }

  /// The mover's and the interlink's, or else any.
  void write_registers(const Noise& noise, bool wild, int mesh) {
    for (int part = 0; part < 4; ++part) {
      const auto index = static_cast<int>(noise.header >> 8 * part & 0xFF);
      write(wild ? Register::kCtrl + index % 64 : Register::kCommands + index % 20,
            noise.payload.limbs[part] & (wild ? 0xFF : ~0ULL), mesh);
    }
    survive([&] { driver_.read(mesh, Register::kCtrl + noise.to); });
  }

  void write(Register offset, std::uint64_t value, int mesh) {
    survive([&] { driver_.perform(SetOp{mesh, static_cast<std::uint16_t>(offset), value}); });
  }

  template <class Access>
  static void survive(const Access& access) {
    try {
      access();
    } catch (const InputError&) {
      return;
    }
  }

  Simulation simulation_;
  const Machine& machine_ = simulation_.context().machine();
  Driver driver_{simulation_.meshes(), nullptr};
  std::uint64_t capabilities_ = capabilities();
  std::optional<Hang> hang_;
  Address data_;
  Program program_{machine_, 1};
};

/// The first byte chooses the machine, and the rest are `Noise`s. Hazards are checked.
inline Report run_noise(std::string_view bytes, Timing timing) {
  Random random(bytes.empty() ? 0 : static_cast<std::uint8_t>(bytes.front()));
  Machine machine = Program(random.pick(kRandomMeshes)).machine();
  randomise(machine, random);
  machine.meshes = random.pick({1, 1, 2, 4});
  for (bool* part :
       {&machine.agent_l2, &machine.unit_l2, &machine.unit_crossings, &machine.agent_crossings}) {
    *part = random.one_in(3);
  }
  NoisyHost host(machine, timing);
  for (std::size_t at = 1; at + sizeof(Noise) <= bytes.size(); at += sizeof(Noise)) {
    Noise noise{};
    std::memcpy(static_cast<void*>(&noise), &bytes[at], sizeof noise);
    host.perform(noise);
  }
  return host.finish();
}

}  // namespace ktsim::test
