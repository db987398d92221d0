// A platform's processor: a decoupled thread that runs a host program on control sockets.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <deque>
#include <stdexcept>

#include "sc_models/accelerator.h"
#include "sc_models/payload.h"
#include "testbench/host/driver.h"
#include "tests/support/random.h"

namespace ktsim::test {

struct CpuHabits {
  /// It runs ahead by up to this. With a seed each quantum is a random part of it.
  double quantum_ns = 1000;
  /// If it is set, each access picks one of the protocol's ways, and one of several widths.
  std::optional<std::uint64_t> seed{};
  bool sleeps = true;  ///< It waits for `status_changed`, where otherwise it polls.
};

template <unsigned Bits>
class PlatformCpu : public sc_core::sc_module {
 public:
  using Time = sc_core::sc_time;
  /// Writes or reads a mesh's DRAM.
  using Backdoor = std::function<void(bool write, Address, std::span<std::byte>)>;

  sc_core::sc_vector<tlm_utils::simple_initiator_socket<PlatformCpu, Bits>> sockets;
  std::function<void()> program;
  bool has_ended = false;
  /// The time and the value of each read.
  std::vector<std::pair<Time, std::uint64_t>> seen;
  int synchronisations = 0;

  PlatformCpu(const sc_core::sc_module_name& name, const Machine& machine, CpuHabits habits)
      : sc_core::sc_module(name),
        sockets("socket", static_cast<std::size_t>(machine.meshes)),
        habits_(habits),
        random_(habits.seed.value_or(0)),
        clock_(machine, Domain::kAgent),
        access_cycles_(machine.host_access_cycles) {
    // Under C++20 the vector's iterators compare ambiguously.
    for (int mesh = 0; mesh < machine.meshes; ++mesh)
      sockets[static_cast<std::size_t>(mesh)].register_nb_transport_bw(this,
                                                                       &PlatformCpu::backward);
    SC_THREAD(run);
    set_stack_size(1 << 20);
  }

  /// In the order of the meshes.
  void add_mesh(const Context& context, AcceleratorBase& accelerator, Backdoor backdoor) {
    meshes_.emplace_back(*this, context, accelerator, std::move(backdoor));
  }
  [[nodiscard]] Device& mesh(std::size_t index = 0) { return meshes_.at(index); }

  std::optional<Hang> play(const Capture& capture, std::vector<std::byte>& output) {
    std::vector<HostedMesh> hosted;
    hosted.reserve(meshes_.size());
    for (Mesh& each : meshes_) hosted.push_back({&each, &each.context});
    return replay(capture, hosted,
                  [&](auto bytes) { output.insert(output.end(), bytes.begin(), bytes.end()); });
  }

  /// One transaction, which takes no time of its own.
  tlm::tlm_response_status transport(std::size_t mesh, tlm::tlm_command command,
                                     std::uint64_t address, std::span<std::byte> bytes,
                                     std::span<unsigned char> enables = {}) {
    tlm::tlm_generic_payload& payload = pool_.take();
    prepare(payload, command, address, bytes);
    payload.set_byte_enable_ptr(enables.empty() ? nullptr : enables.data());
    payload.set_byte_enable_length(static_cast<unsigned>(enables.size()));
    if (habits_.seed && random_.one_in(3)) {
      without_blocking(mesh, payload);
    } else {
      sockets[mesh]->b_transport(payload, local_);
    }
    const tlm::tlm_response_status status = payload.get_response_status();
    payload.release();
    return status;
  }

  void pass(Cycles cycles) {
    local_ = clock_.until(clock_.after(local_) + cycles);
    if (local_ >= quantum_) synchronise();
  }
  void synchronise() {
    ++synchronisations;
    wait(std::exchange(local_, Time()));
    quantum_ = {habits_.quantum_ns * (habits_.seed ? random_.below(101) / 100.0 : 1),
                sc_core::SC_NS};
  }

 private:
  SC_HAS_PROCESS(PlatformCpu);
  static constexpr Cycles kQuietCycles = 256;

  struct Mesh final : Device {
    Mesh(PlatformCpu& its_cpu, const Context& its_context, AcceleratorBase& its_accelerator,
         Backdoor its_backdoor)
        : cpu(its_cpu),
          context(its_context),
          accelerator(its_accelerator),
          backdoor(std::move(its_backdoor)) {}

