// A Verilated module as an `RtlDesign`. Only the file that `ktsim_add_rtl` generates includes it.
#pragma once

#include <verilated.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "testbench/cosim/seated_rtl.h"

namespace ktsim {

/// Inputs other than the port's stay at zero, except for the doubled clock of a pumped machine.
template <class Top>
class VerilatedDesign final : public RtlDesign {
 public:
  VerilatedDesign(const Machine& machine, const Plusargs& plusargs) : pumped_(machine.pumped) {
    std::vector<const char*> arguments{"ktsim"};
    for (const std::string& plusarg : plusargs) arguments.push_back(plusarg.c_str());
    context_.threads(1);
    context_.traceEverOn(true);
    context_.commandArgs(static_cast<int>(arguments.size()), arguments.data());
    top_ = std::make_unique<Top>(&context_);
    const double ticks = std::pow(10.0, -6 - context_.timeprecision()) / machine.clock_mhz;
    quarter_period_ = static_cast<std::uint64_t>(std::max(std::round(ticks / 4), 1.0));

    PortPins idle;
    top_->resetn = 0;
    for (int cycle = 0; cycle < kResetCycles; ++cycle) {
      settle(idle);
      clock();
    }
    top_->resetn = 1;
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

 private:
  static constexpr int kResetCycles = 16;
  static_assert(sizeof(decltype(Top::noc_in_data)) == sizeof(FlitWords) &&
                    sizeof(decltype(Top::noc_out_data)) == sizeof(FlitWords),
                "noc_in_data and noc_out_data must have 288 bits");

  /// `clk2x` rises with each edge of `clk`.
  void edge(bool level) {
    context_.timeInc(quarter_period_);
    if constexpr (requires { top_->clk2x; }) {
      if (pumped_) {
        top_->clk2x = 0;
        evaluate();
        top_->clk2x = 1;
      }
    }
    context_.timeInc(quarter_period_);
    top_->clk = level;
    evaluate();
  }

  void evaluate() {
    // System tasks find their context through this, and each node has its own.
    Verilated::threadContextp(&context_);
    top_->eval();
  }

  bool pumped_;
  std::uint64_t quarter_period_ = 1;
  VerilatedContext context_;
  std::unique_ptr<Top> top_;
};

template <class Top>
RtlNode verilated_at(std::uint8_t x, std::uint8_t y) {
  return {{x, y}, [](const Machine& machine, const Plusargs& plusargs) {
            return std::make_unique<VerilatedDesign<Top>>(machine, plusargs);
          }};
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
