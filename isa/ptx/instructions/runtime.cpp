// What CUDA's runtime gives a kernel: `printf`, `assert`, the heap, and a stack that can grow.
#include <fmt/format.h>

#include <cstdio>

#include "isa/ptx/block.h"
#include "isa/ptx/frames.h"
#include "isa/ptx/instruction_table.h"

namespace ktsim::ptx {
namespace {

/// Of a field's width and its precision.
constexpr int kWidestField = 1 << 16;
constexpr std::uint64_t kStackAlignment = 8;

std::string text_at(Warp& warp, int lane, std::uint64_t address, std::size_t most = SIZE_MAX) {
  std::string text;
  while (text.size() < most) {
    const auto letter = static_cast<char>(warp.load(lane, address + text.size(), 1));
    if (letter == '\0') break;
    text += letter;
  }
  return text;
}

/// One call of `printf`. Its arguments lie one after another, each at a multiple of its size.
class Printer {
 public:
  Printer(Warp& warp, int lane, std::uint64_t arguments)
      : warp_(warp), lane_(lane), next_(arguments) {}

  /// Returns how many arguments it has read.
  int print(std::string_view format) {
    for (rest_ = format; !rest_.empty();) {
      const std::size_t plain = std::min(rest_.find('%'), rest_.size());
      warp_.block().print(rest_.substr(0, plain));
      rest_.remove_prefix(plain);
      if (!rest_.empty()) warp_.block().print(field());
    }
    return count_;
  }

 private:
  std::uint64_t argument(int bytes) {
    next_ = aligned(next_, bytes) + bytes;
    ++count_;
    return warp_.load(lane_, next_ - bytes, bytes);
  }

