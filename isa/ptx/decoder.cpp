// Hands out a statement's modifiers and operands, and refuses it if any is left.
#include "isa/ptx/decoder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "isa/ptx/frames.h"
#include "isa/ptx/instruction_table.h"
#include "isa/ptx/terms.h"
#include "isa/ptx/unsupported.h"

namespace ktsim::ptx {

using syntax::Term;

namespace {

Spread spread_of(const Statement& statement, bool is_on_predicates) {
  const auto is = [&](std::initializer_list<std::string_view> opcodes) {
    return std::ranges::count(opcodes, statement.opcode) != 0;
  };
  if (is({"st", "atom", "red", "sust", "stmatrix"}) || (is({"wmma"}) && statement.targets.empty()))
    return Spread::kStores;
  if (is({"call", "prmt", "bfi", "cp", "prefetch", "prefetchu"}) ||
      (is_on_predicates && is({"and", "or"})))
    return Spread::kHides;
  if (is({"mov", "cvt"})) return Spread::kPacks;
  if (is({"shfl"})) return Spread::kShuffles;
  if (is({"selp"})) return Spread::kSelects;
  const bool masks =
      is({"and", "or", "lop3", "shl", "shr", "shf", "bfe", "min", "max", "slct", "set", "setp"});
  return masks || statement.members ? Spread::kDoubtful : Spread::kExact;
}

}  // namespace

Decoder::Decoder(Frames& frames, const syntax::Statement& source, Statement& statement)
    : frames_(frames), source_(source), statement_(statement), used_(source.operands.size()) {
  for (std::size_t start = 0; start <= source.opcode.size();) {
    const std::size_t end = std::min(source.opcode.find('.', start), source.opcode.size());
    (start == 0 ? statement.opcode : modifiers_.emplace_back()) =
        source.opcode.substr(start, end - start);
    start = end + 1;
    if (modifiers_.size() > kMaxModifiers)
      fail(fmt::format("there are more than {} modifiers", kMaxModifiers));
  }
  if (take("b128")) modifiers_.insert(modifiers_.end(), {"v2", "b64"});
  statement.place = source.place;
}

void Decoder::decode() {
  if (const auto cause = why_unsupported(opcode(), modifiers_)) fail(*cause);
  const Definition definition = find_instruction(opcode());
  if (definition == nullptr) fail(fmt::format("the instruction {} is not supported", opcode()));
  if (source_.guard) statement_.guard = condition(*source_.guard);
  statement_.reads.clear();
  statement_.action = definition(*this);
  statement_.spread = spread_of(statement_, source_.opcode.ends_with(".pred"));
  for (const auto& [row, base, offset] : sums_) {
    statement_.action = [add = lanewise(std::plus<>(), row, base, offset),
                         rest = std::move(statement_.action)](Warp& warp) {
      add(warp);
      rest(warp);
    };
  }
  if (!modifiers_.empty())
    fail(fmt::format("the modifier .{} is not supported here", modifiers_.front()));
  if (std::ranges::count(used_, false) != 0) fail("there are too many operands");
}

void Decoder::fail(std::string_view cause) const {
  refuse(frames_.linker().file(), source_.line, cause, source_.text);
}

bool Decoder::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

std::optional<int> Decoder::take_one_of(std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find_first_of(modifiers_, names);
  if (found == modifiers_.end()) return std::nullopt;
  const auto index = static_cast<int>(std::ranges::find(names, *found) - names.begin());
  modifiers_.erase(found);
  return index;
}

int Decoder::require_one_of(std::initializer_list<std::string_view> names) {
  const auto index = take_one_of(names);
  if (!index)
    fail(fmt::format("one of .{} is missing", fmt::join(names.begin(), names.end(), " .")));
  return *index;
}

std::optional<Type> Decoder::take_type() {
  const auto found = std::ranges::find_if(
      modifiers_, [](const auto& each) { return type_named(each).has_value(); });
  if (found == modifiers_.end()) return std::nullopt;
  const auto type = type_named(*found);
  modifiers_.erase(found);
  return type;
}

Type Decoder::type() {
  const auto type = take_type();
  if (!type) fail("a type that is supported is missing");
  return *type;
}

Space Decoder::space() {
  const auto found = std::ranges::find_if(
      modifiers_, [](const auto& each) { return space_named(each).has_value(); });
  if (found == modifiers_.end()) return Space::kGeneric;
  const Space space = *space_named(*found);
  modifiers_.erase(found);
  return space;
}

int Decoder::vector_size() { return 1 << (take_one_of({"v2", "v4", "v8"}).value_or(-1) + 1); }

void Decoder::take_memory_hints() {
  if (take("volatile")) statement_.strength = Strength::kVolatile;
  if (const auto order = take_one_of({"acquire", "acq_rel", "release", "relaxed"})) {
    statement_.strength = Strength::kStrong;
    statement_.acquires = *order <= 1;
    statement_.releases = *order == 1 || *order == 2;
  }
  statement_.polls = statement_.polls || statement_.strength != Strength::kWeak;
  // The least scope is a block, and no race is looked for beyond one.
  while (take_one_of({"weak", "mmio", "cta", "cluster", "gpu", "sys", "nc", "ca", "cg", "cs", "lu",
                      "cv", "wb", "wt"})) {
  }
  // The policy that `L2::cache_hint` adds is the last operand.
  if (take("L2::cache_hint") && operands() != 0) term(operands() - 1);
  std::erase_if(modifiers_, [](const auto& each) {
    return each.starts_with("L1::") || each.starts_with("L2::");
  });
}

const Term& Decoder::term(std::size_t index) {
  if (index >= operands()) fail("there are too few operands");
  used_[index] = true;
  return source_.operands[index];
}

Row Decoder::source(const Term& term, Type type) {
  if (const auto bits = syntax::literal_bits(term, type)) return constant(*bits);
  if (term.kind != Term::Kind::kName || term.negated) fail("an operand is of the wrong kind");
  const Frames::Name name = frames_.find(scope(), term.name);
  if (!name.unsupported.empty())
    fail(fmt::format("{} is a {}, which is not supported", term.name, name.unsupported));
  if (term.index && name.element_bytes == 0) fail(term.name + " is no array");
  if (name.is_writable) statement_.reads.push_back(*name.row);
  if (name.row && term.bits == 0) return *name.row;
  if (name.row) {
    // The ISA has no such operand, but NVIDIA's assembler takes it.
    if (type.is_float() || statement_.members || sums_.size() == kMaxTermDepth)
      fail("this register can have an offset only within brackets");
    return sums_.emplace_back(Sum{frames_.scratch(sums_.size()), *name.row, constant(term.bits)})
        .row;
  }
  if (!name.address) fail(term.name + " is not declared, or is not supported");
  return frames_.preset(name.is_in_frame ? Preset::Kind::kLocalAddress : Preset::Kind::kConstant,
                        *name.address + term.bits + term.index.value_or(0) * name.element_bytes);
}

Row Decoder::target(const Term& term) {
  if (term.kind == Term::Kind::kPair) return target(term.items.front());
  const Frames::Name name = frames_.find(scope(), term.name);
  if (term.kind != Term::Kind::kName || term.negated || term.bits != 0 || term.index ||
      !name.is_writable)
    fail(fmt::format("a target must be a declared register, and '{}' is none", term.name));
  return statement_.targets.emplace_back(*name.row);
}

std::optional<Row> Decoder::second_target(std::size_t index) {
  const Term& pair = term(index);
  return pair.kind == Term::Kind::kPair ? std::optional(target(pair.items.back())) : std::nullopt;
}

std::vector<Term> Decoder::elements(const Term& term, std::size_t count) {
  if (term.kind == Term::Kind::kPair) return elements(term.items.front(), count);
  std::vector<Term> items = term.kind == Term::Kind::kVector ? term.items : std::vector{term};
  if (const int components =
          term.kind == Term::Kind::kName ? frames_.find(scope(), term.name).components : 1;
      components > 1) {
    items.assign(components, term);
    for (int index = 0; index < components; ++index) items[index].name += fmt::format(".{}", index);
  }
  if (count != 0 && items.size() != count)
    fail(fmt::format("an operand has {} elements, and should have {}", items.size(), count));
  return items;
}

std::vector<Row> Decoder::sources(const Term& term, Type type, std::size_t count) {
  std::vector<Row> rows;
  for (const Term& item : elements(term, count)) rows.push_back(source(item, type));
  return rows;
}

std::vector<Row> Decoder::targets(const Term& term, std::size_t count) {
  std::vector<Row> rows;
  for (const Term& item : elements(term, count)) rows.push_back(target(item));
  return rows;
}

Type Decoder::type_of(std::size_t index) { return frames_.find(scope(), term(index).name).type; }

Condition Decoder::condition(const Term& term) {
  Term plain = term;
  plain.negated = false;
  return {source(plain, kPred), term.negated};
}

std::uint64_t Decoder::integer(std::size_t index) {
  if (term(index).kind != Term::Kind::kInteger) fail("an operand must be an integer");
  return term(index).bits;
}

AddressOperand Decoder::address(std::size_t index, Space space, int bytes) {
  const Term& brackets = term(index);
  if (!brackets.index && (brackets.kind != Term::Kind::kAddress || brackets.items.size() != 1))
    fail("an address in brackets is missing");
  if (space == Space::kShared || space == Space::kGeneric)
    frames_.linker().note_shared_access(bytes);
  Term base = brackets.index ? brackets : brackets.items.front();
  AddressOperand operand{space, {}, std::exchange(base.bits, 0)};
  operand.base = source(base, kB64);
  const Frames::Name name = frames_.find(scope(), base.name);
  // A variable's name gives an address in its own space.
  if (name.space && space == Space::kGeneric) operand.space = *name.space;
  if (name.row) operand.mask = name.type.mask();
  if (!std::exchange(has_address_, true)) statement_.space = operand.space;
  if (name.is_writable) {
    const auto place =
        statement_.reads.begin() + static_cast<std::ptrdiff_t>(statement_.addresses++);
    std::rotate(place, statement_.reads.end() - 1, statement_.reads.end());
  }
  return operand;
}

Row Decoder::constant(std::uint64_t value) {
  return frames_.preset(Preset::Kind::kConstant, value);
}

Row Decoder::carry() { return frames_.carry(); }

}  // namespace ktsim::ptx
