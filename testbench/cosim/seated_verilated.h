// A Verilated module as an `RtlDesign`. Only the file that `ktsim_add_rtl` generates includes it.
#pragma once

#include <verilated.h>
#include <verilated_vcd_c.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "testbench/cosim/seated_rtl.h"

namespace ktsim {

/// Verilator's dump, kept in memory.
class VerilatedDump final : private VerilatedVcdFile {
 public:
  template <class Top>
  explicit VerilatedDump(Top& top) {
    top.trace(&dump_, kAllLevels);
    dump_.open("dump");
  }

  std::string take() {
    dump_.dump(++samples_);
    dump_.flush();
    return std::exchange(text_, {});
  }

 private:
  static constexpr int kAllLevels = 99;

  bool open(const std::string& /*name*/) override { return true; }
  void close() override {}
  ssize_t write(const char* bytes, ssize_t size) override {
    text_.append(bytes, static_cast<std::size_t>(size));
    return size;
  }

  std::string text_;
  std::uint64_t samples_ = 0;
  VerilatedVcdC dump_{this};
};

/// Inputs other than the port's stay at zero, except for the doubled clock of a pumped machine.
template <class Top, bool kHasWaves>
class VerilatedDesign final : public RtlDesign {
 public:
  VerilatedDesign(const Machine& machine, const Plusargs& plusargs) : pumped_(machine.pumped) {
    std::vector<const char*> arguments{"ktsim"};
    for (const std::string& plusarg : plusargs) arguments.push_back(plusarg.c_str());
    context_.threads(1);
    context_.traceEverOn(true);
    context_.commandArgs(static_cast<int>(arguments.size()), arguments.data());
    top_ = std::make_unique<Top>(&context_);
    period_ = std::pow(10.0, -6 - context_.timeprecision()) / machine.clock_mhz;

    PortPins idle;
    top_->resetn = 0;
    for (int cycle = 0; cycle < kResetCycles; ++cycle) {
      settle(idle);
      clock();
    }
    top_->resetn = 1;
    quarter_ = 0.25;
  }

  ~VerilatedDesign() override {
    Verilated::threadContextp(&context_);
    try {
      if (!context_.gotFinish()) top_->final();
    } catch (const RtlStopped&) {
      // The run is over, and the design has printed its own message.
    }
  }

  void settle(PortPins& pins) override {
    std::ranges::copy(words_of(pins.in.flit), top_->noc_in_data.data());
    top_->noc_in_valid = pins.in.valid;
    top_->noc_out_busy = pins.out.busy;
    if (top_->clk) {
      edge(false);
    } else {
      evaluate();
    }
    pins.in.busy = top_->noc_in_busy;
    pins.out.valid = top_->noc_out_valid;
    if (pins.out.valid) {
      pins.out.flit = flit_from_words(
          std::span<const std::uint32_t, kFlitWords>(top_->noc_out_data.data(), kFlitWords));
    }
  }

  void clock() override { edge(true); }

  void retired(std::vector<RetiredWrite>& writes) override {
    if constexpr (requires { top_->retire_mask; }) {
      using Values = decltype(RetiredWrite::values);
      for (std::size_t port = 0; port < sizeof top_->retire_data / sizeof(Values); ++port) {
        const auto mask = slice<LaneMask>(top_->retire_mask, port);
        if (mask == 0) continue;
        writes.push_back({slice<std::uint8_t>(top_->retire_place, port),
                          slice<std::uint16_t>(top_->retire_index, port),
                          slice<std::uint8_t>(top_->retire_chunk, port), mask,
                          slice<Values>(top_->retire_data, port)});
        if constexpr (requires { top_->retire_pc; }) {
          if (const auto pc = slice<std::int16_t>(top_->retire_pc, port); pc >= 0)
            writes.back().pc = pc;
        }
      }
    }
  }

  std::string dump() override {
    if constexpr (kHasWaves) {
      Verilated::threadContextp(&context_);
      if (!dump_) dump_ = std::make_unique<VerilatedDump>(*top_);
      return dump_->take();
    }
    return {};
  }

 private:
  static constexpr int kResetCycles = 16;
  static_assert(sizeof(decltype(Top::noc_in_data)) == sizeof(FlitWords) &&
                    sizeof(decltype(Top::noc_out_data)) == sizeof(FlitWords),
                "noc_in_data and noc_out_data must have 288 bits");

  /// One port's share of a retirement signal.
  template <class Part, class Signal>
  static Part slice(const Signal& signal, std::size_t port) {
    static_assert(sizeof signal >= sizeof(Part) * (sizeof(decltype(Top::retire_data)) / 64),
                  "a retirement signal is too narrow for the ports that retire_data has");
    Part part;
    std::memcpy(&part, reinterpret_cast<const char*>(&signal) + port * sizeof part, sizeof part);
    return part;
  }

  /// Each instant is rounded by itself, so the design's time stays the model's.
  void pass_quarter() {
    cycles_ += quarter_;
    context_.time(static_cast<std::uint64_t>(std::llround(cycles_ * period_)));
  }

  /// `clk2x` rises with each edge of `clk`.
  void edge(bool level) {
    pass_quarter();
    if constexpr (requires { top_->clk2x; }) {
      if (pumped_) {
        top_->clk2x = 0;
        evaluate();
        top_->clk2x = 1;
      }
    }
    pass_quarter();
    top_->clk = level;
    evaluate();
  }

  void evaluate() {
    // System tasks find their context through this, and each node has its own.
    Verilated::threadContextp(&context_);
    top_->eval();
  }

  bool pumped_;
  double period_ = 1;  ///< In the design's unit of time.
  double cycles_ = 0;
  double quarter_ = 0.25 / kResetCycles;  ///< All of the reset is the model's cycle 0.
  VerilatedContext context_;
  std::unique_ptr<Top> top_;
  std::conditional_t<kHasWaves, std::unique_ptr<VerilatedDump>, std::monostate> dump_;
};

template <class Top, bool kHasWaves>
RtlNode verilated_at(std::uint8_t x, std::uint8_t y, const char* token) {
  return {{x, y},
          [](const Machine& machine, const Plusargs& plusargs) {
            return std::make_unique<VerilatedDesign<Top, kHasWaves>>(machine, plusargs);
          },
          token};
}

}  // namespace ktsim

// Verilator's own versions of these three end the process, which would lose the report.
void vl_fatal(const char* file, int line, const char* /*scope*/, const char* message) {
  Verilated::threadContextp()->gotFinish(true);
  Verilated::runFlushCallbacks();
  const bool placed = file != nullptr && *file != '\0' && line != 0;
  throw ktsim::RtlStopped((placed ? file + (":" + std::to_string(line)) + ": " : "") + message);
}

void vl_stop(const char* file, int line, const char* scope) {
  vl_fatal(file, line, scope, "$stop, $error, $fatal or a failed assertion");
}

void vl_finish(const char* file, int line, const char* scope) {
  vl_fatal(file, line, scope, "$finish");
}
