// Directives, declarations, functions and their statements.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "isa/ptx/limits.h"
#include "isa/ptx/source_places.h"
#include "isa/ptx/terms.h"

namespace ktsim::ptx::syntax {
namespace {

bool is_among(std::string_view token, std::initializer_list<std::string_view> tokens) {
  return std::ranges::find(tokens, token) != tokens.end();
}

class Parser {
 public:
  Parser(std::string_view text, const std::string& file) : lexer_(file, text) {
    module_.file = file;
  }

  Module run() && {
    if (lexer_.peek() != ".version") lexer_.fail("this is no PTX: '.version' is missing");
    while (!lexer_.peek().empty()) {
      if (skip_annotation()) continue;
      if (lexer_.take(".version")) {
        version();
        continue;
      }
      if (lexer_.take(".address_size")) {
        if (!lexer_.take("64")) lexer_.fail("only 64-bit addresses are supported: '64' is missing");
        continue;
      }
      if (lexer_.take(".alias")) {
        alias();
        continue;
      }
      while (is_among(lexer_.peek(), {".visible", ".extern", ".weak", ".common"})) lexer_.next();
      if (is_among(lexer_.peek(), {".entry", ".func"})) {
        function();
      } else if (is_among(lexer_.peek(), {".global", ".const", ".shared", ".tex"})) {
        declarations(module_.variables);
      } else {
        lexer_.fail("a function, a variable or a known directive is missing");
      }
    }
    for (const auto& [name, other] : aliases_) {
      const auto found = module_.functions.find(other);
      if (found != module_.functions.end()) (module_.functions[name] = found->second).name = name;
    }
    return std::move(module_);
  }

 private:
  using Declarations = std::map<std::string, Declaration, std::less<>>;

  void version() {
    if (!lexer_.at_number()) lexer_.fail("a version is missing");
    const int line = lexer_.line();
    const std::string_view text = lexer_.next();
    std::uint64_t major = UINT64_MAX;
    std::from_chars(text.data(), text.data() + text.size(), major);
    if (major > kNewestMajorVersion) {
      refuse(module_.file, line,
             fmt::format("PTX {} is newer than {}.x, the last that is supported", text,
                         kNewestMajorVersion));
    }
  }

  void alias() {
    const std::string name(lexer_.expect_name());
    lexer_.expect(",");
    aliases_[name] = lexer_.expect_name();
    lexer_.expect(";");
  }

  /// What only a debugger or an optimiser needs.
  bool skip_annotation() {
    if (lexer_.take(".target")) {
      terms();
    } else if (lexer_.take(".file")) {
      SourcePlaces::read_file(lexer_, module_);
    } else if (lexer_.take(".loc")) {
      places_.read_place(lexer_);
    } else if (lexer_.take(".pragma")) {
      skip_through(";");
    } else if (lexer_.take(".section")) {
      skip_through("}");
    } else {
      return false;
    }
    return true;
  }

  void skip_through(std::string_view token) {
    while (!lexer_.peek().empty() && lexer_.peek() != token) lexer_.next();
    lexer_.expect(token);
  }

  void skip_attribute() {
    if (!lexer_.take(".attribute")) return;
    skip_through(")");
    lexer_.take(")");
  }

  /// All that comes before the names.
  Declaration qualifiers() {
    Declaration declaration;
    const std::string_view first = lexer_.next();
    declaration.space = first == ".tex" ? Space::kGlobal : space_named(first.substr(1));
    if (first == ".tex") declaration.unsupported = ".tex";
    std::optional<Type> type;
    bool points = false;
    while (lexer_.peek().starts_with('.')) {
      const std::string_view word = lexer_.peek().substr(1);
      if (lexer_.take(".align")) {
        const std::uint64_t alignment = read_count(lexer_, kMaxAlignment);
        if (!std::has_single_bit(alignment)) lexer_.fail("an alignment must be a power of two");
        // After `.ptr` it is that of what the parameter points at.
        if (!points) declaration.alignment = alignment;
        continue;
      }
      if (lexer_.peek() == ".attribute") {
        skip_attribute();
        continue;
      }
      if (is_among(word, {"v2", "v4", "v8"})) {
        declaration.components = word[1] - '0';
      } else if (word == "b128") {
        type = kB64;
        declaration.components = 2;
      } else if (is_among(word, {"texref", "surfref", "samplerref"})) {
        type = kB64;
        declaration.unsupported = lexer_.peek();
      } else if (word == "ptr") {
        points = true;
      } else if (!(points && space_named(word)) && !(type = type_named(word))) {
        lexer_.fail("a type that is supported is missing");
      }
      lexer_.next();
    }
    if (!type) lexer_.fail("a type is missing");
    declaration.type = *type;
    declaration.points = points;
    declaration.alignment =
        std::max<std::uint64_t>(declaration.alignment, type->bytes() * declaration.components);
    return declaration;
  }

