// Collects a model's accesses by word, and turns them into bursts.
#include "isa/unit/unit_model.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/base/error.h"
#include "isa/machine/instruction_text.h"
#include "isa/machine/unit_kind.h"

namespace ktsim {
namespace {

/// Calls `visit(word's address, offset within it, piece)`.
template <class Bytes, class Visit>
void for_each_piece(Address at, Bytes bytes, Visit visit) {
  if (at.value >= kAddressSpace || bytes.size() > kAddressSpace - at.value) {
    throw InputError(fmt::format("a unit's model names {} bytes at {:#x}, past the end of memory",
                                 bytes.size(), at.value));
  }
  while (!bytes.empty()) {
    const std::size_t offset = at.value % kWordBytes;
    const std::size_t size = std::min(bytes.size(), kWordBytes - offset);
    visit(at.word_aligned(), offset, bytes.first(size));
    bytes = bytes.subspan(size);
    at = at + size;
  }
}

/// Calls `visit(first, words)` for each run of neighbours within an aligned burst.
template <class Visit>
void for_each_burst(const UnitMemory::Words& words, Visit visit) {
  for (auto first = words.begin(); first != words.end();) {
    int count = 1;
    auto next = std::next(first);
    for (; next != words.end() && next->first == first->first + count * kWordBytes &&
           next->first.value % (kBurstWords * kWordBytes) != 0;
         ++next)
      ++count;
    visit(std::exchange(first, next), count);
  }
}

class MissingModel final : public UnitModel {
 public:
  explicit MissingModel(std::string unit) : unit_(std::move(unit)) {}

  Result execute(const Flit& /*instruction*/, UnitMemory& /*memory*/) override { refuse(); }
  std::uint64_t control(int /*index*/) override { refuse(); }

 private:
  [[noreturn]] void refuse() const {
    throw InputError(unit_ +
                     " has no model: give its token one, or seat RTL there and turn lockstep off");
  }

  std::string unit_;
};

}  // namespace

Word UnitMemory::word_at(Address address) const {
  for (const Words* words : {&written_, unlanded_}) {
    if (words != nullptr && words->contains(address)) return words->at(address);
  }
  Word word;
  context_.peek(address, word.bytes());
  return word;
}

void UnitMemory::read(Address from, std::span<std::byte> out) {
  for_each_piece(from, out, [&](Address address, std::size_t offset, std::span<std::byte> piece) {
    if (!written_.contains(address)) read_.try_emplace(address);
    const Word word = word_at(address);
    std::ranges::copy(word.bytes().subspan(offset, piece.size()), piece.begin());
  });
}

void UnitMemory::write(Address to, std::span<const std::byte> bytes) {
  for_each_piece(to, bytes, [&](Address address, std::size_t offset, auto piece) {
    Word word = piece.size() == kWordBytes ? Word{} : word_at(address);
    std::ranges::copy(piece, word.bytes().subspan(offset).begin());
    written_[address] = word;
  });
}

std::vector<Flit> UnitMemory::read_flits(const Origin& origin) const {
  const NodeId port = context_.machine().map.memory_port_of(origin.node);
  std::vector<Flit> flits;
  for_each_burst(read_, [&](auto first, int words) {
    flits.push_back({{port, origin.node, FlitType::kReadRequest, 0, true},
                     encode(ReadRequest{first->first, words - 1}),
                     origin});
  });
  return flits;
}

std::vector<Flit> UnitMemory::write_flits(const Origin& origin) const {
  const NodeId port = context_.machine().map.memory_port_of(origin.node);
  std::vector<Flit> flits;
  for_each_burst(written_, [&](auto word, int words) {
    flits.push_back({{port, origin.node, FlitType::kWriteRequest},
                     encode(WriteRequest{word->first, words - 1}),
                     origin});
    for (; words-- > 0; ++word)
      flits.push_back(
          {{port, origin.node, FlitType::kWriteData, 0, words == 0}, word->second, origin});
  });
  return flits;
}

std::string to_string(const OpaqueInstruction& instruction) {
  return "OP_" + std::to_string(instruction.op) + fields_text(instruction);
}

std::unique_ptr<UnitModel> model_at(const Context& context, NodeId node) {
  const MeshMap& map = context.machine().map;
  for (const MakeUnitModel& make : {context.models(), unit_kind(map.kind(node)).model}) {
    if (auto model = make ? make(context.mesh(), node) : nullptr) return model;
  }
  return std::make_unique<MissingModel>(node_text(map, node));
}

void add_answers(UnitModel& model, UnitStatus& status) {
  status.caps = model.control(0);
  status.debug = model.control(3);
}

}  // namespace ktsim
