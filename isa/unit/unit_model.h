// A unit as a function from an instruction and memory to a result, with no flits and no timing.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "isa/flit/payloads.h"
#include "isa/machine/context.h"
#include "isa/mesh/unit_protocol.h"

namespace ktsim {

/// The mesh's memory as one instruction sees it, with its own writes. Any byte can be named, but
/// the mesh moves whole words, so the rest of a word is written back as it was.
class UnitMemory {
 public:
  using Words = std::map<Address, Word>;

  /// `unlanded` holds words that memory is yet to get. It must outlive this.
  explicit UnitMemory(const Context& context, const Words* unlanded = nullptr)
      : context_(context), unlanded_(unlanded) {}

  /// Both throw `InputError` for bytes outside the 40-bit address space.
  void read(Address from, std::span<std::byte> out);
  void write(Address to, std::span<const std::byte> bytes);

  // Internal.
  [[nodiscard]] Word word_at(Address address) const;
  [[nodiscard]] const Words& written() const { return written_; }
  [[nodiscard]] std::size_t words_read() const { return read_.size(); }
  /// The same accesses as bursts.
  [[nodiscard]] std::vector<Flit> read_flits(const Origin& origin) const;
  [[nodiscard]] std::vector<Flit> write_flits(const Origin& origin) const;

 private:
  const Context& context_;
  const Words* unlanded_;
  Words read_;  ///< Only its keys are used.
  Words written_;
};

class UnitModel {
 public:
  virtual ~UnitModel() = default;

  virtual Result execute(const Flit& instruction, UnitMemory& memory) = 0;
  /// The cycles of the instruction that was just executed, besides those of its reads and writes.
  virtual Cycles cost(const Flit& /*instruction*/) { return 1; }
  /// The reply to `CU_CTRL`: 0 says what the unit is, and 3 is its own. The port answers 1 and 2.
  virtual std::uint64_t control(int /*index*/) { return 0; }
};

/// An instruction of which only the unit knows the fields.
struct OpaqueInstruction {
  int op = 0;
  std::uint32_t w7 = 0, w6 = 0, w5 = 0, w4 = 0, w3 = 0, w2 = 0, w1 = 0, w0 = 0;

  [[nodiscard]] static InstructionTraits traits() { return {.reads_memory = true}; }

  static constexpr auto fields() {
    using I = OpaqueInstruction;
    const auto part = [](auto name, auto member, int low) {
      return field(name, member, std::min(low + 31, 251), low).as(Notation::kHex);
    };
    return std::tuple{field("", &I::op, 255, 252), part("w7", &I::w7, 224), part("w6", &I::w6, 192),
                      part("w5", &I::w5, 160),     part("w4", &I::w4, 128), part("w3", &I::w3, 96),
                      part("w2", &I::w2, 64),      part("w1", &I::w1, 32),  part("w0", &I::w0, 0)};
  }
};

std::string to_string(const OpaqueInstruction& instruction);

/// The context's model for that node, or else its kind's. Without either, the one that it returns
/// throws `InputError` when it is used.
std::unique_ptr<UnitModel> model_at(const Context& context, NodeId node);
/// Puts the model's own answers into a port's.
void add_answers(UnitModel& model, UnitStatus& status);

}  // namespace ktsim
