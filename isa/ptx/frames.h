// What the names in one function stand for: rows of its registers, and places in its frame.
#pragma once

#include "isa/ptx/linker.h"

namespace ktsim::ptx {

class Frames {
 public:
  Frames(Linker& linker, const syntax::Function& source) : linker_(linker), source_(source) {}

  Function decode() &&;

  /// All empty if the name is unknown.
  struct Name {
    std::optional<Row> row{};
    bool is_writable = false;
    Type type{};
    int components = 1;  ///< A whole vector register has no row.
    std::optional<std::uint64_t> address{};
    std::optional<Space> space{};
    bool is_in_frame = false;  ///< Then the address counts from the frame's start.
    std::uint64_t bytes = 0;
    std::uint64_t element_bytes = 0;
    std::string_view unsupported{};  ///< What it is, if that is known and cannot be used.
  };
  Name find(std::size_t scope, std::string_view name);
  /// The statements that a label or a list of branch targets stands for, if it is known.
  [[nodiscard]] std::vector<std::size_t> labels(std::size_t scope, std::string_view name) const;

  Row preset(Preset::Kind kind, std::uint64_t value);
  Row carry() { return named_row({nullptr, "carry"}); }
  /// For a value that lasts one statement.
  Row scratch(std::size_t number) { return named_row({nullptr, std::to_string(number)}); }
  [[nodiscard]] Linker& linker() { return linker_; }

 private:
  using Key = std::pair<const syntax::Declaration*, std::string>;

  [[nodiscard]] const syntax::Declaration* declaration_of(std::size_t scope,
                                                          std::string_view name) const;
  Name register_named(const syntax::Declaration& declaration, std::string_view name,
                      std::string_view component);
  Name variable_named(const syntax::Declaration& declaration);
  Row named_row(const Key& key);
  std::vector<Slot> slots_of(const std::vector<std::string>& names);

  Linker& linker_;
  const syntax::Function& source_;
  Function function_;
  std::map<Key, Row> rows_;
  std::map<std::pair<Preset::Kind, std::uint64_t>, Row> presets_;
  std::map<const syntax::Declaration*, std::uint64_t> offsets_;
};

}  // namespace ktsim::ptx
