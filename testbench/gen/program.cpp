// Lays out memory, and gathers instructions into kicks and rounds.
#include "testbench/gen/program.h"

#include <cstring>
#include <utility>

#include "isa/agent/registers.h"
#include "testbench/input/presets.h"

namespace ktsim::gen {
namespace {

constexpr int kCredit = 512;

std::size_t bytes_in(int words) { return static_cast<std::size_t>(words) * kWordBytes; }

template <class Next>
Bytes fp16_words(int words, Next next) {
  Bytes bytes(bytes_in(words));
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Fp16)) {
    const auto value = static_cast<std::uint16_t>(next());
    std::memcpy(&bytes[at], &value, sizeof value);
  }
  return bytes;
}

}  // namespace

Program::Program(std::string_view map, std::uint64_t seed) : random_(seed) {
  const std::optional<Preset> preset = find_preset(map);
  capture_.machine.map = preset ? preset->map : map_from_rows(map);
  capture_.source = "program";
  capture_.machine.pumped = false;
  capture_.machine.errata.shuffle_not_predicated = true;
}

Program::Program(const Machine& machine, std::uint64_t seed) : random_(seed) {
  capture_.machine = machine;
  capture_.source = "program";
  // The usual place is just above 2 GiB.
  if (machine.dram_gib <= 2) next_free_.value %= std::uint64_t{1} << 30;
}

Address Program::allocate(int words) {
  return std::exchange(next_free_, next_free_ + bytes_in(words));
}

Address Program::data(Bytes bytes) {
  const Address address = allocate(static_cast<int>((bytes.size() + kWordBytes - 1) / kWordBytes));
  capture_.add_write(address, std::move(bytes));
  return address;
}

Address Program::random_fp16(int words) {
  const Address address = allocate(words);
  put_random_fp16(address, words);
  return address;
}

void Program::put_random_fp16(Address to, int words) {
  capture_.add_write(to, fp16_words(words, [this] { return ordinary_fp16(); }));
}

Address Program::awkward_fp16(int words) {
  return data(fp16_words(words, [this] {
    const int value = ordinary_fp16();
    if (!random_.one_in(16)) return value;
    return (value & 0x8000) | random_.pick({0, 1, 0x03FF, 0x0400, 0x3C00, 0x7BFF, 0x7C00, 0x7E00});
  }));
}

Address Program::constant_fp16(int words, std::uint16_t bits) {
  return data(fp16_words(words, [bits] { return bits; }));
}

Address Program::output(int words) {
  return outputs_.emplace_back(ReadOp{allocate(words), bytes_in(words)}).address;
}

Program& Program::send(NodeId node, const Word& payload) {
  reserve(1);
  Kick* open = round_.steps.empty() ? nullptr : std::get_if<Kick>(&round_.steps.back());
  if (open != nullptr && open->node == node) {
    ++open->count;
  } else {
    add_step(Kick{node, static_cast<int>(round_.slots.size()), 1});
  }
  round_.slots.push_back({payload});
  ++owed_[node];
  return *this;
}

Program& Program::send(NodeId node, const ClusterInstruction& instruction) {
  return send(node, encode(instruction));
}

Program& Program::send(NodeId node, const VectorCommand& command) {
  return send(node, encode(command));
}

Program& Program::send(NodeId node, std::initializer_list<ClusterInstruction> instructions) {
  for (const ClusterInstruction& instruction : instructions) send(node, instruction);
  return *this;
}

Program& Program::describe(NodeId core, int ad, const Descriptor& descriptor) {
  VectorCommand command{.op = CommandOp::kDesc, .ad = ad, .value = descriptor.base.value};
  send(core, command);
  for (const Dimension& dimension : descriptor.dimensions) {
    ++command.fld;
    command.value = encode(dimension).limbs[0];
    send(core, command);
  }
  return *this;
}

Program& Program::describe_memory(NodeId core, int ad, Address base, int words) {
  return describe(core, ad, {base, {Dimension{kWordBytes, words}}});
}

Program& Program::describe_l1(NodeId core, int ad, int words) {
  return describe(core, ad, {{}, {Dimension{1, words}}});
}

Program& Program::upload(NodeId core, const Kernel& kernel, int pc) {
  for (const std::uint32_t word : kernel.words) {
    send(core, VectorCommand{.op = CommandOp::kImem, .addr = pc++, .word = word});
  }
  return *this;
}

Program& Program::launch(NodeId core, const Kernel& kernel) {
  return upload(core, kernel).send(core, run_from(0));
}

Program& Program::expect_acks(NodeId node, int count) {
  owed_[node] += count;
  return *this;
}

Program& Program::await(NodeId node) {
  if (const int count = std::exchange(owed_[node], 0); count > 0) add_step(Await{node, count});
  return *this;
}

Program& Program::seed_credit(int credit) {
  round_.steps.emplace_back(Seed{credit});
  return *this;
}

Program& Program::end_round() {
  for (const auto& [node, count] : owed_) await(node);
  if (!round_.steps.empty()) capture_.ops.emplace_back(std::exchange(round_, {}));
  return *this;
}

Program& Program::reserve(int slots) {
  return std::ssize(round_.slots) + slots > kStagingSlots ? end_round() : *this;
}

Program& Program::read(Address from, int words) {
  end_round().capture_.ops.emplace_back(ReadOp{from, bytes_in(words)});
  return *this;
}

Capture Program::capture() const {
  Capture capture = Program(*this).end_round().capture_;
  capture.ops.insert(capture.ops.end(), outputs_.begin(), outputs_.end());
  return capture;
}

void Program::add_step(const Step& step) {
  if (round_.steps.empty()) seed_credit(kCredit);
  round_.steps.push_back(step);
}

int Program::ordinary_fp16() {
  const int magnitude = random_.between(0x3000, 0x43FF);
  return random_.one_in(2) ? magnitude : magnitude | 0x8000;
}

}  // namespace ktsim::gen