    void write_memory(Address to, std::span<const std::byte> bytes) override {
      if (is_staged(context, to)) return accelerator.staging_store().write(to, bytes);
      backdoor(true, to, {const_cast<std::byte*>(bytes.data()), bytes.size()});
    }
    void read_memory(Address from, std::span<std::byte> out) override {
      is_staged(context, from) ? accelerator.staging_store().read(from, out)
                               : backdoor(false, from, out);
    }
    std::uint64_t read(Register offset) override {
      const std::uint64_t value = cpu.access(*this, tlm::TLM_READ_COMMAND, offset, 0);
      if (!cpu.habits_.sleeps) cpu.seen.emplace_back(sc_core::sc_time_stamp() + cpu.local_, value);
      return value;
    }
    void write(Register offset, std::uint64_t value) override {
      cpu.access(*this, tlm::TLM_WRITE_COMMAND, offset, value);
    }
    bool await_dispatch() override {
      return poll(Register::kProgStat, [](std::uint64_t value) { return value % 2 == 0; });
    }
    bool await_signals(NodeId node, std::uint16_t count) override {
      return poll(node_status_register(node), [count](std::uint64_t value) {
        const auto status = decode_register<NodeStatus>(value);
        return status.seen && static_cast<std::int16_t>(status.count - count) >= 0;
      });
    }
    bool await_change(Register /*offset*/, std::uint64_t /*mask*/) override {
      return cpu.linger(accelerator);
    }
    [[nodiscard]] Cycle now() const override {
      return context.clocks().in_mesh(Domain::kAgent, cpu.clock_.after(cpu.local_));
    }
    void align() override {}
    void settle() override {
      do cpu.pass(kQuietCycles);
      while (!cpu.is_at_rest());
    }
    [[nodiscard]] std::vector<Blockage> blockages() const override {
      return accelerator.blockages();
    }

    template <class Test>
    bool poll(Register offset, Test is_met) {
      while (!is_met(read(offset))) {
        if (!cpu.linger(accelerator)) return is_met(read(offset));
      }
      return true;
    }

    PlatformCpu& cpu;
    const Context& context;
    AcceleratorBase& accelerator;
    Backdoor backdoor;
  };

  void run() {
    synchronise();
    program();
    synchronise();
    has_ended = true;
  }

  bool is_at_rest() {
    synchronise();
    wait(sc_core::SC_ZERO_TIME);
    return std::ranges::all_of(meshes_, [](Mesh& each) { return each.accelerator.at_rest(); });
  }

  /// Between two polls. False once nothing has happened for a while, and nothing will.
  bool linger(AcceleratorBase& accelerator) {
    if (habits_.sleeps) {
      synchronise();
      wait(clock_.length_of(16 * kQuietCycles), accelerator.status_changed());
      if (accelerator.status_changed().triggered()) return true;
    } else if (++polls_ % 4096 != 0) {
      return true;
    }
    const bool rested = std::exchange(rested_, is_at_rest());
    return !rested || !rested_;
  }

  std::uint64_t access(Mesh& mesh, tlm::tlm_command command, Register offset, std::uint64_t value) {
    const auto index = static_cast<std::size_t>(mesh.context.mesh());
    const auto bytes = std::as_writable_bytes(std::span(&value, 1));
    const auto address = static_cast<std::uint64_t>(offset);
    if (command == tlm::TLM_WRITE_COMMAND) rested_ = false;
    // A read in parts could tear.
    const int way = habits_.seed && command == tlm::TLM_WRITE_COMMAND ? random_.below(4) : 0;
    bool is_ok = true;
    pass(access_cycles_);
    for (std::size_t half = 0; half < (way >= 2 ? 2 : 1); ++half) {
      std::array<unsigned char, kRegisterBytes> enables{};
      std::fill_n(enables.begin() + 4 * half, 4, TLM_BYTE_ENABLED);
      is_ok = is_ok && tlm::TLM_OK_RESPONSE ==
                           (way == 2   ? transport(index, command, address + 4 * half,
                                                   bytes.subspan(4 * half, 4))
                            : way == 3 ? transport(index, command, address, bytes, enables)
                                       : transport(index, command, address, bytes));
    }
    if (!is_ok) throw std::runtime_error(mesh.accelerator.refusal());
    return value;
  }

  void without_blocking(std::size_t mesh, tlm::tlm_generic_payload& payload) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    if (sockets[mesh]->nb_transport_fw(payload, phase, local_) == tlm::TLM_COMPLETED) return;
    wait(answered_);
    local_ = Time();
    if (std::exchange(owes_end_, false))
      sockets[mesh]->nb_transport_fw(payload, phase = tlm::END_RESP, local_);
  }

  tlm::tlm_sync_enum backward(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& phase,
                              Time& delay) {
    if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
    answered_.notify(delay);
    const auto status = random_.pick({tlm::TLM_ACCEPTED, tlm::TLM_UPDATED, tlm::TLM_COMPLETED});
    owes_end_ = status == tlm::TLM_ACCEPTED;
    if (status == tlm::TLM_UPDATED) phase = tlm::END_RESP;
    return status;
  }

  CpuHabits habits_;
  Random random_;
  Clock clock_;
  Cycles access_cycles_;
  std::deque<Mesh> meshes_;
  PayloadPool<tlm::tlm_generic_payload> pool_;
  Time local_;
  Time quantum_;
  sc_core::sc_event answered_;
  bool owes_end_ = false;
  bool rested_ = false;
  int polls_ = 0;
};

}  // namespace ktsim::test