  std::string declare(Declaration declaration, Declarations& into) {
    declaration.line = lexer_.line();
    declaration.name = lexer_.expect_name();
    if (!declaration.space && lexer_.take("<")) {
      declaration.range = read_count(lexer_, UINT32_MAX);
      lexer_.expect(">");
    }
    while (declaration.space && lexer_.take("[")) {
      if (declaration.extents.size() == kMaxTermDepth)
        lexer_.fail(fmt::format("an array has more than {} dimensions", kMaxTermDepth));
      declaration.extents.push_back(lexer_.peek() == "]" ? 0 : read_count(lexer_, UINT64_MAX));
      lexer_.expect("]");
    }
    if (!declaration.unsupported.empty() && lexer_.take("=")) skip_through("}");
    if (declaration.space && lexer_.take("=")) {
      declaration.initialiser = read_term(lexer_);
      if (!declaration.extents.empty() && declaration.extents.front() == 0)
        declaration.extents.front() = declaration.initialiser->items.size();
    }
    check_size(declaration);
    // `%r<4>` and `%r` are two declarations.
    std::string key = declaration.name + (declaration.range != 0 ? "<" : "");
    // A module may announce a variable before it defines it.
    if (&into != &module_.variables && into.contains(key))
      refuse(module_.file, declaration.line, declaration.name + " is declared twice");
    into.insert_or_assign(key, std::move(declaration));
    return key;
  }

  void check_size(const Declaration& declaration) const {
    std::uint64_t room = kMaxVariableBytes / declaration.type.bytes() / declaration.components;
    for (const std::uint64_t extent : declaration.extents)
      room /= std::max<std::uint64_t>(extent, 1);
    if (room == 0) {
      refuse(module_.file, declaration.line,
             fmt::format("an array has more than {} bytes", kMaxVariableBytes));
    }
  }

  void declarations(Declarations& into) {
    const Declaration common = qualifiers();
    do {
      declare(common, into);
    } while (lexer_.take(","));
    lexer_.expect(";");
  }

  std::vector<std::string> parameters(Function& function) {
    std::vector<std::string> names;
    if (!lexer_.take("(") || lexer_.take(")")) return names;
    do {
      if (!is_among(lexer_.peek(), {".param", ".reg"})) lexer_.fail("'.param' is missing");
      names.push_back(declare(qualifiers(), function.scopes.front().declarations));
    } while (lexer_.take(","));
    lexer_.expect(")");
    return names;
  }

  void function() {
    Function function;
    function.line = lexer_.line();
    function.is_entry = lexer_.next() == ".entry";
    skip_attribute();
    places_.start_function();
    if (!function.is_entry) function.results = parameters(function);
    function.name = lexer_.expect_name();
    function.parameters = parameters(function);
    while (skip_annotation() || directive(function)) {
    }
    // Compilers up to CUDA 4 end a prototype with no semicolon.
    function.has_body = lexer_.peek() == "{";
    if (function.has_body) {
      block(function, 0, 0);
    } else if (!lexer_.take(";") && (function.is_entry || !starts_definition())) {
      lexer_.fail("'{', or a known directive such as .maxntid or .reqntid, is missing");
    }
    Function& known = module_.functions[function.name];
    if (known.has_body && function.has_body)
      refuse(module_.file, function.line, function.name + " is defined twice");
    if (!known.has_body) known = std::move(function);
  }

  [[nodiscard]] bool starts_definition() const {
    return is_among(lexer_.peek(), {".visible", ".extern", ".weak", ".common", ".entry", ".func",
                                    ".global", ".const", ".shared", ".tex", ".alias"});
  }

