// A dump is a row of words, so this reads one word at a time.
#include "tests/support/dump.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace ktsim::test {
namespace {

std::string without_leading_zeros(const std::string& digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

}  // namespace

Dump Dump::parse(const std::string& text) {
  Dump dump;
  std::istringstream words(text);
  const auto next = [&] {
    std::string word;
    if (!(words >> word)) throw std::runtime_error("the dump breaks off");
    return word;
  };
  std::vector<std::string> scopes;
  std::map<std::string, std::vector<Changes*>> by_code;
  const auto change = [&](const std::string& value, const std::string& code) {
    for (Changes* changes : by_code.at(code)) (*changes)[dump.last_time] = value;
  };
  for (std::string word; words >> word;) {
    if (word == "$dumpvars" || word == "$end") continue;
    if (word[0] == '$') {
      std::vector<std::string> fields;
      for (std::string field = next(); field != "$end"; field = next()) fields.push_back(field);
      if (word == "$scope") scopes.push_back(fields.at(1));
      if (word == "$upscope") scopes.pop_back();
      if (word != "$var") continue;
      by_code[fields.at(2)].push_back(
          &dump.signals[fmt::format("{}.{}", fmt::join(scopes, "."), fields.at(3))]);
    } else if (word[0] == '#') {
      const std::int64_t time = std::stoll(word.substr(1));
      if (time < dump.last_time) throw std::runtime_error("time runs backwards at " + word);
      dump.last_time = time;
      if (dump.first_time < 0) dump.first_time = time;
    } else if (word[0] == 'b') {
      change(without_leading_zeros(word.substr(1)), next());
    } else if (word[0] == 's') {
      change(word.substr(1), next());
    } else {
      change(word.substr(0, 1), word.substr(1));
    }
  }
  return dump;
}

const std::string& Dump::text_at(const std::string& signal, std::int64_t time) const {
  const auto found = signals.find(signal);
  if (found == signals.end()) throw std::runtime_error("the dump has no " + signal);
  const auto after = found->second.upper_bound(time);
  if (after == found->second.begin()) throw std::runtime_error(signal + " has no value yet");
  return std::prev(after)->second;
}

std::uint64_t Dump::number_at(const std::string& signal, std::int64_t time) const {
  return std::stoull(text_at(signal, time), nullptr, 2);
}

}  // namespace ktsim::test
