// The one port to DRAM, which the memory ports, the mover and the interlink share, and the staging
// store beside it.
#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "isa/machine/context.h"
#include "isa/mesh/beats.h"
#include "isa/mesh/memory.h"
#include "sc_models/core/part.h"
#include "sc_models/core/read_buffers.h"
#include "sc_models/core/staging_timing.h"
#include "sc_models/core/turn.h"

namespace ktsim {

class Archive;

/// The memory behind the port, on its own clock. Each call is answered by `DramPort::read_returned`
/// or `write_answered`, at once or later, and each direction in the order of its calls. A write's
/// bytes are copied in the call.
class DramChannels {
 public:
  virtual ~DramChannels() = default;

  /// DRAM gets the address in `cycle`.
  virtual void read(std::size_t tag, Address address, std::span<std::byte> into, Cycle cycle) = 0;
  /// DRAM gets the last beat in `cycle`. It left the agent in that one's cycle `sent`.
  virtual void write(std::size_t requester, Address address, std::span<const std::byte> bytes,
                     Cycle cycle, Cycle sent) = 0;
};

/// A requester has one write whose data has not left, and no more reads than the address FIFO
/// holds. So a burst's whole passage follows from the cycle in which it wins its arbiter.
class DramPort {
 public:
  /// A requester, as this side sees it.
  class Client {
   public:
    virtual ~Client() = default;
    /// A word has entered the read buffer.
    virtual void word_arrived() = 0;
    /// The client sees DRAM's response to its write in `cycle`.
    virtual void write_done(Cycle cycle) = 0;
  };

  DramPort(const Context& context, DramChannels& channels, Agenda& agenda);

  /// From a lone requester's request until the first cycle in which it can raise the next, with
  /// DRAM's `latency` in the agent's cycles. Each word adds one.
  static double read_trip(const Machine& machine, double latency);
  static double write_trip(const Machine& machine, double latency);

  /// Returns the requester's number. One that never reads needs no buffers.
  std::size_t attach(Client& client, ReadBuffers* buffers);

  /// The request is raised in cycle `from`, behind the requester's earlier ones. A read claims a
  /// buffer, and a write's bytes stay put until its grant.
  void request_read(std::size_t requester, const Origin& origin, Address address, int words,
                    Cycle from);
  void request_write(std::size_t requester, const Origin& origin, Address address,
                     std::span<const std::byte> bytes, Cycle from);

  /// Replaces the last words of its latest write, which has been granted but has not sent them yet.
  /// Memory already has the whole burst, so it gets them as another, with the same cycles.
  void amend_write(std::size_t requester, std::span<const Word> words);

  /// True until the requester's request has been granted.
  [[nodiscard]] bool has_request(std::size_t requester) const {
    return is_known(requesters_[requester].presents_at());
  }
  /// The cycle in which the last word of its latest write leaves it, if that is known.
  [[nodiscard]] Cycle write_sent_at(std::size_t requester) const {
    return requesters_[requester].write_sent_at;
  }
  /// The bursts that it has asked for so far.
  [[nodiscard]] std::size_t reads(std::size_t requester) const {
    return requesters_[requester].reads;
  }
  [[nodiscard]] std::size_t writes(std::size_t requester) const {
    return requesters_[requester].writes;
  }
  [[nodiscard]] AliasedMemory& staging_store() { return staging_.memory(); }

  void read_returned(std::size_t tag, Cycle first_beat);
  void write_answered(std::size_t requester, Cycle response);

  /// True while DRAM owes an answer.
  [[nodiscard]] bool awaits_memory() const { return unanswered_ != 0; }

  /// The arbiters' cycle.
  void step(Cycle cycle);
  /// Moves read data as far as the buffers allow. Call it after making room in one.
  void return_words();

  /// Only the sums over the ports show, so the first takes them.
  void set_counts(std::size_t reads, std::size_t writes);
  [[nodiscard]] std::span<Turn> turns() { return turns_; }
  void persist(Archive& archive);