  /// One of those between a function's parameters and its body.
  bool directive(Function& function) {
    if (lexer_.take(".reqntid")) {
      function.required_block = sizes();
    } else if (lexer_.take(".maxntid")) {
      function.largest_block = sizes();
    } else if (lexer_.take(".reqnctapercluster")) {
      function.needs_clusters = sizes() != Dim3{1, 1, 1} || function.needs_clusters;
    } else if (lexer_.take(".blocksareclusters")) {
      function.needs_clusters = true;
    } else if (is_among(lexer_.peek(),
                        {".maxnreg", ".minnctapersm", ".maxnctapersm", ".maxclusterrank",
                         ".abi_preserve", ".abi_preserve_control"})) {
      lexer_.next();
      sizes();
    } else {
      return lexer_.take(".noreturn") || lexer_.take(".explicitcluster");
    }
    return true;
  }

  Dim3 sizes() {
    constexpr std::uint64_t kLargest = 1 << 20;
    std::array<std::uint32_t, 3> all{1, 1, 1};
    for (std::size_t axis = 0; axis == 0 || (axis < all.size() && lexer_.take(",")); ++axis)
      all[axis] = static_cast<std::uint32_t>(read_count(lexer_, kLargest));
    return {all[0], all[1], all[2]};
  }

  void block(Function& function, std::size_t parent, int depth) {
    if (depth > kMaxScopeDepth)
      lexer_.fail(fmt::format("braces nest more than {} deep", kMaxScopeDepth));
    lexer_.expect("{");
    const std::size_t scope = function.scopes.size();
    function.scopes.push_back({parent});
    while (lexer_.peek() != "}") {
      if (lexer_.peek() == "{") {
        block(function, scope, depth + 1);
      } else if (is_among(lexer_.peek(),
                          {".reg", ".param", ".local", ".shared", ".global", ".const"})) {
        declarations(function.scopes[scope].declarations);
      } else if (!skip_annotation()) {
        statement(function, scope);
      }
    }
    // A function returns at its closing brace.
    if (depth == 0) function.statements.push_back({lexer_.line(), scope, "ret", {}, "ret", {}});
    lexer_.next();
  }

  void statement(Function& function, std::size_t scope) {
    const std::string_view first = lexer_.peek();
    Statement statement{lexer_.line(), scope, {}, {}, {}, {}, places_.place()};
    if (lexer_.take("@")) {
      const bool negated = lexer_.take("!");
      statement.guard = Term{Term::Kind::kName, std::string(lexer_.expect_name()), 0, negated};
    }
    if (!lexer_.at_name()) lexer_.fail("a statement or '}' is missing");
    statement.opcode = lexer_.next();
    if (!statement.guard && lexer_.take(":")) return label(function, scope, statement.opcode);
    // Modifiers may stand apart from their opcode.
    while (lexer_.peek().starts_with('.') && !lexer_.at_number()) statement.opcode += lexer_.next();
    if (lexer_.peek() != ";")
      statement.operands =
          terms(statement.opcode.starts_with("call") ? read_call_operand : read_term);
    statement.text = lexer_.text_from(first);
    lexer_.expect(";");
    if (function.statements.size() == kMaxStatements) {
      refuse(module_.file, statement.line,
             fmt::format("a function has more than {} statements", kMaxStatements));
    }
    function.statements.push_back(std::move(statement));
  }

  std::vector<Term> terms(Term (*read)(Lexer&) = read_term) {
    std::vector<Term> all;
    do {
      all.push_back(read(lexer_));
    } while (lexer_.take(","));
    return all;
  }

  void label(Function& function, std::size_t scope, const std::string& name) {
    if (lexer_.take(".callprototype") || lexer_.take(".calltargets")) return skip_through(";");
    if (lexer_.take(".branchtargets")) {
      function.scopes[scope].branch_targets[name] = terms();
      return lexer_.expect(";");
    }
    if (!function.scopes[scope].labels.emplace(name, function.statements.size()).second)
      lexer_.fail("the label " + name + " is defined twice");
  }

  Lexer lexer_;
  Module module_;
  SourcePlaces places_;
  std::map<std::string, std::string> aliases_;
};

}  // namespace

std::uint64_t Declaration::bytes() const {
  std::uint64_t total = element_bytes();
  for (const std::uint64_t extent : extents) total *= extent;
  return total;
}

Module parse(std::string_view text, const std::string& file) { return Parser(text, file).run(); }

}  // namespace ktsim::ptx::syntax