  std::string_view take(std::string_view letters, std::size_t most = SIZE_MAX) {
    const std::string_view taken =
        rest_.substr(0, std::min(rest_.find_first_not_of(letters), most));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  int number() {
    if (!take("*", 1).empty())
      return std::clamp(static_cast<int>(argument(4)), -kWidestField, kWidestField);
    int value = 0;
    for (const char digit : take("0123456789"))
      value = std::min(10 * value + digit - '0', kWidestField);
    return value;
  }

  std::string field() {
    const std::string_view whole = rest_;
    take("%", 1);
    const std::string flags(take("-+ #0"));
    const int width = number();
    const int precision = take(".", 1).empty() ? -1 : number();
    const std::string_view size = take("hlzjt", 2);
    const std::string_view letter = take("%cdiouxXpeEfFgGaAs", 1);
    const auto formatted = [&](std::string_view conversion, auto value) {
      // fmt's own printf differs from C's in its flags.
      const std::string form = fmt::format("%{}*.*{}", flags, conversion);
      std::string text(std::snprintf(nullptr, 0, form.c_str(), width, precision, value), '\0');
      std::snprintf(text.data(), text.size() + 1, form.c_str(), width, precision, value);
      return text;
    };
    const auto padded = [&](const std::string& text) {
      const bool is_left = width < 0 || flags.find('-') != std::string::npos;
      return is_left ? fmt::format("{}{:{}}", text, "",
                                   std::max(std::abs(width) - static_cast<int>(text.size()), 0))
                     : fmt::format("{:{}}{}", "",
                                   std::max(width - static_cast<int>(text.size()), 0), text);
    };
    if (letter.empty()) return std::string(whole.substr(0, whole.size() - rest_.size()));
    if (letter == "%") return "%";
    if (letter == "c") return padded({static_cast<char>(argument(4))});
    if (letter == "s" || letter == "p") {
      const std::uint64_t address = argument(8);
      if (letter == "p") return padded(address == 0 ? "(nil)" : fmt::format("{:#x}", address));
      return padded(address == 0
                        ? "(null)"
                        : text_at(warp_, lane_, address, precision < 0 ? SIZE_MAX : precision));
    }
    if (letter.find_first_of("diouxX") != 0)
      return formatted(letter, std::bit_cast<double>(argument(8)));
    const int bits = size.empty() ? 32 : size == "hh" ? 8 : size == "h" ? 16 : 64;
    const Type type{letter == "d" || letter == "i" ? Type::Kind::kSigned : Type::Kind::kUnsigned,
                    bits};
    return formatted(fmt::format("j{}", letter),
                     std::uintmax_t{type.extend(argument(std::max(bits / 8, 4)))});
  }

  Warp& warp_;
  int lane_;
  std::uint64_t next_;
  std::string_view rest_;
  int count_ = 0;
};

using Arguments = std::vector<std::uint64_t>;

std::uint64_t print(Warp& warp, int lane, const Arguments& arguments) {
  return arguments[0] == 0
             ? -1
             : Printer(warp, lane, arguments[1]).print(text_at(warp, lane, arguments[0]));
}

std::uint64_t allocate(Warp& warp, int /*lane*/, const Arguments& arguments) {
  return warp.block().grid().memory.allocate(arguments[0]);
}

std::uint64_t release(Warp& warp, int lane, const Arguments& arguments) {
  if (arguments[0] != 0 && !warp.block().grid().memory.release(arguments[0])) {
    warp.fail(Finding::Kind::kBadAccess, lane,
              fmt::format("it frees {:#x}, which malloc did not give, or which is already freed",
                          arguments[0]));
  }
  return 0;
}

std::uint64_t fail_assertion(Warp& warp, int lane, const Arguments& arguments) {
  const auto text = [&](int index) {
    return arguments[index] == 0 ? "?" : text_at(warp, lane, arguments[index]);
  };
  warp.fail(Finding::Kind::kTrap, lane,
            fmt::format("an assertion fails at {}:{}, in {}: {}", text(1),
                        static_cast<std::uint32_t>(arguments[2]), text(3), text(0)));
}

struct RuntimeFunction {
  std::string_view name;
  std::size_t arguments = 0;
  std::uint64_t (*run)(Warp&, int lane, const Arguments&) = nullptr;
};

constexpr auto kRuntime = std::to_array<RuntimeFunction>({
    {"vprintf", 2, print},
    {"malloc", 1, allocate},
    {"free", 1, release},
    {"__assertfail", 5, fail_assertion},
});

}  // namespace

Action runtime_call(Decoder& decoder, std::string_view name, const std::vector<Slot>& arguments,
                    const std::vector<Slot>& results) {
  const auto* function = std::ranges::find(kRuntime, name, &RuntimeFunction::name);
  if (function == kRuntime.end() || arguments.size() != function->arguments) return {};
  if (function->run == allocate) decoder.frames().linker().kernel().uses_heap = true;
  if (function->run == fail_assertion) decoder.statement().falls_through = false;
  return [=](Warp& warp) {
    for_each_lane(warp.active(), [&](int lane) {
      Arguments values(arguments.size());
      std::ranges::transform(arguments, values.begin(),
                             [&](const Slot& slot) { return warp.get(slot, lane); });
      const std::uint64_t result = function->run(warp, lane, values);
      if (!results.empty()) warp.set(results.front(), lane, result);
    });
  };
}

Action allocate_on_stack(Decoder& decoder) {
  const Type type = decoder.type();
  const std::uint64_t alignment = decoder.operands() > 2 ? decoder.integer(2) : kStackAlignment;
  if (!std::has_single_bit(alignment) || alignment > kMaxAlignment)
    decoder.fail(fmt::format("an alignment must be a power of two up to {}", kMaxAlignment));
  return [=, target = decoder.target(0), sizes = decoder.source(1, type)](Warp& warp) {
    for_each_lane(warp.active(), [&](int lane) {
      const std::uint64_t start =
          aligned(warp.stack_top(lane), std::max(alignment, kStackAlignment));
      warp.set_stack_top(lane,
                         start + std::min(warp[sizes][lane] & type.mask(), kMaxLocalBytes + 1));
      warp[target][lane] = start;
    });
  };
}

Action save_stack(Decoder& decoder) {
  decoder.type();
  return [target = decoder.target(0)](Warp& warp) {
    for_each_lane(warp.active(), [&](int lane) { warp[target][lane] = warp.stack_top(lane); });
  };
}

Action restore_stack(Decoder& decoder) {
  return [tops = decoder.source(0, decoder.type())](Warp& warp) {
    for_each_lane(warp.active(),
                  [&](int lane) { warp.set_stack_top(lane, warp[tops][lane] & UINT32_MAX); });
  };
}

}  // namespace ktsim::ptx
