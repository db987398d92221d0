// Moves words one at a time, and hands packets along the line.
#include "isa/fast/fast_agent.h"

#include <utility>

namespace ktsim {

FastAgent::FastAgent(const Context& context, std::function<void(const Flit&)> inject,
                     std::function<void(Interrupt)> raise, Memory* dram)
    : context_(context),
      inject_(std::move(inject)),
      raise_(std::move(raise)),
      own_dram_(dram_span(context.machine())),
      dram_(dram != nullptr ? *dram : own_dram_) {
  reset();
}

void FastAgent::reset() {
  port_reads_ = port_writes_ = 0;
  mover_ = std::make_unique<Mover>(context_);
  if (context_.machine().meshes != 1) interlink_.emplace(context_);
}

void FastAgent::join(FastAgent& above) {
  neighbours_[index_of(LinkSide::kUp)] = &above;
  above.neighbours_[index_of(LinkSide::kDown)] = this;
}

void FastAgent::read(const Origin& origin, Address from, std::span<std::byte> out) {
  context_.emit(MemoryAccessed{kNever, origin, false, from, out.size()});
  memory_at(from).read(from, out);
}

void FastAgent::count_port_bursts(std::size_t reads, std::size_t writes) {
  port_reads_ += reads;
  port_writes_ += writes;
}

std::uint64_t FastAgent::status(Register offset) const {
  if (offset != Register::kMoverStatus) return interlink_ ? interlink_->read(offset) : 0;
  MoverStatus status = mover_->status();
  status.count_port_bursts(port_reads_, port_writes_);
  return encode(status).limbs[0];
}

void FastAgent::command(Register offset, std::uint64_t value) {
  if (is_mover_command(offset)) {
    has_used_mover_ = true;
    if (mover_->write(offset, value)) move();
  } else if (interlink_) {
    interlink_->write(offset, value);
    if (interlink_->enabled() && interlink_->wants_to_ring()) send(interlink_->take_doorbell());
  }
}

void FastAgent::check_request(Address address) {
  if (interlink_) interlink_->check_request(address);
}

bool FastAgent::offer_to_interlink(const Flit& flit) {
  if (!far_mesh(flit.header)) {
    interlink_->check_request(flit);
    return false;
  }
  if (const auto packet = interlink_->encapsulate(flit)) send(*packet);
  return true;
}

void FastAgent::move() {
  using enum Mover::Element::Kind;
  Word word;
  for (std::size_t index = 0; index < mover_->index_words(); ++index) {
    read(mover_->origin(), mover_->index_address(index), word.bytes());
    mover_->set_indices(index, word);
  }
  while (const auto element = mover_->next(interlink_ && interlink_->enabled())) {
    if (element->kind == kSkip) continue;
    if (element->kind == kRead) {
      read(mover_->origin(), element->from.word_aligned(), word.bytes());
    } else {
      word = mover_->pattern().word(element->kind, element->to);
    }
    if (interlink_ && interlink_->is_remote(element->to)) {
      send(interlink_->write_packet(element->to, word));
    } else {
      write(mover_->origin(), element->to, word.bytes());
    }
  }
  mover_->finish();
  raise_(kMoveEnded);
}

void FastAgent::write(const Origin& origin, Address to, std::span<const std::byte> bytes) {
  context_.emit(MemoryAccessed{kNever, origin, true, to, bytes.size()});
  memory_at(to).write(to, bytes);
}

void FastAgent::send(const Packet& packet) {
  if (const std::optional<LinkSide> side = interlink_->route(packet)) pass(*side, packet);
}

void FastAgent::pass(LinkSide side, const Packet& packet) {
  if (!interlink_->expects_link(side)) return interlink_->lose(packet);
  if (!interlink_->departs(side, packet)) return;
  interlink_->count_sent(side, packet);
  neighbours_[index_of(side)]->receive(opposite(side), packet);
}

void FastAgent::receive(LinkSide side, const Packet& packet) {
  interlink_->count_received(side, packet);
  if (packet.to != context_.mesh()) return pass(opposite(side), packet);
  if (packet.kind == Packet::Kind::kWrite)
    write(Origin::of_mover(packet.from), packet.address, packet.word.bytes());
  if (packet.kind == Packet::Kind::kDoorbell) {
    interlink_->count_doorbell(packet);
    raise_(kDoorbellRung);
  }
  for (const Flit& flit : packet.flits) inject_(flit);
}

}  // namespace ktsim
