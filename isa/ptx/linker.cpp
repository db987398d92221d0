// Lays out arguments, shared memory and the module's variables.
#include "isa/ptx/linker.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "isa/base/error.h"
#include "isa/ptx/frames.h"
#include "isa/ptx/limits.h"
#include "isa/ptx/terms.h"

namespace ktsim::ptx {
namespace {

using syntax::Declaration;
using syntax::Term;

/// As the d4r interpreter places shared arrays, which decides their banks.
constexpr std::uint64_t kSharedAlignment = 16;
/// So that an access past one variable does not land in the next.
constexpr std::uint64_t kVariableGap = 1 << 16;

template <class Declarations>
void add_shared(std::vector<const Declaration*>& shared, const Declarations& declarations) {
  for (const auto& [name, declaration] : declarations) {
    if (declaration.space == Space::kShared) shared.push_back(&declaration);
  }
}

const syntax::Function& find_entry(const syntax::Module& module, std::string_view name) {
  std::vector<std::string_view> entries;
  for (const auto& [each, function] : module.functions) {
    if (function.is_entry && function.has_body) entries.push_back(each);
  }
  if (name.empty() && entries.size() == 1) name = entries.front();
  if (std::ranges::count(entries, name) != 0) return module.functions.find(name)->second;
  const auto is_meant = [&](std::string_view each) { return goes_by(std::string(each), name); };
  if (std::ranges::count_if(entries, is_meant) == 1)
    return module.functions.find(*std::ranges::find_if(entries, is_meant))->second;
  throw InputError(
      fmt::format("{}: {}; its entries are: {}", module.file,
                  name.empty() ? "name an entry" : fmt::format("it has no entry {}", name),
                  entries.empty() ? "none" : fmt::to_string(fmt::join(entries, ", "))));
}

}  // namespace

Linker::Linker(const syntax::Module& module, const syntax::Function& entry) : module_(module) {
  address_of(entry);
  kernel_.file = module.file;
  kernel_.source_files = module.source_files;
  kernel_.signature.name = entry.name;
  kernel_.signature.required_block = entry.required_block;
  if (entry.largest_block) kernel_.signature.most_threads = entry.largest_block->volume();
  place_arguments(entry);
  place_shared(entry);
}

void Linker::place_arguments(const syntax::Function& entry) {
  for (const std::string& name : entry.parameters) {
    const Declaration& parameter = entry.scopes.front().declarations.at(name);
    const std::uint64_t offset = aligned(kernel_.argument_bytes, parameter.alignment);
    addresses_[&parameter] = base_of(Window::kArguments) + offset;
    kernel_.argument_bytes = offset + parameter.bytes();
    kernel_.signature.parameters.push_back({parameter.name, parameter.type,
                                            parameter.bytes() / parameter.type.bytes(), offset,
                                            parameter.points});
  }
}

void Linker::place_shared(const syntax::Function& entry) {
  std::vector<const Declaration*> shared;
  for (const syntax::Scope& scope : entry.scopes) add_shared(shared, scope.declarations);
  const auto own = std::ssize(shared);
  add_shared(shared, module_.variables);
  for (const auto& [name, function] : module_.functions) {
    for (const syntax::Scope& scope : function.scopes) {
      if (!function.is_entry) add_shared(shared, scope.declarations);
    }
  }
  std::ranges::stable_sort(shared.begin(), shared.begin() + own, {}, &Declaration::line);
  std::ranges::stable_sort(shared.begin() + own, shared.end(), {}, &Declaration::line);
  std::uint64_t widest = kSharedAlignment;
  for (const Declaration* variable : shared) {
    widest = std::max(widest, variable->alignment);
    if (variable->bytes() == 0) continue;
    addresses_[variable] = aligned(kernel_.signature.static_shared_bytes,
                                   std::max(variable->alignment, kSharedAlignment));
    kernel_.signature.static_shared_bytes = addresses_[variable] + variable->bytes();
    if (kernel_.signature.static_shared_bytes > kMaxSharedBytes) {
      refuse(file(), variable->line,
             fmt::format("a block needs more than {} bytes of shared memory", kMaxSharedBytes));
    }
  }
  // Every array of open size is the dynamic memory.
  kernel_.dynamic_shared_start = aligned(kernel_.signature.static_shared_bytes, widest);
  for (const Declaration* variable : shared) {
    if (addresses_.try_emplace(variable, kernel_.dynamic_shared_start).second)
      kernel_.signature.has_dynamic_shared = true;
  }
}

std::uint64_t Linker::address_of(const Declaration& variable) {
  const auto [place, is_new] = addresses_.try_emplace(&variable, next_variable_);
  if (is_new) {
    next_variable_ += aligned(variable.bytes(), kVariableGap) + kVariableGap;
    if ((variable_bytes_ += variable.bytes()) > kMaxVariableBytes) {
      refuse(file(), variable.line,
             fmt::format("the variables take more than {} bytes", kMaxVariableBytes));
    }
    variables_.push_back(&variable);
  }
  return place->second;
}

std::uint64_t Linker::address_of(const syntax::Function& function) {
  const auto [index, is_new] = function_indices_.try_emplace(&function, functions_.size());
  if (is_new) functions_.push_back(&function);
  return base_of(Window::kFunctions) + index->second;
}

std::uint64_t Linker::initial_bits(const Declaration& declaration, const Term& term) {
  if (const auto bits = syntax::literal_bits(term, declaration.type)) return *bits;
  if (term.kind == Term::Kind::kMasked)
    return (initial_bits(declaration, term.items.front()) & term.bits) >>
           std::countr_zero(term.bits);
  if (const auto found = module_.variables.find(term.name); found != module_.variables.end()) {
    const bool is_widened =
        term.kind == Term::Kind::kGeneric && found->second.space == Space::kShared;
    return address_of(found->second) + term.bits +
           term.index.value_or(0) * found->second.element_bytes() +
           (is_widened ? base_of(Window::kShared) : 0);
  }
  const auto function = module_.functions.find(term.name);
  if (function == module_.functions.end() || !function->second.has_body)
    refuse(file(), declaration.line, "a value of " + declaration.name + " is not supported");
  return address_of(function->second);
}

void Linker::initialise(Variable& variable, const Declaration& declaration, const Term& term,
                        std::size_t depth) {
  std::vector<std::byte>& bytes = variable.initial;
  std::uint64_t size = declaration.type.bytes();
  if (term.kind == Term::Kind::kVector) {
    size *= declaration.components;
    for (std::size_t axis = depth; axis < declaration.extents.size(); ++axis)
      size *= declaration.extents[axis];
  }
  const std::size_t end = bytes.size() + size;
  if (term.kind == Term::Kind::kVector) {
    for (const Term& item : term.items) initialise(variable, declaration, item, depth + 1);
  } else {
    const std::uint64_t bits = initial_bits(declaration, term);
    const auto value = std::as_bytes(std::span(&bits, 1)).first(size);
    bytes.insert(bytes.end(), value.begin(), value.end());
  }
  if (bytes.size() > end || end > variable.size)
    refuse(file(), declaration.line, declaration.name + " has more values than elements");
  if (depth != 0) bytes.resize(end);
}

void Linker::add_function(const syntax::Function& source) {
  if (kernel_.statements + source.statements.size() > kMaxStatements) {
    refuse(file(), source.line,
           fmt::format("the kernel has more than {} statements", kMaxStatements));
  }
  kernel_.functions.push_back(Frames(*this, source).decode());
  for (Statement& statement : kernel_.functions.back().statements)
    statement.number = kernel_.statements++;
}

Kernel Linker::link() && {
  if (const syntax::Function& entry = *functions_.front(); entry.needs_clusters)
    refuse(file(), entry.line, entry.name + " runs in clusters of blocks, which are not supported");
  for (const auto& [name, declaration] : module_.variables) {
    if (declaration.space != Space::kShared) kernel_.variable_sizes[name] = declaration.bytes();
  }
  // Each may name more of the others.
  while (kernel_.functions.size() < functions_.size() ||
         kernel_.variables.size() < variables_.size()) {
    if (kernel_.functions.size() < functions_.size()) {
      add_function(*functions_[kernel_.functions.size()]);
      continue;
    }
    const Declaration& declaration = *variables_[kernel_.variables.size()];
    Variable variable{declaration.name,
                      addresses_.at(&declaration),
                      declaration.space == Space::kConstant,
                      declaration.bytes(),
                      {},
                      declaration.initialiser.has_value()};
    kernel_.variable_sizes[variable.name] = variable.size;
    if (declaration.initialiser) initialise(variable, declaration, *declaration.initialiser, 0);
    kernel_.variables.push_back(std::move(variable));
  }
  return std::move(kernel_);
}

Kernel load_kernel(std::string_view text, const std::string& file, std::string_view entry) {
  const syntax::Module module = syntax::parse(text, file);
  return Linker(module, find_entry(module, entry)).link();
}

std::vector<Signature> list_entries(std::string_view text, const std::string& file) {
  const syntax::Module module = syntax::parse(text, file);
  std::vector<Signature> all;
  for (const auto& [name, function] : module.functions) {
    if (function.is_entry && function.has_body)
      all.push_back(Linker(module, function).kernel().signature);
  }
  return all;
}

}  // namespace ktsim::ptx
