// Reads a value change dump back.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace ktsim::test {

/// A signal's changes by time. Numbers are binary digits without leading zeros.
using Changes = std::map<std::int64_t, std::string>;

struct Dump {
  /// By the scopes and the name, joined by dots and without the range of bits.
  std::map<std::string, Changes> signals;
  std::int64_t first_time = -1;
  std::int64_t last_time = -1;

  static Dump parse(const std::string& text);

  [[nodiscard]] const std::string& text_at(const std::string& signal, std::int64_t time) const;
  [[nodiscard]] std::uint64_t number_at(const std::string& signal, std::int64_t time) const;
};

}  // namespace ktsim::test
