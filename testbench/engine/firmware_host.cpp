// Puts the control core in front of a `Driver`, and says how its run ended.
#include "testbench/engine/firmware_host.h"

#include <fmt/format.h>

#include <utility>

#include "sc_models/control_core.h"
#include "sc_models/core_bus.h"
#include "testbench/engine/kernel_scope.h"
#include "testbench/engine/simulation.h"
#include "testbench/firmware/round_table.h"
#include "testbench/host/driver.h"

namespace ktsim {
namespace {

using State = ControlCore::State;

bool is_round(const Op& op) { return std::holds_alternative<Artifact>(op); }

/// The core and its bus need a kernel of their own, since a `Driver` starts and stops the card's.
class FirmwareHost final : private CoreBus::Outside {
 public:
  FirmwareHost(const Capture& capture, std::vector<HostedMesh> meshes, OpListener listener,
               const RunOptions& options)
      : capture_(capture),
        options_(options),
        image_(*options.firmware.image),
        driver_(std::move(meshes), nullptr, std::move(listener)),
        device_(*driver_.host().mesh(0).device),
        rounds_left_(std::ranges::count_if(capture.ops, is_round)),
        core_("core", capture.machine, core_options()),
        bus_("bus", capture.machine, image_, *this) {
    core_.bus.bind(bus_.core);
  }

  FirmwareResult run() {
    driver_.check(capture_);
    perform_while([](const Op& op) { return std::holds_alternative<WriteOp>(op); });
    sc_core::sc_start();
    const ControlCore::Status& status = core_.status();
    if (status.exception) std::rethrow_exception(status.exception);
    catch_up(status.cycle);
    if (status.state == State::kLooping && polled_)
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
    ControlCore::Options core{image_.entry, options_.firmware.instruction_limit, {}, {}};
    core.at_rest = [this](Cycle cycle) {
      if (options_.should_stop && options_.should_stop()) throw Stopped();
      catch_up(cycle);
      polled_.reset();
      return device_.at_rest();
    };
    const Context& context = *driver_.host().mesh(0).context;
    if (!context.observed<FirmwareStepped>()) return core;
    core.stepped = [&](Cycle cycle, Cycles cycles, std::uint32_t pc, std::uint32_t word) {
      const auto* symbol = image_.symbol_at(pc);
      context.emit(FirmwareStepped{options_.timing == Timing::kTimed ? cycle : kNever, cycles, pc,
                                   word, symbol != nullptr ? symbol->name : std::string_view()});
    };
    return core;
  }

  Cycle catch_up(Cycle cycle) override {
    device_.idle_until(cycle);
    return is_known(device_.now()) ? device_.now() : cycle;
  }

  std::uint64_t read(int mesh, Register offset) override {
    polled_ = {mesh, offset, driver_.read(mesh, offset)};
    return polled_->value;
  }

  void write(int mesh, Register offset, std::uint64_t value) override {
    driver_.perform(SetOp{mesh, static_cast<std::uint16_t>(offset), value});
  }

  bool access_memory(bool write, Address address, std::span<std::byte> bytes) override {
    if (!driver_.host().has_memory(address)) return false;
    driver_.host().act_for_core(true);
    driver_.perform(write ? Op(WriteOp{address, bytes}) : Op(ReadOp{address, bytes.size()}),
                    [&](auto piece) { std::ranges::copy(piece, bytes.begin()); });
    driver_.host().act_for_core(false);
    return true;
  }

  std::vector<std::uint32_t> next_round() override {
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

  void print(char character) override {
    if (options_.firmware.console) options_.firmware.console(character);
  }

  void exit(std::int32_t code) override {
    exit_code_ = code;
    core_.halt();
  }

  template <class Test>
  void perform_while(Test test) {
    for (; !hang_ && next_op_ < capture_.ops.size() && test(capture_.ops[next_op_]); ++next_op_) {
      driver_.host().number_next(next_op_);
      hang_ = driver_.perform(capture_.ops[next_op_], options_.output, capture_.data_file);
    }
    if (hang_) core_.halt();
  }

  [[nodiscard]] std::string cause(const ControlCore::Status& status) const {
    if (status.state == State::kTrapped) return to_string(status.trap);
    if (status.state == State::kLooping)
      return "an endless loop: the card is at rest, and the core's state repeats";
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
  Device& device_;
  std::size_t next_op_ = 0;
  std::ptrdiff_t rounds_left_;
  std::optional<Polled> polled_;  ///< The last read of a register since the core's mark.
  std::optional<Hang> hang_;
  std::optional<std::int32_t> exit_code_;
  ControlCore core_;
  CoreBus bus_;
};

}  // namespace

FirmwareResult run_firmware(const Capture& capture, std::vector<HostedMesh> meshes,
                            OpListener listener, const RunOptions& options) {
  const KernelScope kernel;
  const KernelScope::Active active(kernel);
  return FirmwareHost(capture, std::move(meshes), std::move(listener), options).run();
}

}  // namespace ktsim
