// Looks names up from the innermost braces outwards. A register gets its row when it is first used.
#include "isa/ptx/frames.h"

#include <fmt/format.h>

#include <charconv>

#include "isa/ptx/decoder.h"
#include "isa/ptx/flow.h"
#include "isa/ptx/lexer.h"
#include "isa/ptx/limits.h"
#include "isa/ptx/special_registers.h"
#include "isa/ptx/unset_registers.h"
#include "isa/ptx/waits.h"

namespace ktsim::ptx {

using syntax::Declaration;

namespace {

std::optional<std::size_t> label_of(const syntax::Function& function, std::size_t scope,
                                    std::string_view name) {
  for (;; scope = function.scopes[scope].parent) {
    const auto& labels = function.scopes[scope].labels;
    if (const auto label = labels.find(name); label != labels.end()) return label->second;
    if (scope == 0) return std::nullopt;
  }
}

}  // namespace

const Declaration* Frames::declaration_of(std::size_t scope, std::string_view name) const {
  constexpr std::size_t kIndexDigits = 10;
  const std::size_t stem = std::max(name.find_last_not_of("0123456789") + 1,
                                    name.size() - std::min(name.size(), kIndexDigits));
  for (;; scope = source_.scopes[scope].parent) {
    const auto& declarations = source_.scopes[scope].declarations;
    if (const auto found = declarations.find(name); found != declarations.end())
      return &found->second;
    // The stem of a range may itself end in digits.
    for (std::size_t digits = stem; digits < name.size(); ++digits) {
      if (name[digits] == '0' && digits + 1 != name.size()) continue;
      const auto range = declarations.find(std::string(name.substr(0, digits)) + "<");
      std::uint64_t index = UINT64_MAX;
      std::from_chars(name.data() + digits, name.data() + name.size(), index);
      if (range != declarations.end() && index < range->second.range) return &range->second;
    }
    if (scope == 0) break;
  }
  const auto found = linker_.module().variables.find(name);
  return found != linker_.module().variables.end() ? &found->second : nullptr;
}

Frames::Name Frames::find(std::size_t scope, std::string_view name) {
  if (name == "_") return {named_row({nullptr, "_"}), true, kB64};
  const std::size_t dot = std::min(name.find('.'), name.size());
  if (const Declaration* declaration = declaration_of(scope, name.substr(0, dot))) {
    if (!declaration->space)
      return register_named(*declaration, name.substr(0, dot), name.substr(dot));
    return dot == name.size() ? variable_named(*declaration) : Name{};
  }
  if (const auto special = special_register_named(name, linker_.kernel()))
    return {preset(Preset::Kind::kSpecial, *special), false, kB32};
  if (name.starts_with('%') && name.find("cluster") != std::string_view::npos)
    return {.unsupported = "register of clusters"};
  const auto function = linker_.module().functions.find(name);
  if (function == linker_.module().functions.end() || !function->second.has_body ||
      function->second.is_entry)
    return {};
  return {.address = linker_.address_of(function->second)};
}

Frames::Name Frames::register_named(const Declaration& declaration, std::string_view name,
                                    std::string_view component) {
  std::string whole(name);
  if (component.empty() && declaration.components > 1)
    return {.components = declaration.components};
  if (!component.empty()) {
    constexpr std::string_view kLetters = "xyzwrgba";
    const std::size_t letter = kLetters.find(component.back());
    const int index =
        letter != std::string_view::npos ? static_cast<int>(letter % 4) : component.back() - '0';
    if (component.size() != 2 || declaration.components == 1 || index < 0 ||
        index >= declaration.components)
      return {};
    whole += "." + std::to_string(index);
  }
  const Row row = named_row({&declaration, whole});
  const Function::Register entry{row, declaration.type};
  if (function_.registers.try_emplace(whole, entry).first->second.row != row)
    function_.registers.try_emplace(Function::namesake(whole, declaration.line), entry);
  return {row, true, declaration.type};
}

Frames::Name Frames::variable_named(const Declaration& declaration) {
  if (!declaration.unsupported.empty()) return {.unsupported = declaration.unsupported};
  Name name{.space = declaration.space,
            .bytes = declaration.bytes(),
            .element_bytes = declaration.element_bytes()};
  const auto& outermost = source_.scopes.front().declarations;
  const auto parameter = outermost.find(declaration.name);
  const bool is_argument =
      source_.is_entry && parameter != outermost.end() && &parameter->second == &declaration;
  name.is_in_frame = declaration.space == Space::kLocal ||
                     (declaration.space == Space::kParameter && !is_argument);
  if (!name.is_in_frame) {
    name.address = linker_.address_of(declaration);
    return name;
  }
  const auto [place, is_new] =
      offsets_.try_emplace(&declaration, aligned(function_.frame_bytes, declaration.alignment));
  if (is_new) function_.frame_bytes = place->second + declaration.bytes();
  if (function_.frame_bytes > kMaxLocalBytes) {
    refuse(linker_.file(), declaration.line,
           fmt::format("a thread needs more than {} bytes of local memory", kMaxLocalBytes));
  }
  function_.frame_alignment = std::max(function_.frame_alignment, declaration.alignment);
  name.address = place->second;
  return name;
}

std::vector<std::size_t> Frames::labels(std::size_t scope, std::string_view name) const {
  for (;; scope = source_.scopes[scope].parent) {
    const syntax::Scope& here = source_.scopes[scope];
    if (here.labels.contains(name)) return {*label_of(source_, scope, name)};
    if (const auto list = here.branch_targets.find(name); list != here.branch_targets.end()) {
      std::vector<std::size_t> all;
      for (const syntax::Term& term : list->second) {
        const std::optional<std::size_t> one = label_of(source_, scope, term.name);
        if (!one) return {};
        all.push_back(*one);
      }
      return all;
    }
    if (scope == 0) return {};
  }
}

Row Frames::named_row(const Key& key) {
  const auto [entry, is_new] = rows_.try_emplace(key, static_cast<Row>(function_.rows));
  if (is_new) ++function_.rows;
  return entry->second;
}

Row Frames::preset(Preset::Kind kind, std::uint64_t value) {
  const auto [entry, is_new] =
      presets_.try_emplace({kind, value}, static_cast<Row>(function_.rows));
  if (is_new) function_.presets.push_back({static_cast<Row>(function_.rows++), kind, value});
  return entry->second;
}

std::vector<Slot> Frames::slots_of(const std::vector<std::string>& names) {
  std::vector<Slot> slots;
  for (const std::string& each : names) {
    const Name name = find(0, each);
    if (name.row) slots.push_back({name.row, 0, static_cast<std::uint64_t>(name.type.bytes())});
    if (name.is_in_frame) slots.push_back({{}, *name.address, name.bytes});
    for (int index = 0; name.components > 1 && index < name.components; ++index)
      slots.push_back(slots_of({each + "." + std::to_string(index)}).front());
  }
  return slots;
}

Function Frames::decode() && {
  function_.name = source_.name;
  function_.parameters = slots_of(source_.parameters);
  function_.results = slots_of(source_.results);
  std::size_t branches = 0;
  for (const syntax::Statement& source : source_.statements) {
    Decoder decoder(*this, source,
                    function_.statements.emplace_back(Statement{source.line, source.text, {}}));
    decoder.decode();
    if (function_.rows > kMaxRegisters)
      decoder.fail(fmt::format("a function uses more than {} registers", kMaxRegisters));
    if ((branches += decoder.statement().branches.size()) > kMaxBranchTargets)
      decoder.fail(fmt::format("a function has more than {} branch targets", kMaxBranchTargets));
  }
  rank_statements(function_.statements);
  find_waits(function_.statements);
  find_unset_registers(function_);
  return std::move(function_);
}

}  // namespace ktsim::ptx