 private:
  static constexpr std::size_t kAmender = ~std::size_t{0};

  /// A read's tag is its requester's number times this, plus its buffer's.
  static constexpr std::size_t kTagsARequester = 16;

  enum Arbiter : std::uint8_t { kReads, kWrites, kStaging, kArbiters };

  struct Request {
    Cycle from = kNever;
    Origin origin;
    Address address;
    bool staged = false;
    std::size_t tag = 0;  ///< A read's.
  };
  struct Requester {
    Client* client;
    ReadBuffers* buffers;
    Request read{};
    Request write{};
    std::deque<Request> later_reads{};
    std::span<const std::byte> write_bytes{};
    Cycle last_grant = kLongAgo;
    Cycle write_sent_at = kLongAgo;
    Cycle write_lands_at = kLongAgo;
    int unanswered_writes = 0;
    Cycle write_answered_at = kLongAgo;
    std::size_t reads = 0;
    std::size_t writes = 0;

    /// It presents one request at a time, a write first, and holds it until the grant.
    [[nodiscard]] Cycle presents_at() const {
      return std::max(std::min(read.from, write.from), last_grant + 1);
    }
    [[nodiscard]] bool presents_write() const { return write.from <= presents_at(); }
    [[nodiscard]] Arbiter arbiter() const {
      if (presents_write()) return write.staged ? kStaging : kWrites;
      return read.staged ? kStaging : kReads;
    }
  };
  struct Return {
    std::size_t tag;
    Cycle first_beat;
  };

  /// The first cycle in which the requester's arbiter can grant its request.
  [[nodiscard]] Cycle eligible_at(const Requester& requester) const;
  /// Round robin: the first from the arbiter's turn on whose request it can grant.
  Requester* arbitrate(Arbiter arbiter, Cycle cycle);
  void arbitrate_at(Cycle cycle);
  void start_staged(Requester& requester, Cycle cycle);
  void return_staged_words();
  void start_read(Requester& requester, Cycle cycle);
  void start_write(Requester& requester, Cycle cycle);
  /// Takes the read that the requester presents away, and returns its tag.
  static std::size_t grant_read(Requester& requester, Cycle cycle);
  [[nodiscard]] ReadBuffer& buffer_of(std::size_t tag) {
    return (*requesters_[tag / kTagsARequester].buffers)[tag % kTagsARequester];
  }
  [[nodiscard]] Client& client_of(std::size_t tag) {
    return *requesters_[tag / kTagsARequester].client;
  }
  [[nodiscard]] std::size_t number(const Requester& requester) const {
    return static_cast<std::size_t>(&requester - requesters_.data());
  }

  [[nodiscard]] Cycle to_dram(Cycle cycle) const {
    return context_.clocks().crossed(Domain::kAgent, cycle, Domain::kDram, crossing_);
  }
  [[nodiscard]] Cycle from_dram(Cycle cycle) const {
    return context_.clocks().crossed(Domain::kDram, cycle, Domain::kAgent, crossing_);
  }
  [[nodiscard]] bool shares_clock() const {
    return context_.clocks().same_rate(Domain::kAgent, Domain::kDram);
  }

  const Context& context_;
  Cycles crossing_;
  Beats beats_;
  DramChannels& channels_;
  Agenda& agenda_;
  std::vector<Requester> requesters_;
  std::array<Turn, kArbiters> turns_{};
  Cycle next_arbitration_ = kNever;
  int unanswered_ = 0;
  std::deque<Return> returns_;
  Cycle last_word_returned_ = kLongAgo;
  int words_returned_ = 0;  ///< In that cycle.
  Cycle last_word_written_ = kLongAgo;
  // A channel moves one thing in each cycle of its reader's.
  Cycle last_address_read_ = kLongAgo;
  Cycle last_beat_written_ = kLongAgo;
  Cycle last_response_ = kLongAgo;
  StagingTiming staging_;
  std::optional<std::size_t> staged_read_;  ///< Its tag.
};

}  // namespace ktsim
