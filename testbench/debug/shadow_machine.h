// Does a machine's instructions again in float64.
#pragma once

#include <unordered_map>

#include "isa/unit/per_unit.h"
#include "testbench/debug/dataflow.h"

namespace ktsim {

/// Each element is computed twice. `kFar` goes back to the host's inputs. `kNear` starts afresh, in
/// each round, from what the hardware has in memory.
using Shadowed [[gnu::vector_size(2 * sizeof(double))]] = double;
enum : std::uint8_t { kFar, kNear };
using ShadowLanes = std::array<Shadowed, kLanes>;

/// Where it knows nothing better, such as for packed operands, it takes the machine's own values.
class ShadowMachine final : public Dataflow {
 public:
  using Dataflow::Dataflow;

  enum class Format : std::uint8_t { kUnknown, kFp16, kFp32 };
  struct Held {
    Format format{};
    ShadowLanes values{};  ///< Of fp32, only the first eight.
  };
  static constexpr std::size_t elements_of(Format format) {
    return format == Format::kFp32 ? kLanes / 2 : kLanes;
  }
  [[nodiscard]] static double element_of(const Word& word, Format format, std::size_t index);

  /// Ends a round. Calls `visit(mesh, address, held)` for each word of memory that it has written.
  void take_written(const std::function<void(int, Address, const Held&)>& visit);
  /// The most by which a sum has been smaller than its terms since the last call, and which it was.
  std::pair<double, std::string> take_cancellation();

  /// A host often reads a tensor only to write it back in another layout. Such runs of four
  /// elements are known by their bits, and keep their `kFar` values.
  void host_reads(const ReadOp& read);
  void host_writes(const WriteOp& write);

 private:
  using Register = Indexed<ShadowLanes, kRegisterChunks>;
  struct Core {
    bool has_begun = false;
    Indexed<Register, kVectorRegisters> vectors{};
    Indexed<std::optional<double>, 2 * kVectorRegisters> scalars{};
  };
  struct Operand {
    bool is_known = false;
    std::array<Shadowed, kEntryLanes * kBlockLength> values{};  ///< Lane by lane.
    double energy = 0;                                          ///< The sum of their squares.
  };
  struct Sums {
    ShadowLanes values{};
    double energy =
        0;  ///< What the sum of their squares would be, if the terms' signs were random.
  };
  struct Cluster {
    std::vector<Operand> entries;
    std::vector<Sums> tile;
  };
  /// Memory keeps `kFar` alone, and in less room.
  struct Stored {
    Format format{};
    std::array<float, kLanes> values{};
  };
  /// The squares of one instruction's terms and results.
  struct Balance {
    double terms = 0;
    double results = 0;
  };

  void copy(WordPlace to, std::optional<WordPlace> from) override;
  void drain(WordPlace to, WordPlace sub_tile) override;
  void fill(WordPlace entry, std::optional<WordPlace> from, bool quantises) override;
  void sweep(int mesh, const SweepComputed& event) override;
  void step(int mesh, const KernelStepBegan& event) override;

  /// With the format that it was written in, or else `kUnknown`.
  Held held_at(WordPlace place);
  /// The same, read as `format`.
  ShadowLanes values_at(WordPlace place, Format format);
  void put(WordPlace to, const Held& held);
  [[nodiscard]] Word own_word(WordPlace place) const;
  Cluster& cluster_at(WordPlace place);

  // A vector core's words, in shadow_vector.cpp.
  void run_chain(Core& core, const KernelStepBegan& event);
  void reduce(Core& core, const KernelStepBegan& event);
  static void move(Core& core, const KernelStepBegan& event);
  static void write(Core& core, const Flow& flow, const VectorState& state, int chunk,
                    const ShadowLanes& values);
  static Shadowed scalar(const Core& core, const VectorState& state, int index);
  /// With null it takes the machine's own from then on.
  static void set_scalar(Core& core, int index, const Shadowed* value);

  std::array<PerUnit<Core>, kMostMeshes> cores_;
  std::array<PerUnit<Cluster>, kMostMeshes> clusters_;
  std::unordered_map<std::uint64_t, Held> words_;  ///< Of L1s and L2 stores.
  std::unordered_map<std::uint64_t, std::pair<WordPlace, Held>> written_;  ///< In this round.
  std::unordered_map<std::uint64_t, Stored> memory_;
  std::unordered_map<std::uint64_t, std::array<float, 4>> fetched_;
  bool has_run_since_read_ = false;
  std::unordered_map<std::uint32_t, Balance> balances_;  ///< By the kernel's word.
  Balance products_;
};

}  // namespace ktsim
