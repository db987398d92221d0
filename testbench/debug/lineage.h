// Which instructions and inputs have made an element of memory.
#pragma once

#include "testbench/debug/dataflow.h"

namespace ktsim {

/// An instruction or a write of the host's. The passes of a loop count as one.
struct Ancestor {
  int depth = 0;  ///< The instructions on the shortest way from it to the element.
  std::size_t op = 0;
  std::optional<std::size_t> round;  ///< None for the host.
  int mesh = 0;
  NodeId node;
  std::string text;
  std::int64_t elements = 0;  ///< Of those that it has written, how many the element depends on.
  Address first{};            ///< For the host: where those lie.
  Address last{};
};

/// It notes what each instruction moves, a run of elements at a time, and reads that backwards.
class Lineage final : public Dataflow {
 public:
  /// It is about the element as the host last reads it, or else as the run leaves it.
  Lineage(const std::vector<HostedMesh>& meshes, Address element);
  /// It is about the latest instructions of one unit, for `parts_of`.
  Lineage(const Context& context, NodeId unit) : Dataflow(context, unit), unit_(unit) {}

  /// A step, and the first of its elements that another depends on.
  struct Part {
    Origin origin;
    std::string text;
    WordPlace word;
    std::size_t lane = 0;
  };
  /// What has made an element as the unit's instruction `as_of` leaves it, the latest first.
  [[nodiscard]] std::vector<Part> parts_of(WordPlace word, std::size_t lane,
                                           const Origin& as_of) const;

  /// The nearest first.
  [[nodiscard]] std::vector<Ancestor> ancestors(int depth) const;

 private:
  /// Where element `i` of a run comes from.
  enum class Rule : std::uint8_t {
    kNothing,
    kSame,     ///< `from + i`
    kAll,      ///< `from` up to `from + sources`
    kToFp32,   ///< `from + i / 2`
    kOfFp32,   ///< `from + 2i`
    kRows,     ///< A GEMM's row in the bank at `from`, whose first entry is `sources`.
    kColumns,  ///< Its column.
  };
  struct Link {
    std::uint64_t to;
    std::uint64_t from;
    std::uint32_t count;
    std::uint16_t sources;
    Rule rule;
  };
  struct Record {
    Maker maker;
    std::size_t op;
    std::optional<std::size_t> round;
    std::size_t first_link;
  };

  void begin(const Maker& maker) override;
  void copy(WordPlace to, std::optional<WordPlace> from) override;
  void drain(WordPlace to, WordPlace sub_tile) override;
  void fill(WordPlace entry, std::optional<WordPlace> from, bool quantises) override;
  void sweep(int mesh, const SweepComputed& event) override;
  void step(int mesh, const KernelStepBegan& event) override;
  void on(const HostAccessed& event);
  void follow(int mesh, const KernelStepBegan& event, const Flow& flow);
  void link(std::uint64_t to, std::uint64_t count, Rule rule, std::uint64_t from, int sources = 0);

  template <class Visit>
  void for_each_source(const Record& record, const Link& link, std::uint64_t index,
                       Visit visit) const;
  [[nodiscard]] Ancestor ancestor_of(const Record& record) const;

  /// Each element, and how far back it lies.
  using Elements = std::map<std::uint64_t, int>;
  /// Visits each record before `end` that has made some of an element, the latest first.
  void walk(std::uint64_t element, std::size_t end, int depth,
            const std::function<void(const Record&, const Elements&)>& visit) const;

  std::optional<NodeId> unit_;
  std::uint64_t element_ = 0;
  std::optional<std::size_t> records_at_read_;
  std::size_t op_ = 0;
  std::size_t round_ = 0;
  std::deque<Record> records_;
  std::deque<Link> links_;
};

}  // namespace ktsim
