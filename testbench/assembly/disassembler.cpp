// Writes a capture as assembly, in the forms that are easiest to edit and still give its every bit.
#include <fmt/format.h>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "isa/machine/unit_kind.h"
#include "isa/mesh/topology.h"
#include "isa/vector/command.h"
#include "testbench/assembly/assembler.h"
#include "testbench/assembly/flit_syntax.h"
#include "testbench/assembly/kernel_syntax.h"
#include "testbench/input/machine_file.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

using namespace assembly;
using Write = std::function<void(std::string_view)>;

std::string mesh_text(int mesh) { return mesh == 0 ? "" : fmt::format(" mesh={}", mesh); }

std::string machine_text(const Machine& machine) {
  std::string text =
      "machine map=" + quote(fmt::to_string(fmt::join(machine.map.rows(), " / "))) + "\n";
  for (const std::string& setting : changed_keys(machine)) text += "machine " + setting + "\n";
  return text;
}

/// The address that a flit writes a kernel word to, if `upload` could have made that flit.
std::optional<int> uploads_to(const Artifact::Slot& slot, std::uint32_t header) {
  const auto command = decode<VectorCommand>(slot.payload);
  if (command.op != CommandOp::kImem || slot.header != header || encode(command) != slot.payload)
    return std::nullopt;
  return command.addr;
}

class Disassembler {
 public:
  Disassembler(const Machine& machine, const Write& write) : machine_(machine), write_(write) {}

  /// Ends and opens regions until an operation's are open, and names its tensors.
  void enter(const Names& names) {
    const std::vector<std::string>& region = names.region;
    const auto [open, wanted] = std::ranges::mismatch(region_, region);
    std::for_each(open, region_.end(), [&](const std::string& /*name*/) { write_("\nend\n"); });
    std::for_each(wanted, region.end(),
                  [&](const std::string& name) { write_("\nregion " + quote(name) + "\n"); });
    region_ = region;
    for (const auto& [name, address, bytes] : names.tensors)
      write_(fmt::format("name {}, {}, {}\n", quote(name), to_string(address), bytes));
  }

  void operator()(const WriteOp& op) {
    write_(fmt::format("\nwrite {}\n", to_string(op.address)));
    for (auto rest = op.bytes; !rest.empty();
         rest = rest.subspan(std::min(rest.size(), kWordBytes)))
      write_("  " + hex_from_bytes(rest.first(std::min(rest.size(), kWordBytes))) + "\n");
    write_("end\n");
  }
  void operator()(const ReadOp& op) {
    write_(fmt::format("\nread {}, {}\n", to_string(op.address), op.size));
  }
  void operator()(const SetOp& op) {
    write_(fmt::format("set {:#x}, {:#x}{}\n", op.offset, op.value, mesh_text(op.mesh)));
  }
  void operator()(const PollOp& op) {
    write_(fmt::format("poll {:#x}, {:#x} mask={:#x}{}\n", op.offset, op.value, op.mask,
                       mesh_text(op.mesh)));
  }

  void operator()(const Artifact& round) {
    text_ = fmt::format("\nround{} exact{}\n", round.name.empty() ? "" : " " + quote(round.name),
                        mesh_text(round.mesh));
    map_ = machine_.map_of(round.mesh);
    slots_ = round.slots;
    staged_ = 0;
    owed_.clear();
    for (const Step& step : round.steps) std::visit(*this, step);
    stage("stage", {}, static_cast<int>(slots_.size()));
    write_(text_ + "end\n");
  }

  void operator()(const Seed& seed) { text_ += fmt::format("  seed {}\n", seed.credit); }
  void operator()(const Barrier& /*barrier*/) { text_ += "  barrier\n"; }

  void operator()(const Kick& kick) {
    owed_[kick.node] += kick.count;
    if (kick.base == staged_ && kick.count != 0)
      return stage("kick", kick.node, kick.base + kick.count);
    stage("stage", kick.node, kick.base + kick.count);
    text_ +=
        fmt::format("  kick {} base={} count={}\n", to_string(kick.node), kick.base, kick.count);
  }

  void operator()(const Await& await) {
    int& owed = owed_[await.node];
    text_ += "  await " + to_string(await.node);
    if (await.count > owed) text_ += fmt::format(" acks={}", await.count - owed);
    if (await.count < owed) text_ += fmt::format(" count={}", await.count);
    text_ += "\n";
    owed = std::max(owed - await.count, 0);
  }

 private:
  static std::string header_text(std::uint32_t header, std::uint32_t usual) {
    return header == usual ? "" : fmt::format(" header={:#x}", header);
  }

  /// Writes the slots up to `end`, if any are left.
  void stage(std::string_view statement, NodeId node, int end) {
    if (staged_ >= end) return;
    const NodeKind kind = map_.kind(exit_node(map_, node));
    const bool has_kernels = is_unit(kind) && unit_kind(kind).runs_kernels;
    const std::uint32_t header = slots_[staged_].header;
    text_ += fmt::format("  {} {}{}\n", statement, to_string(node), header_text(header, 0));
    while (staged_ < end) {
      const Artifact::Slot& slot = slots_[staged_];
      const auto start = has_kernels ? uploads_to(slot, header) : std::nullopt;
      if (!start) {
        text_ += fmt::format("    {}{}\n", flit_line(instruction_set(kind), slot.payload),
                             header_text(slot.header, header));
        ++staged_;
        continue;
      }
      std::vector<std::uint32_t> words;
      for (; staged_ < end && uploads_to(slots_[staged_], header) == *start + std::ssize(words);
           ++staged_)
        words.push_back(decode<VectorCommand>(slots_[staged_].payload).word);
      text_ += fmt::format("    upload {}\n", kernel_name(*start, words));
    }
  }

  /// Writes the kernel, ahead of the round, unless it has been written before.
  std::string kernel_name(int start, const std::vector<std::uint32_t>& words) {
    const auto [entry, is_new] =
        kernels_.try_emplace({start, words}, fmt::format("kernel{}", kernels_.size()));
    if (is_new) {
      write_(fmt::format("\nkernel {}{}\n  {}\nend\n", entry->second,
                         start == 0 ? "" : fmt::format(" at={}", start),
                         fmt::join(kernel_lines(words), "\n  ")));
    }
    return entry->second;
  }

  const Machine& machine_;
  MeshMap map_;
  const Write& write_;
  std::map<std::pair<int, std::vector<std::uint32_t>>, std::string> kernels_;
  std::vector<std::string> region_;

  // The round in hand.
  std::string text_;
  std::span<const Artifact::Slot> slots_;
  int staged_ = 0;
  std::map<NodeId, int> owed_;
};

}  // namespace

void disassemble(const Capture& capture, const Write& write) {
  if (!capture.about.empty()) write("about " + quote(capture.about) + "\n");
  write(machine_text(capture.machine));
  if (capture.timing)
    write(fmt::format("mode {}\n", kTimingNames[static_cast<std::size_t>(*capture.timing)]));
  if (capture.numerics)
    write(
        fmt::format("numerics {}\n", kNumericsNames[static_cast<std::size_t>(*capture.numerics)]));
  for (const std::string& id : capture.allowed) write("allow " + id + "\n");
  Disassembler disassembler(capture.machine, write);
  for (const Op& op : capture.ops) {
    const bool is_access = std::holds_alternative<SetOp>(op) || std::holds_alternative<PollOp>(op);
    if (const SharedNames names = names_of(op); names || !is_access)
      disassembler.enter(or_none(names));
    std::visit(disassembler, op);
  }
  disassembler.enter({});
}

}  // namespace ktsim
