// Delivers flits at once and runs whichever unit they wake.
#include "isa/fast/fast_mesh.h"

#include <algorithm>

#include "isa/machine/unit_kind.h"
#include "isa/mesh/topology.h"

namespace ktsim {

FastMesh::FastMesh(const Context& context, Listener& listener, Memory* dram)
    : context_(context),
      listener_(listener),
      agent_(
          context, [this](const Flit& flit) { send(flit); },
          [&listener](Interrupt cause) { listener.raise(cause); }, dram) {
  for (std::size_t node = 0; node < kMeshNodes; ++node)
    exits_[node] = exit_node(context.machine().map, NodeId::unpack(node));
  context.set_peek([this](Address from, auto out) { agent_.memory_at(from).read(from, out); });
  reset();
}

void FastMesh::join(FastMesh& above) {
  agent_.join(above.agent_);
  above_ = &above;
  for (FastMesh* mesh = above_; mesh != nullptr; mesh = mesh->above_) mesh->woken_ = woken_;
}

void FastMesh::reset() {
  agent_.reset();
  woken_->clear();
  open_writes_.reset();
  const MeshMap& map = context_.machine().map;
  Fabric& fabric = *this;
  for (const NodeId node : map.units())
    units_[node.packed()] = unit_kind(map.kind(node)).fast(context_, node, fabric);
}

std::vector<Blockage> FastMesh::blockages() const {
  std::vector<Blockage> all;
  for (const auto& unit : units_) {
    if (unit && unit->blockage()) all.push_back(*unit->blockage());
  }
  std::ranges::sort(all, {}, &Blockage::node);
  return all;
}

void FastMesh::send(const Flit& flit) {
  const NodeId exit = exits_[flit.header.dst.packed()];
  if (FastUnit* unit = units_[exit.packed()].get()) {
    if (unit->receive(flit) && (woken_->empty() || woken_->back() != unit)) woken_->push_back(unit);
  } else if (context_.machine().map.kind(exit) == NodeKind::kMemoryPort) {
    if (agent_.diverts(flit)) return;
    if (is_memory_traffic(flit.header.type)) {
      serve_memory(flit, exit);
    } else {
      listener_.receive(flit);
    }
  }
}

void FastMesh::read(const Origin& origin, Address from, std::span<std::byte> out) {
  read_in_place(origin, from, out.size())->read(from, out);
}

const Memory* FastMesh::read_in_place(const Origin& origin, Address from, std::size_t bytes) {
  // It is one word, or else whole fp16 entries.
  agent_.count_port_bursts((bytes + kFp16EntryBytes - 1) / kFp16EntryBytes, 0);
  agent_.check_request(from);
  context_.emit(MemoryAccessed{kNever, origin, false, from, bytes});
  return &agent_.memory_at(from);
}

void FastMesh::read_words(const Origin& origin, Address from, std::span<Word> out) {
  agent_.count_port_bursts(out.size(), 0);
  agent_.check_request(from);
  agent_.read(origin, from, std::as_writable_bytes(out));
}

bool FastMesh::write_words(const Origin& origin, Address to, std::span<const Word> words,
                           std::size_t bursts) {
  agent_.count_port_bursts(0, bursts);
  agent_.check_request(to);
  agent_.write(origin, to.word_aligned(), std::as_bytes(words));
  return true;
}

void FastMesh::serve_memory(const Flit& flit, NodeId port) {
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

void FastMesh::serve_read(const MemoryRead& request) {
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

void FastMesh::dispatch(const Flit& flit) {
  send(flit);
  while (!woken_->empty()) {
    FastUnit* unit = woken_->front();
    woken_->pop_front();
    unit->run();
  }
}

}  // namespace ktsim
