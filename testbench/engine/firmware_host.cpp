// Shows the control core's accesses to a `Driver`, serves its own registers, and says how its run
// ended.
#include "testbench/engine/firmware_host.h"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "sc_models/payload.h"
#include "testbench/engine/simulation.h"
#include "testbench/engine/timed_machine.h"
#include "testbench/firmware/round_table.h"
#include "testbench/host/driver.h"

namespace ktsim {
namespace {

using State = ControlCore::State;

constexpr std::uint32_t kConsole = 0x1000'0000;
constexpr std::uint32_t kExit = 0x1000'0004;
constexpr std::uint32_t kNextRound = 0x1000'0008;
constexpr std::uint32_t kRoundTable = 0x2000'0000;

bool is_round(const Op& op) { return std::holds_alternative<Artifact>(op); }

class FirmwareHost {
 public:
  FirmwareHost(const Capture& capture, Simulation& simulation, const RunOptions& options)
      : capture_(capture),
        options_(options),
        image_(*options.firmware.image),
        driver_(simulation.meshes(), nullptr, simulation.listener()),
        machine_(simulation.machine_with_core()),
        rounds_left_(std::ranges::count_if(capture.ops, is_round)) {}

  FirmwareResult run() {
    driver_.check(capture_);
    perform_while([](const Op& op) { return std::holds_alternative<WriteOp>(op); });
    machine_.start_core(image_, core_options());
    const auto poll = [this] {
      if (options_.should_stop && options_.should_stop()) throw Stopped();
    };
    while (const CoreGate::Access* access = machine_.next_core_access(poll)) {
      const bool is_taken = serve(*access);
      access->transaction.set_response_status(is_taken ? tlm::TLM_OK_RESPONSE
                                                       : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    const ControlCore::Status& status = machine_.core_status();
    if (status.state == State::kLooping && status.polls && polled_)
      hang_ = driver_.give_up(polled_->mesh, polled_->offset, polled_->value);
    if (exit_code_ && rounds_left_ == 0) perform_while(std::not_fn(is_round));
    if (!hang_) driver_.settle();
    return {report(status), hang_};
  }

 private:
  struct Polled {
    int mesh;
    Register offset;
    std::uint64_t value;
  };

  ControlCore::Options core_options() {
    ControlCore::Options core{image_.entry, options_.firmware.instruction_limit};
    const Context& context = *driver_.host().mesh(0).context;
    if (!context.observed<FirmwareStepped>()) return core;
    core.stepped = [&](Cycle cycle, Cycles cycles, std::uint32_t pc, std::uint32_t word) {
      const auto* symbol = image_.symbol_at(pc);
      context.emit(FirmwareStepped{options_.timing == Timing::kTimed ? cycle : kNever, cycles, pc,
                                   word, symbol != nullptr ? symbol->name : std::string_view()});
    };
    return core;
  }

  /// False if nothing takes it.
  bool serve(const CoreGate::Access& access) {
    const bool write = access.transaction.is_write();
    const std::uint64_t address = access.transaction.get_address();
    const std::span<std::byte> bytes = bytes_of(access.transaction);
    if (write) polled_.reset();
    switch (access.to) {
      case CoreGate::Access::To::kControl:
        watch_register(write, access.mesh, static_cast<Register>(address), bytes);
        return true;
      case CoreGate::Access::To::kMemory: return access_memory(write, {address}, bytes);
      case CoreGate::Access::To::kOthers: break;
    }
    return write ? write_own_register(address, bytes) : read_round_table(address, bytes);
  }

  void watch_register(bool write, int mesh, Register offset, std::span<const std::byte> bytes) {
    const auto value = [bytes] {
      std::uint64_t whole = 0;
      std::memcpy(&whole, bytes.data(), sizeof whole);
      return whole;
    };
    const auto let_through = [&] {
      machine_.let_core_through();
      return value();
    };
    if (!write) {
      polled_ = {mesh, offset, driver_.read(mesh, offset, let_through)};
      return;
    }
    const SetOp set{mesh, static_cast<std::uint16_t>(offset), value()};
    // The clocks' generators are the host's, and no part of a mesh.
    if (offset == Register::kClockDividers) return static_cast<void>(driver_.perform(set));
    driver_.watch(set, let_through);
  }

  bool write_own_register(std::uint64_t address, std::span<const std::byte> bytes) {
    std::int32_t value = 0;
    if (bytes.size() != sizeof value && (address != kConsole || bytes.size() != 1)) return false;
    std::memcpy(&value, bytes.data(), bytes.size());
    if (address == kConsole && options_.firmware.console)
      options_.firmware.console(static_cast<char>(value));
    if (address == kExit) {
      exit_code_ = value;
      machine_.halt_core();
    }
    if (address == kNextRound) round_ = next_round();
    return address == kConsole || address == kExit || address == kNextRound;
  }

  bool read_round_table(std::uint64_t address, std::span<std::byte> bytes) const {
    const auto table = std::as_bytes(std::span(round_));
    if (address < kRoundTable || address - kRoundTable + bytes.size() > table.size()) return false;
    std::memcpy(bytes.data(), &table[address - kRoundTable], bytes.size());
    return true;
  }

  bool access_memory(bool write, Address address, std::span<std::byte> bytes) {
    if (!driver_.host().has_memory(address)) return false;
    driver_.host().act_for_core(true);
    driver_.perform(write ? Op(WriteOp{address, bytes}) : Op(ReadOp{address, bytes.size()}),
                    [&](auto piece) { std::ranges::copy(piece, bytes.begin()); });
    driver_.host().act_for_core(false);
    return true;
  }

  std::vector<std::uint32_t> next_round() {
    driver_.settle();
    driver_.expect(nullptr);
    // The last reads wait for the exit, since the firmware may have work of its own.
    if (rounds_left_ == 0) return round_table(nullptr);
    perform_while(std::not_fn(is_round));
    if (hang_) return round_table(nullptr);
    --rounds_left_;
    driver_.host().number_next(next_op_);
    const Artifact* round = &std::get<Artifact>(capture_.ops[next_op_++]);
    driver_.expect(round);
    return round_table(round);
  }

  template <class Test>
  void perform_while(Test test) {
    for (; !hang_ && next_op_ < capture_.ops.size() && test(capture_.ops[next_op_]); ++next_op_) {
      driver_.host().number_next(next_op_);
      hang_ = driver_.perform(capture_.ops[next_op_], options_.output, capture_.data_file);
    }
    if (hang_) machine_.halt_core();
  }

  [[nodiscard]] std::string cause(const ControlCore::Status& status) const {
    if (status.state == State::kTrapped) return to_string(status.trap);
    if (status.state == State::kLooping)
      return "an endless loop: the card is at rest, and the core's state repeats";
    if (status.state == State::kWaiting)
      return "a wait for an interrupt that never comes: the card is at rest. Set its cause in "
             "IRQ_EN before the work starts";
    if (status.state == State::kAtLimit)
      return fmt::format("no exit after {} instructions, the firmware limit", status.instructions);
    if (!exit_code_) return "the host hangs before it can hand the next round over";
    if (*exit_code_ != 0) return fmt::format("the firmware exits with code {}", *exit_code_);
    if (rounds_left_ == 0) return {};
    return fmt::format("the firmware exits, and has not asked for {} of the capture's rounds",
                       rounds_left_);
  }

  [[nodiscard]] FirmwareReport report(const ControlCore::Status& status) const {
    FirmwareReport report{image_.source, status.instructions, {}, exit_code_, status.pc};
    if (options_.timing == Timing::kTimed) report.cycles = status.cycle.count;
    if (const auto* symbol = image_.symbol_at(status.pc))
      report.symbol = fmt::format("{}+{:#x}", symbol->name, status.pc - symbol->address);
    report.instruction = rv32::to_text(status.word, status.pc);
    report.problem = cause(status);
    if (!report.problem.empty())
      report.outcome =
          exit_code_ || status.state == State::kTrapped ? Outcome::kFault : Outcome::kHang;
    return report;
  }

  const Capture& capture_;
  const RunOptions& options_;
  const rv32::Image& image_;
  Driver driver_;
  TimedMachine& machine_;
  std::vector<std::uint32_t> round_;
  std::size_t next_op_ = 0;
  std::ptrdiff_t rounds_left_;
  std::optional<Polled> polled_;  ///< The last read of a register since the core's last store.
  std::optional<Hang> hang_;
  std::optional<std::int32_t> exit_code_;
};

}  // namespace

FirmwareResult run_firmware(const Capture& capture, Simulation& simulation,
                            const RunOptions& options) {
  return FirmwareHost(capture, simulation, options).run();
}

}  // namespace ktsim
