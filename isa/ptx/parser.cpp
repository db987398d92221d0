// Directives, declarations, functions and their statements.
#include <algorithm>

#include "isa/ptx/terms.h"

namespace ktsim::ptx::syntax {
namespace {

constexpr std::uint64_t kMaxVariableBytes = std::uint64_t{1} << 30;
constexpr std::uint64_t kMaxAlignment = 1 << 16;
constexpr int kMaxScopeDepth = 64;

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
      if (lexer_.take(".address_size")) {
        if (!lexer_.take("64")) lexer_.fail("only 64-bit addresses are supported: '64' is missing");
        continue;
      }
      while (is_among(lexer_.peek(), {".visible", ".extern", ".weak", ".common"})) lexer_.next();
      if (is_among(lexer_.peek(), {".entry", ".func"})) {
        function();
      } else if (is_among(lexer_.peek(), {".global", ".const", ".shared"})) {
        declarations(module_.variables);
      } else {
        lexer_.fail("a function, a variable or a known directive is missing");
      }
    }
    return std::move(module_);
  }

 private:
  using Declarations = std::map<std::string, Declaration, std::less<>>;

  /// What only a debugger or an optimiser needs.
  bool skip_annotation() {
    const int line = lexer_.line();
    if (is_among(lexer_.peek(), {".version", ".target", ".file", ".loc"})) {
      lexer_.skip_line(line);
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

  /// All that comes before the names.
  Declaration qualifiers() {
    Declaration declaration;
    const std::string_view first = lexer_.next();
    declaration.space = space_named(first.substr(1));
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
      if (lexer_.take(".attribute")) {
        skip_through(")");
        continue;
      }
      if (is_among(word, {"v2", "v4", "v8"})) {
        declaration.components = word[1] - '0';
      } else if (word == "ptr") {
        points = true;
      } else if (!(points && space_named(word)) && !(type = type_named(word))) {
        lexer_.fail("a type that is supported is missing");
      }
      lexer_.next();
    }
    if (!type) lexer_.fail("a type is missing");
    declaration.type = *type;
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
    for (std::uint64_t bytes = declaration.bytes(); declaration.space && lexer_.take("[");
         lexer_.expect("]")) {
      declaration.extents.push_back(
          lexer_.peek() == "]" ? 0 : read_count(lexer_, kMaxVariableBytes / bytes));
      bytes *= std::max<std::uint64_t>(declaration.extents.back(), 1);
    }
    if (declaration.space && lexer_.take("=")) {
      declaration.initialiser = read_term(lexer_);
      if (declaration.extents.size() == 1 && declaration.extents.front() == 0)
        declaration.extents.front() = declaration.initialiser->items.size();
    }
    // `%r<4>` and `%r` are two declarations.
    std::string key = declaration.name + (declaration.range != 0 ? "<" : "");
    into.insert_or_assign(key, std::move(declaration));
    return key;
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
    if (!function.is_entry) function.results = parameters(function);
    function.name = lexer_.expect_name();
    function.parameters = parameters(function);
    while (!lexer_.peek().empty() && !is_among(lexer_.peek(), {"{", ";"})) {
      if (!skip_annotation()) lexer_.next();
    }
    function.has_body = !lexer_.take(";");
    if (function.has_body) block(function, 0, 0);
    Function& known = module_.functions[function.name];
    if (known.has_body && function.has_body)
      refuse(module_.file, function.line, function.name + " is defined twice");
    if (!known.has_body) known = std::move(function);
  }

  void block(Function& function, std::size_t parent, int depth) {
    if (depth > kMaxScopeDepth) lexer_.fail("braces nest too deep");
    lexer_.expect("{");
    const std::size_t scope = function.scopes.size();
    function.scopes.push_back({parent});
    while (!lexer_.take("}")) {
      if (lexer_.peek() == "{") {
        block(function, scope, depth + 1);
      } else if (is_among(lexer_.peek(),
                          {".reg", ".param", ".local", ".shared", ".global", ".const"})) {
        declarations(function.scopes[scope].declarations);
      } else if (!skip_annotation()) {
        statement(function, scope);
      }
    }
  }

  void statement(Function& function, std::size_t scope) {
    const std::string_view first = lexer_.peek();
    Statement statement{lexer_.line(), scope, {}, {}, {}, {}};
    if (lexer_.take("@")) statement.guard = read_term(lexer_);
    if (!lexer_.at_name()) lexer_.fail("a statement or '}' is missing");
    statement.opcode = lexer_.next();
    if (!statement.guard && lexer_.take(":")) return label(function, scope, statement.opcode);
    // Modifiers may stand apart from their opcode.
    while (lexer_.peek().starts_with('.') && !lexer_.at_number()) statement.opcode += lexer_.next();
    if (lexer_.peek() != ";") statement.operands = terms();
    statement.text = lexer_.text_from(first);
    lexer_.expect(";");
    function.statements.push_back(std::move(statement));
  }

  std::vector<Term> terms() {
    std::vector<Term> all;
    do {
      all.push_back(read_term(lexer_));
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
};

}  // namespace

std::uint64_t Declaration::bytes() const {
  std::uint64_t total = type.bytes() * components;
  for (const std::uint64_t extent : extents) total *= extent;
  return total;
}

Module parse(std::string_view text, const std::string& file) { return Parser(text, file).run(); }

}  // namespace ktsim::ptx::syntax
