// The registers between a vector core's sequencer and its port.
#pragma once

#include <cstdint>
#include <optional>

#include "isa/machine/context.h"
#include "isa/vector/instruction.h"
#include "isa/vector/walk.h"
#include "sc_models/core/part.h"

namespace ktsim {

class Archive;

/// The sequencer hands over one word's request at a time. A handshake with registers on both sides
/// frees it two cycles after it is taken, which is why a transfer moves a word every three.
///
/// A drained word does not carry its route. If the link holds the last word of a VDRAIN up until
/// the next VFILL or VDRAIN executes, it goes where that one points.
class VectorSender {
 public:
  VectorSender(const Context& context, NodeId memory_port, Agenda& agenda)
      : context_(context), memory_port_(memory_port), agenda_(agenda) {}

  /// The first cycle in which a new request can be handed over. `kNever` while one is held.
  [[nodiscard]] Cycle read_free_at() const { return read_ ? kNever : read_free_at_; }
  [[nodiscard]] Cycle write_free_at() const { return write_ ? kNever : write_free_at_; }

  [[nodiscard]] bool idle() const { return !outbound_ && !read_ && !write_; }

  /// The route comes from two places: a transfer's own word, and later its descriptor.
  void set_route(const VectorInstruction& transfer, const Origin& origin, Cycle from);
  void set_extent(const Descriptor& descriptor, Cycle from) { extent_.set(descriptor, from); }

  void read(const Flit& request);
  /// `address` is used if the route leads to memory. There the word `opens` a burst of so many, or
  /// with zero goes on with one.
  void write(Address address, const Word& word, int opens);
  void acknowledge(const Flit& ack) { ack_ = ack; }
  [[nodiscard]] bool owes_ack() const { return ack_.has_value(); }

  /// One cycle, before anything is handed over in it. Returns the flit that goes to the port.
  std::optional<Flit> step(Cycle cycle, bool may_send);

  void persist(Archive& archive);

 private:
  /// A register whose next value is told ahead of its cycle.
  template <class Value>
  struct Latch {
    Value before{};
    Value after{};
    Cycle from = kLongAgo;

    void set(const Value& value, Cycle cycle) { *this = {after, value, cycle}; }
    [[nodiscard]] const Value& at(Cycle cycle) const { return cycle < from ? before : after; }
  };

  struct Route {
    VectorInstruction transfer;
    Origin origin;

    [[nodiscard]] bool to_node() const { return transfer.op == VectorOp::kDrain && transfer.node; }
  };

  struct Write {
    Address address;
    Word word;
    Route intended;
    int opens = 1;
  };

  /// An acknowledgement goes before a read, and a read before a write.
  std::optional<Flit> choose(Cycle cycle);
  Flit next_write_flit(Write write, Cycle cycle);

  const Context& context_;
  NodeId memory_port_;
  Agenda& agenda_;
  Latch<Route> route_;
  Latch<Descriptor> extent_;
  std::optional<Flit> read_;
  std::optional<Write> write_;
  Cycle read_free_at_ = kLongAgo;
  Cycle write_free_at_ = kLongAgo;
  std::optional<std::uint8_t> burst_sent_;  ///< The words of the open burst that have gone.
  std::optional<Flit> ack_;
  std::optional<Flit> write_data_;  ///< It follows its descriptor from a register of its own.
  std::optional<Flit> outbound_;
};

}  // namespace ktsim
