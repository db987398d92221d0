// The video instructions, which work on one, two or four fields of their operands.
#include <algorithm>

#include "isa/ptx/instructions/scalar.h"

namespace ktsim::ptx {
namespace {

using Value = __int128_t;
using Operation = std::function<Value(Value, Value)>;

/// Counted from the low end of `a`, above which `b` lies.
struct Field {
  int low = 0;
  int bits = 32;
};

/// Such as `%r1.b0` or `%r1.h32`.
struct Selected {
  syntax::Term term;
  std::vector<Field> fields{};  ///< From the last digit to the first.
};

Selected selected(Decoder& decoder, std::size_t operand, int count, int reach) {
  Selected result{decoder.term(operand)};
  std::string& name = result.term.name;
  const std::size_t letter = name.find_last_not_of("01234567");
  if (letter == 0 || letter + 1 >= name.size() || letter == std::string::npos ||
      name[letter - 1] != '.' || (name[letter] != 'b' && name[letter] != 'h'))
    return result;
  const int bits = name[letter] == 'b' ? 8 : 16;
  for (; name.size() > letter + 1; name.pop_back()) {
    const Field field{(name.back() - '0') * bits, bits};
    if (field.low >= reach || std::ssize(result.fields) == count ||
        (count > 1 && count * bits != 32))
      decoder.fail("a selector does not fit the instruction");
    result.fields.push_back(field);
  }
  name.resize(letter - 1);
  return result;
}

/// With no selector, each field of the operand stays in its place.
void complete(std::vector<Field>& fields, int count, int low) {
  if (!fields.empty()) return;
  for (int index = 0; index < count; ++index)
    fields.push_back({low + index * 32 / count, 32 / count});
}

Action video(Decoder& decoder, const Operation& operation, bool compares = false) {
  const char suffix = decoder.opcode().back();
  const int count = suffix == '2' || suffix == '4' ? suffix - '0' : 1;
  const auto take_kind = [&] { return type_among(decoder, "u32 s32").kind; };
  const Type::Kind d_kind = compares ? Type::Kind::kUnsigned : take_kind();
  const Type::Kind a_kind = take_kind();
  const Type::Kind b_kind = take_kind();
  const bool saturates = !compares && decoder.take("sat");

  Selected d = selected(decoder, 0, count, 32);
  Selected a = selected(decoder, 1, count, count == 1 ? 32 : 64);
  Selected b = selected(decoder, 2, count, count == 1 ? 32 : 64);
  if (count == 1 && !b.fields.empty()) b.fields.front().low += 32;
  // Without a second operation the results replace their fields of `c`.
  std::optional<int> second;
  if (count == 1 && d.fields.empty()) second = decoder.take_one_of({"add", "min", "max"});
  if (count > 1 && !saturates) second = decoder.take_one_of({"add"});
  const Row addend =
      count > 1 || second || !d.fields.empty() ? decoder.source(3, kB32) : decoder.constant(0);
  complete(d.fields, count, 0);
  complete(a.fields, count, 0);
  complete(b.fields, count, 32);
  if (std::ssize(a.fields) != count || std::ssize(b.fields) != count)
    decoder.fail("a selector does not fit the instruction");

  return lanewise(
      [=, targets = d.fields, lefts = a.fields, rights = b.fields](Bits low, Bits high, Bits c) {
        const auto read = [&](Type::Kind kind, Field field) {
          return value_of({kind, field.bits}, joined(low, high) >> field.low);
        };
        for (const Field to : targets) {
          const int index = count == 1 ? 0 : to.low / to.bits;
          const Type type{d_kind, to.bits};
          Value result = operation(read(a_kind, lefts[index]), read(b_kind, rights[index]));
          if (saturates) result = value_of(type, saturate(type, result));
          const Value other = value_of({d_kind, 32}, c);
          c = second ? static_cast<Bits>(std::array{result + other, std::min(result, other),
                                                    std::max(result, other)}[*second])
                     : c ^ ((c ^ static_cast<Bits>(result) << to.low) & type.mask() << to.low);
        }
        return c;
      },
      decoder.target(d.term), decoder.source(a.term, kB32), decoder.source(b.term, kB32), addend);
}

Action video_add(Decoder& decoder) { return video(decoder, std::plus<Value>()); }
Action subtract(Decoder& decoder) { return video(decoder, std::minus<Value>()); }
Action distance(Decoder& decoder) {
  return video(decoder, [](Value a, Value b) { return a < b ? b - a : a - b; });
}
Action least(Decoder& decoder) {
  return video(decoder, [](Value a, Value b) { return std::min(a, b); });
}
Action greatest(Decoder& decoder) {
  return video(decoder, [](Value a, Value b) { return std::max(a, b); });
}
/// A half goes away from zero.
Action average(Decoder& decoder) {
  return video(decoder, [](Value a, Value b) { return (a + b + (a + b < 0 ? -1 : 1)) / 2; });
}

Action shift(Decoder& decoder) {
  const bool left = decoder.opcode() == "vshl";
  return video(decoder, [=, limit = count_limit(decoder)](Value a, Value b) {
    const std::uint32_t count = limit(static_cast<std::uint32_t>(b));
    return left ? a << count : a >> count;
  });
}

Action compare(Decoder& decoder) {
  const int test = decoder.require_one_of({"eq", "ne", "lt", "le", "gt", "ge"});
  return video(
      decoder,
      [=](Value a, Value b) {
        return std::array{a == b, a != b, (a < b), a <= b, (a > b), a >= b}[test];
      },
      true);
}

constexpr auto kVideoInstructions = std::to_array<Instruction>({
    {"vadd", video_add},     {"vadd2", video_add}, {"vadd4", video_add},   {"vsub", subtract},
    {"vsub2", subtract},     {"vsub4", subtract},  {"vabsdiff", distance}, {"vabsdiff2", distance},
    {"vabsdiff4", distance}, {"vmin", least},      {"vmin2", least},       {"vmin4", least},
    {"vmax", greatest},      {"vmax2", greatest},  {"vmax4", greatest},    {"vset", compare},
    {"vset2", compare},      {"vset4", compare},   {"vavrg2", average},    {"vavrg4", average},
    {"vshl", shift},         {"vshr", shift},
});

}  // namespace

Family video_instructions() { return kVideoInstructions; }

}  // namespace ktsim::ptx
