// The C driver, on the host and on the control core, against the host-driven run.
#include "firmware/driver/driver.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "ktsim.h"
#include "testbench/firmware/round_table.h"
#include "testbench/input/machine_file.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

class CDriver : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    ASSERT_EQ(box_.ktsim({"run", path_, "--out", "host.bin"}).status, 0);
    expected_ = box_.read("host.bin");
    ASSERT_NE(expected_.find_first_not_of('\0'), std::string::npos);
  }

  const std::string path_ = example(GetParam());
  const Capture capture_ = load_capture(path_);
  Sandbox box_;
  std::string expected_;
};

TEST_P(CDriver, GivesTheSameBytesOnTheHost) {
  box_.write("machine.json", to_json(capture_.machine).dump());
  ktsim_machine* card = nullptr;
  ASSERT_EQ(ktsim_machine_create(box_.path("machine.json").c_str(), nullptr, KTSIM_TIMED, &card),
            KTSIM_OK)
      << ktsim_message();
  const std::unique_ptr<ktsim_machine, void (*)(ktsim_machine*)> owner(card, ktsim_machine_destroy);

  unit units[MESH_NODES];
  const MeshMap& map = capture_.machine.map;
  ASSERT_EQ(driver_enumerate(card, units), std::ssize(map.units()));
  for (const unit& found : std::span(units, map.units().size())) {
    EXPECT_EQ(map.kind(NodeId::unpack(found.node)),
              found.type == UNIT_CLUSTER ? NodeKind::kCluster : NodeKind::kVectorCore);
  }

  std::string bytes;
  for (const Op& op : capture_.ops) {
    if (const auto* write = std::get_if<WriteOp>(&op)) {
      ktsim_machine_write_block(card, write->address.value, write->bytes.data(),
                                write->bytes.size());
    } else if (const auto* read = std::get_if<ReadOp>(&op)) {
      bytes.resize(bytes.size() + read->size);
      ktsim_machine_read_block(card, read->address.value, &bytes[bytes.size() - read->size],
                               read->size);
    } else {
      const std::vector<std::uint32_t> table = round_table(&std::get<Artifact>(op));
      const auto* head = reinterpret_cast<const struct round*>(table.data());
      ASSERT_EQ(driver_run(card, head, reinterpret_cast<const step*>(head + 1)), DRIVER_OK);
    }
  }
  EXPECT_TRUE(bytes == expected_);
}

TEST_P(CDriver, GivesTheSameBytesOnTheControlCore) {
  if (std::string_view(KTSIM_DRIVER_ELF).empty()) GTEST_SKIP() << "there is no cross compiler";
  for (const char* mode : {"timed", "fast"}) {
    const CommandResult result =
        box_.ktsim({"run", path_, "--firmware", KTSIM_DRIVER_ELF, "--mode", mode, "--out", mode});
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_TRUE(box_.read(mode) == expected_) << mode;
    EXPECT_THAT(result.out, HasSubstr("exit code 0"));
    for (const NodeId node : capture_.machine.map.units())
      EXPECT_THAT(result.out, HasSubstr(to_string(node) + "\n"));
  }
}

INSTANTIATE_TEST_SUITE_P(Examples, CDriver,
                         testing::Values("recordings/matmul_32x128x32",
                                         "recordings/all_units_at_once", "transformer_block"));

TEST(CDriverOnTheCore, KeepsTheLinesOfAssembly) {
  if (std::string_view(KTSIM_DRIVER_ELF).empty()) GTEST_SKIP() << "there is no cross compiler";
  const Sandbox box;
  ASSERT_EQ(box.ktsim({"disasm", example("recordings/matmul_32x128x32"), "--out", "m.kasm"}).status,
            0);
  EXPECT_EQ(box.ktsim({"run", "m.kasm", "--firmware", KTSIM_DRIVER_ELF, "--trace", "t.txt"}).status,
            0);
  EXPECT_THAT(box.read("t.txt"), HasSubstr("m.kasm:"));
}

TEST(CDriverOnTheCore, ReportsTheFaultsAndHangsOfItsRounds) {
  if (std::string_view(KTSIM_DRIVER_ELF).empty()) GTEST_SKIP() << "there is no cross compiler";
  const Sandbox box;
  const CommandResult fault =
      box.ktsim({"run", example("recordings/fault_4_opcode"), "--firmware", KTSIM_DRIVER_ELF});
  EXPECT_EQ(fault.status, 1);
  EXPECT_THAT(fault.err, HasSubstr("signals code 4"));

  Capture capture = load_capture(example("recordings/matmul_32x128x32"));
  for (Op& op : capture.ops) {
    if (auto* round = std::get_if<Artifact>(&op)) ++std::get<Await>(round->steps.back()).count;
  }
  box.save("hangs", capture);
  const CommandResult hang = box.ktsim({"run", "hangs", "--firmware", KTSIM_DRIVER_ELF});
  EXPECT_EQ(hang.status, 1);
  EXPECT_THAT(hang.err, HasSubstr("an endless loop"));
  EXPECT_THAT(hang.err, HasSubstr("a signal that cluster (1,1) never sends"));
}

}  // namespace
}  // namespace ktsim::test
