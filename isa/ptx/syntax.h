// A PTX file as it is written, before any name is looked up.
#pragma once

#include <map>
#include <vector>

#include "isa/ptx/types.h"

namespace ktsim::ptx::syntax {

/// An operand, or a value in an initialiser.
struct Term {
  enum class Kind : std::uint8_t {
    kName,  ///< With `bits` added to it, if it is a variable's.
    kInteger,
    kFloat32,  ///< `0f…`
    kFloat64,  ///< `0d…`, or a decimal fraction.
    kVector,   ///< `{a, b}`
    kAddress,  ///< `[a+4]`, or `[image, {x, y}]`
    kList,     ///< `(a, b)`, in a call.
    kPair,     ///< `a|b`
    kGeneric,  ///< `generic(a)`, like a name.
    kMasked,   ///< `0xFF00(a)`: the field of a value that `bits` marks.
  };

  Kind kind{};
  std::string name{};
  std::uint64_t bits = 0;
  bool negated = false;  ///< `!p`
  std::vector<Term> items{};
  bool is_unsigned = false;              ///< Of an integer.
  std::optional<std::uint64_t> index{};  ///< `a[3]`
};

struct Declaration {
  std::string name;
  int line = 0;
  std::optional<Space> space;  ///< None for a register.
  Type type;
  int components = 1;   ///< Of `.v2` or `.v4`. A `.b128` is two of `.b64`.
  bool points = false;  ///< `.ptr`
  std::uint64_t alignment = 1;
  std::vector<std::uint64_t> extents;  ///< Of an array. Zero is left open.
  std::uint64_t range = 0;             ///< The 10 of `%r<10>`.
  std::optional<Term> initialiser;
  std::string unsupported;  ///< Its type, as in `.texref`, if no statement may use it.

  [[nodiscard]] std::uint64_t element_bytes() const {
    return static_cast<std::uint64_t>(type.bytes()) * components;
  }
  [[nodiscard]] std::uint64_t bytes() const;
};

struct Statement {
  int line = 0;
  std::size_t scope = 0;
  std::string text;
  std::optional<Term> guard;
  std::string opcode;  ///< With its modifiers.
  std::vector<Term> operands;
  SourcePlace place{};
};

/// What a pair of braces declares.
struct Scope {
  std::size_t parent = 0;
  std::map<std::string, Declaration, std::less<>> declarations{};
  std::map<std::string, std::size_t, std::less<>>
      labels{};  ///< The statements that they stand before.
  std::map<std::string, std::vector<Term>, std::less<>> branch_targets{};
};

struct Function {
  std::string name;
  int line = 0;
  bool is_entry = false;
  bool has_body = false;
  std::vector<std::string> results;  ///< They and the parameters are declared in the first scope.
  std::vector<std::string> parameters;
  std::vector<Scope> scopes{1};
  std::vector<Statement> statements;
  std::optional<Dim3> required_block;  ///< `.reqntid`
  std::optional<Dim3> largest_block;   ///< `.maxntid`
  bool needs_clusters = false;
};

struct Module {
  std::string file;
  std::map<std::string, Declaration, std::less<>> variables;
  std::map<std::string, Function, std::less<>> functions;
  std::map<std::uint32_t, std::string> source_files;
};

/// Throws `InputError`, naming the line.
Module parse(std::string_view text, const std::string& file);

}  // namespace ktsim::ptx::syntax
