// Delivers flits at once and runs whichever unit they wake.
#include "isa/fast/fast_device.h"

#include <algorithm>

#include "isa/machine/unit_kind.h"
#include "isa/mesh/topology.h"
#include "isa/numerics/standard_rounding.h"

namespace ktsim {

FastDevice::FastDevice(const Context& context)
    : context_(context),
      agent_(context, [this](const Flit& flit) { send(flit); }),
      dispatcher_(context.machine(), &context.events()) {
  const MeshMap& map = context.machine().map;
  for (std::size_t node = 0; node < kMeshNodes; ++node)
    exits_[node] = exit_node(map, NodeId::unpack(node));
  context.set_peek([this](Address from, auto out) { read_memory(from, out); });
  Fabric& fabric = *this;
  for (const NodeId node : map.units()) {
    units_[node.packed()] = unit_kind(map.kind(node)).fast(context, node, fabric);
  }
}

void FastDevice::join(FastDevice& above) {
  agent_.join(above.agent_);
  above.woken_ = woken_;
}

std::uint64_t FastDevice::read(Register offset) {
  if (is_auxiliary_status(offset)) return agent_.status(offset);
  may_still_dispatch_ = false;
  return dispatcher_.read(offset);
}

void FastDevice::write(Register offset, std::uint64_t value) {
  const StandardRounding rounding;
  if (is_command(offset)) return agent_.command(offset, value);
  if (auto mishap = may_still_dispatch_ ? dispatcher_.mishap_of(offset, value) : std::nullopt;
      mishap && offset < Register::kStaging && !dispatcher_.running()) {
    mishap->certain = false;
    context_.emit(*mishap);
  }
  dispatcher_.write(offset, value);
  may_still_dispatch_ |= dispatcher_.running();
  if (const auto raw = dispatcher_.take_raw_flit()) {
    send(*raw);
    run_woken();
  }
  while (dispatcher_.can_dispatch()) {
    const Dispatcher::Staged staged = dispatcher_.take_staged();
    dispatcher_.spend_credit();
    context_.emit(Dispatched{kNever, staged.slot, staged.flit, staged.credit});
    send(staged.flit);
    run_woken();
  }
}

bool FastDevice::await_signals(NodeId node, std::uint16_t count) {
  const auto status = decode_register<NodeStatus>(read(node_status_register(node)));
  return status.seen && static_cast<std::int16_t>(status.count - count) >= 0;
}

std::vector<Blockage> FastDevice::blockages() const {
  std::vector<Blockage> all;
  for (const auto& unit : units_) {
    if (unit && unit->blockage()) all.push_back(*unit->blockage());
  }
  std::ranges::sort(all, {}, &Blockage::node);
  if (const auto blockage = dispatcher_.blockage()) all.push_back(*blockage);
  return all;
}

void FastDevice::send(const Flit& flit) {
  const NodeId exit = exits_[flit.header.dst.packed()];
  if (FastUnit* unit = units_[exit.packed()].get()) {
    if (unit->receive(flit) && (woken_->empty() || woken_->back() != unit)) woken_->push_back(unit);
  } else if (context_.machine().map.kind(exit) == NodeKind::kMemoryPort) {
    if (agent_.diverts(flit)) return;
    if (is_memory_traffic(flit.header.type)) {
      serve_memory(flit, exit);
    } else {
      dispatcher_.receive(flit);
    }
  }
}

void FastDevice::read(const Origin& origin, Address from, std::span<std::byte> out) {
  // It is one word, or else whole fp16 entries.
  agent_.count_port_bursts((out.size() + kFp16EntryBytes - 1) / kFp16EntryBytes, 0);
  agent_.check_request(from);
  agent_.read(origin, from, out);
}

void FastDevice::serve_memory(const Flit& flit, NodeId port) {
  Address& cursor = write_cursors_[flit.header.src.packed()];
  if (flit.header.type != FlitType::kReadRequest) context_.emit(WriteFlitTaken{kNever, port, flit});
  if (flit.header.type == FlitType::kReadRequest) {
    serve_read(MemoryRead(flit, port));
  } else if (flit.header.type == FlitType::kWriteRequest) {
    const auto request = decode<WriteRequest>(flit.payload);
    cursor = request.addr.word_aligned();
    open_writes_.set(flit.header.src.packed());
    agent_.count_port_bursts(0, 1);
    context_.emit(MemoryAccessed{kNever, flit.origin, true, cursor,
                                 static_cast<std::size_t>(request.len + 1) * kWordBytes});
  } else {
    agent_.memory_at(cursor).write(cursor, flit.payload.bytes());
    cursor = cursor + kWordBytes;
    if (!flit.header.last) return;
    open_writes_.reset(flit.header.src.packed());
    send(write_ack_flit(flit.header, port));
  }
}

void FastDevice::serve_read(const MemoryRead& request) {
  std::vector<Word> burst(static_cast<std::size_t>(request.burst_words()));
  const auto bytes = std::as_writable_bytes(std::span(burst));
  for (int index = 0; index < request.bursts(); ++index) {
    agent_.count_port_bursts(1, 0);
    agent_.read(request.origin(), request.burst_address(index), bytes);
    if (request.is_plain()) {
      for (int word = 0; const Word& value : burst) send(request.plain_flit(word++, value));
      continue;
    }
    const auto words = request.make_entry(context_, index, bytes);
    for (int receiver = 0; receiver < request.receivers(); ++receiver) {
      for (int word = 0; word < request.entry_words(); ++word) {
        send(request.entry_flit(index, receiver, word, words[static_cast<std::size_t>(word)]));
      }
    }
  }
}

void FastDevice::run_woken() {
  while (!woken_->empty()) {
    FastUnit* unit = woken_->front();
    woken_->pop_front();
    unit->run();
  }
}

}  // namespace ktsim
