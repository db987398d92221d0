// Parses `LINE:REG,...`, and lays out what the lanes hold.
#include "testbench/ptx/register_dump.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/ptx/block.h"
#include "isa/ptx/instructions/float_rules.h"
#include "testbench/io/text.h"

namespace ktsim::ptx {
namespace {

constexpr std::size_t kColumns = 100;

struct Shown {
  std::string name;
  std::optional<Type> element;  ///< What its bits are shown as.
};
using Describe = std::string (*)(const Warp&, const Shown&);

const Function& function_at(const Kernel& kernel, int line) {
  int next = INT32_MAX;
  for (const Function& function : kernel.functions) {
    for (const Statement& statement : function.statements) {
      if (statement.line == line) return function;
      if (statement.line > line) next = std::min(next, statement.line);
    }
  }
  throw InputError(
      fmt::format("no statement of the kernel begins on line {} of {}{}", line, kernel.file,
                  next == INT32_MAX ? "" : fmt::format("; the next is on line {}", next)));
}

Shown shown(const Function& function, std::string_view word) {
  const std::size_t dot = word.rfind('.');
  std::optional<Type> element;
  if (dot != std::string_view::npos) element = type_named(word.substr(dot + 1));
  const std::string name(element ? word.substr(0, dot) : word);
  auto found = function.registers.find(name);
  if (found == function.registers.end()) found = function.registers.find("%" + name);
  if (found == function.registers.end())
    throw InputError(fmt::format("{} uses no register {}", function.name, excerpt(name)));
  if (element) element->count = 1;
  return {found->first, element};
}

std::string values_text(const Warp& warp, const Shown& shown) {
  const int bits = warp.register_named(shown.name).type.width();
  const Type element = shown.element.value_or(Type{Type::Kind::kBits, bits});
  if (element.bits > bits) throw InputError(fmt::format("{} has only {} bits", shown.name, bits));
  const Lanes values = warp.read(shown.name);
  std::array<std::string, kWarpSize> cells;
  cells.fill("-");
  std::size_t width = 1;
  for_each_lane(warp.active(), [&](int lane) {
    std::string& cell = cells[lane];
    cell.clear();
    for (int low = 0; low < bits; low += element.bits) {
      cell += low == 0 ? "" : ",";
      cell += element_text(element, values[lane] >> low & element.mask());
    }
    width = std::max(width, cell.size());
  });
  const std::size_t across =
      std::bit_floor(std::clamp<std::size_t>((kColumns - 10) / (width + 1), 1, kWarpSize));
  std::string text;
  for (std::size_t first = 0; first < kWarpSize; first += across) {
    text += fmt::format("  lane {:2}:", first);
    for (std::size_t lane = first; lane < first + across; ++lane)
      text += fmt::format(" {:>{}}", cells[lane], width);
    text += '\n';
  }
  return text;
}

std::string sources_text(const Warp& warp, const Shown& shown) {
  std::string text;
  for_each_lane(warp.active(), [&](int lane) {
    const std::vector<Source> sources = warp.provenance(shown.name, lane);
    text += fmt::format("  lane {:2}:", lane);
    for (std::size_t first = 0, end = 0; first < sources.size(); first = end) {
      const Source& source = sources[first];
      const auto continues = [&](const Source& next) {
        return next.line == source.line &&
               (source.line == 0 ||
                (next.space == source.space && next.address == source.address + (end - first)));
      };
      while (end < sources.size() && continues(sources[end])) ++end;
      text += first == 0 ? " " : "; ";
      text += end - first == 1 ? fmt::format("byte {}", first)
                               : fmt::format("bytes {}-{}", first, end - 1);
      if (source.line == 0) {
        text += " from no load";
        continue;
      }
      text += fmt::format(" from {} {:#x}", to_string(source.space), source.address);
      for (const Allocation& allocation : warp.launch().allocations) {
        const std::uint64_t offset = source.address - allocation.base;
        if (source.space == Space::kGlobal && offset < allocation.bytes.size())
          text += fmt::format(" (allocation {} + {})", allocation.index, offset);
      }
      text += fmt::format(" at line {}", source.line);
    }
    text += '\n';
  });
  return text;
}

Hook hook_for(const Kernel& kernel, std::string_view request, Printer print, Describe describe) {
  const std::size_t colon = request.find(':');
  const auto line = to_number<int>(trim(request.substr(0, colon)));
  if (!line || colon == std::string_view::npos) throw InputError("the form is LINE:REG,...");
  const Function& function = function_at(kernel, *line);
  std::vector<Shown> all;
  for (const std::string_view word : comma_items(request.substr(colon + 1)))
    all.push_back(shown(function, word));
  Hook hook{*line, *line};
  hook.after = [all, describe, print = std::move(print)](Warp& warp, const Statement& statement) {
    for (const Shown& one : all) {
      print(fmt::format("{} after line {}, block {}, warp {}: {}\n{}", one.name, statement.line,
                        to_string(warp.block().id()), warp.index(), statement.text,
                        describe(warp, one)));
    }
  };
  return hook;
}

}  // namespace

std::string element_text(Type type, std::uint64_t bits) {
  if (type.kind == Type::Kind::kBits) return fmt::format("{:0{}x}", bits, (type.bits + 3) / 4);
  if (type.is_signed()) return std::to_string(static_cast<std::int64_t>(type.extend(bits)));
  if (!type.is_float()) return std::to_string(bits);
  // A register keeps a tf32 where an f32's bits would be.
  if (type.kind == Type::Kind::kTf32) type = kF32;
  const double value = numerics::to_double(numerics::decode(format_of(type), bits));
  return type.bits == 64 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
}

Hook dump_hook(const Kernel& kernel, std::string_view request, Printer print) {
  return hook_for(kernel, request, std::move(print), values_text);
}

Hook provenance_hook(const Kernel& kernel, std::string_view request, Printer print) {
  return hook_for(kernel, request, std::move(print), sources_text);
}

}  // namespace ktsim::ptx
