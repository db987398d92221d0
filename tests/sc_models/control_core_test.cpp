// The control core as one initiator among a platform's modules, with no host.
#include "sc_models/control_core.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <tlm_utils/passthrough_target_socket.h>

#include <cstring>

#include "sc_models/accelerator.h"
#include "sc_models/core_bus.h"
#include "sc_models/dram.h"
#include "testbench/engine/kernel_scope.h"
#include "tests/support/program.h"

namespace ktsim::test {
namespace {

/// Keeps the words that are stored outside the core's RAM and the card.
struct Console : sc_core::sc_module {
  explicit Console(const sc_core::sc_module_name& name) : sc_core::sc_module(name) {
    socket.register_b_transport(this, &Console::store);
  }
  void store(tlm::tlm_generic_payload& transaction, sc_core::sc_time& /*delay*/) {
    std::memcpy(&words.emplace_back(), transaction.get_data_ptr(), sizeof(std::uint32_t));
    transaction.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm_utils::passthrough_target_socket<Console> socket{"socket"};
  std::vector<std::uint32_t> words;
};

TEST(ControlCoreInAPlatform, SleepsUntilTheAcceleratorInterruptsIt) {
  const auto header =
      static_cast<std::uint32_t>(Header{kCluster, kAgent, FlitType::kControl}.packed());
  const std::vector<std::uint32_t> code = {
      0x100002b7,      // lui t0, 0x10000
      0x30000337,      // lui t1, 0x30000
      0x00400513,      // li a0, 4
      0x02a32023,      // sw a0, 0x20(t1): IRQ_EN, for the mailbox
      0x02032223,      // sw zero, 0x24(t1)
      header | 0x537,  // lui a0: a control request from (0,1) to (1,1)
      0x12a32023,      // sw a0, 0x120(t1)
      0x12032223,      // sw zero, 0x124(t1)
      0x14032023,      // sw zero, 0x140(t1): TX_KICK
      0x14032223,      // sw zero, 0x144(t1)
      0x10500073,      // wfi
      0xc0002573,      // rdcycle a0
      0x00a2a023,      // sw a0, 0(t0)
      0xc0202573,      // rdinstret a0
      0x00a2a023,      // sw a0, 0(t0)
      0x01832503,      // lw a0, 0x18(t1): IRQ_STAT
      0x00a2a023,      // sw a0, 0(t0)
      0x0000006f,      // j .
  };
  rv32::Image image;
  const auto bytes = std::as_bytes(std::span(code));
  image.segments.push_back({rv32::kRamBase, {bytes.begin(), bytes.end()}});

  for (const Timing timing : kBothModes) {
    const KernelScope kernel;
    const KernelScope::Active active(kernel);
    const Context context;
    Accelerator tpu("tpu", context, timing);
    Dram dram("dram", context.machine());
    ControlCore core("core", context);
    CoreBus bus("bus", context.machine());
    Console console("console");
    sc_core::sc_signal<bool> interrupt;
    tpu.dram_reads.bind(dram.reads);
    tpu.dram_writes.bind(dram.writes);
    tpu.interrupt.bind(interrupt);
    core.interrupts.bind(interrupt);
    core.bus.bind(bus.core);
    bus.control[0].bind(tpu.control);
    bus.memory.bind(dram.host);
    bus.others.bind(console.socket);
    bus.load(image);
    core.start({rv32::kRamBase});
    sc_core::sc_start();

    EXPECT_EQ(core.status().state, ControlCore::State::kLooping);
    ASSERT_EQ(console.words.size(), 3U);
    EXPECT_THAT(console.words[0], testing::AllOf(testing::Gt(20U), testing::Lt(80U)));
    EXPECT_EQ(console.words[1], 13U);
    EXPECT_EQ(console.words[2], kMailArrived);
  }
}

}  // namespace
}  // namespace ktsim::test
