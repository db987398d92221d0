// Follows all meshes of a timed run, and gives each round its cost.
#pragma once

#include <bitset>
#include <deque>
#include <map>

#include "isa/agent/registers.h"
#include "isa/machine/context.h"
#include "isa/unit/per_unit.h"
#include "testbench/profile/advisor.h"
#include "testbench/profile/last_writers.h"

namespace ktsim {

class Archive;

class Accountant {
 public:
  /// What a round that reuses another's timing needs of it.
  struct Account {
    struct Access {
      Address address;
      std::uint32_t word = 0;         ///< Of the kernel's step, if there is one.
      std::uint16_t instruction = 0;  ///< Counted from the round's first.
      std::uint8_t words = 0;
      bool write = false;
    };

    RoundRecord round{};
    Cost cost{};
    std::deque<Access> accesses{};
    std::size_t accesses_before_end = 0;

    [[nodiscard]] std::size_t bytes() const {
      return round.instructions.capacity() * sizeof(Issued) + accesses.size() * sizeof(Access);
    }
  };

  /// `report` is the first mesh's, and its `RoundRecorder` has subscribed already.
  Accountant(std::span<Context* const> meshes, Report& report);
  Accountant(const Accountant&) = delete;
  Accountant& operator=(const Accountant&) = delete;

  void on(const RoundBegan& event);
  void on(const RoundEnded& event);

  /// From now on it fills in all of that but the cost, unless it is null.
  void record_into(Account* account) { account_ = account; }
  /// For a round on `mesh` that it has not followed. `address_of` says where an access has moved
  /// to.
  void repeat(const Account& account, const RoundBegan& began, std::size_t mesh,
              std::span<const Word> payloads,
              const std::function<Address(const Account::Access&)>& address_of);

  /// For the rounds so far.
  [[nodiscard]] std::vector<Advice> advice() const { return advisor_.advice(); }

  void persist(Archive& archive);

 private:
  class Mesh {
   public:
    Mesh(Accountant& owner, const Context& context);

    void begin_round();
    [[nodiscard]] std::int64_t staged_flits() const {
      return static_cast<std::int64_t>(staged_.count());
    }

    /// True if the instruction sets a word of the kernel to what it is already.
    bool uploads_again(NodeId node, const InstructionTraits& traits, const Word& payload);
    /// These two follow who has written what.
    void wrote(Address address, NodeId node, bool is_unit);
    void read(Address address, std::int64_t bytes, Issued& issued);

    void on(const Dispatched& event);
    void on(const CreditChanged& event) { starved_ = starved_ || event.starved; }
    void on(const DispatchCounters& event);
    void on(const AwaitMet& event);
    void on(const InstructionBegan& event);
    void on(const InstructionEnded& event);
    void on(const ActivityChanged& event);
    void on(const KernelStepBegan& event);
    void on(const Collision& event);
    void on(const MemoryAccessed& event);
    void on(const HostAccessed& event);
    void on(const MoverChanged& event);
    void on(const PacketSent& event);

    void persist(Archive& archive);

   private:
    struct Unit {
      Spent spent{};
      Activity activity = Activity::kIdle;
      Cycle since;
      Cycle own_end = kLongAgo;       ///< Of its last instruction, in its own clock.
      Cycle port_left_at = kLongAgo;  ///< When its port last turned from it to another unit.
      Cycle written_at = kLongAgo;    ///< When a write of its last landed.
      std::map<int, Word> kernel;
      std::optional<std::size_t> last_sent;
      std::optional<std::size_t> running;
      std::optional<std::size_t> last_ended;

      const Spent& spent_by(Cycle cycle);
    };

    /// Null unless it was sent in this round.
    [[nodiscard]] Issued* find(const Origin& origin) const;
    [[nodiscard]] Cycle in_mesh(NodeId node, Cycle cycle) const;

    Accountant& owner_;
    const Context& context_;
    PerUnit<Unit> units_;
    std::vector<std::size_t> sent_;  ///< In this round.
    std::uint32_t first_number_ = 0;
    std::bitset<kStagingSlots> staged_;
    int next_slot_ = -1;  ///< If the kick goes on.
    bool starved_ = false;
    int signals_ = 0;
    Cycle signalled_at_;
    Cycle mover_from_ = kNever;
    LastWriters writers_;
    std::pair<std::uint64_t, LastWriters::Writer> fetched_;
  };

  /// That of the latest round, whose writes may still be settling. Null before the first.
  [[nodiscard]] Cost* cost() const;

  Report& report_;
  Advisor advisor_;
  RoundRecord round_{};
  Account* account_ = nullptr;
  std::optional<std::size_t> last_ended_;
  std::deque<Mesh> meshes_;
};

}  // namespace ktsim
