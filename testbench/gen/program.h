// Builds a capture an instruction at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "isa/vector/walk.h"
#include "testbench/gen/instructions.h"
#include "testbench/input/capture.h"
#include "testbench/io/random.h"

namespace ktsim::gen {

using Bytes = std::vector<std::byte>;

/// The words of fp16 behind one L1 entry.
inline constexpr int kFp16EntryWords = kFp16EntryBytes / kWordBytes;

class Program {
 public:
  /// `map` is a preset's name, or rows split by `/`. `seed` chooses the data. The machine is
  /// a plain top: not pumped, and with every erratum.
  explicit Program(std::string_view map = "min", std::uint64_t seed = 1);
  Program(const Machine& machine, std::uint64_t seed);

  [[nodiscard]] Machine& machine() { return capture_.machine; }

  /// Memory that nothing else uses.
  Address allocate(int words);
  /// The same, written by the host before the round that is open.
  Address data(Bytes bytes);
  /// Random fp16 values of either sign, with magnitudes from 1/8 to 4.
  Address random_fp16(int words);
  /// The same, in memory that is allocated already.
  void put_random_fp16(Address to, int words);
  Address random_entries(int entries) { return random_fp16(entries * kFp16EntryWords); }
  /// The same, with zeros, subnormals, the largest values, infinities and NaNs among them.
  Address awkward_fp16(int words);
  /// One fp16 value, over and over.
  Address constant_fp16(int words, std::uint16_t bits);
  /// Memory that the host reads once the last round is over.
  Address output(int words);

  /// Instructions that follow one another to the same node share a kick. When the staging slots
  /// are full, the round ends.
  Program& send(NodeId node, const Word& payload);
  Program& send(NodeId node, const ClusterInstruction& instruction);
  Program& send(NodeId node, const VectorCommand& command);
  Program& send(NodeId node, std::initializer_list<ClusterInstruction> instructions);

  /// Sets all five fields of a descriptor.
  Program& describe(NodeId core, int ad, const Descriptor& descriptor);
  /// Descriptors of consecutive words, in memory and in L1.
  Program& describe_memory(NodeId core, int ad, Address base, int words);
  Program& describe_l1(NodeId core, int ad, int words);
  Program& upload(NodeId core, const Kernel& kernel, int pc = 0);
  /// Uploads a kernel and runs it.
  Program& launch(NodeId core, const Kernel& kernel);

  /// Tells the host that a node will also acknowledge this many bursts. A negative count makes it
  /// wait for fewer signals than come.
  Program& expect_acks(NodeId node, int count);
  /// Waits for all the signals that a node owes.
  Program& await(NodeId node);
  /// Each round starts with a credit of 512.
  Program& seed_credit(int credit);
  /// Awaits every node. Memory settles before the next round.
  Program& end_round();
  /// Ends the round unless it has room for this many more instructions.
  Program& reserve(int slots);
  /// Ends the round, and then reads.
  Program& read(Address from, int words);

  /// The program so far, with its round ended and its outputs read.
  [[nodiscard]] Capture capture() const;

 private:
  void add_step(const Step& step);
  int ordinary_fp16();

  Capture capture_;
  Artifact round_;
  std::map<NodeId, int> owed_;
  std::vector<ReadOp> outputs_;
  Address next_free_{0x8010'0000};
  Random random_;
};

}  // namespace ktsim::gen
