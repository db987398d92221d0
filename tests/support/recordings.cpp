// Finds recordings and reads their expectations.
#include "tests/support/recordings.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

namespace fs = std::filesystem;

void add_recordings(const fs::path& root, const std::string& prefix, std::vector<Recording>& all) {
  const std::size_t before = all.size();
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (!entry.is_directory() || !exists(entry.path() / "expect" / "expect.json")) continue;
    std::string name = prefix + entry.path().lexically_relative(root).string();
    std::ranges::replace_if(
        name, [](unsigned char each) { return std::isalnum(each) == 0; }, '_');
    all.push_back({name, entry.path()});
  }
  if (all.size() == before) throw std::runtime_error(root.string() + " holds no recordings");
}

std::vector<Recording> find_recordings(const std::string& bundled, const char* variable) {
  std::vector<Recording> all;
  add_recordings(example(bundled), "", all);
  if (const char* corpus = std::getenv(variable); corpus != nullptr && *corpus != '\0') {
    add_recordings(corpus, "corpus_", all);
  }
  std::ranges::sort(all, {}, &Recording::name);
  return all;
}

}  // namespace

Expectation Recording::expectation() const {
  const auto json = nlohmann::json::parse(read_text(expected("expect.json")));
  Expectation all{.outcome = json.at("rtl").at("outcome"),
                  .reference_outcome = json.at("reference").at("outcome"),
                  .reference_saturated = json.at("reference").value("saturated", std::int64_t{0}),
                  .hazards = json.at("hazards"),
                  .harmless = json.value("harmless", false),
                  .timing_dependent = json.value("timing_dependent", false)};
  for (const auto& round : json.at("rtl").at("rounds")) {
    all.rounds.push_back({round.at("cycles")});
    for (const auto& fault : round.at("faults")) {
      const auto& node = fault.at("node");
      all.rounds.back().faults.push_back({{node.at(0), node.at(1)}, fault.at("code")});
    }
  }
  return all;
}

std::vector<std::string> Recording::flit_log(const std::string& log) const {
  const fs::path path = expected(log.c_str());
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  std::string text;
  std::array<char, 1 << 16> piece{};
  while (true) {
    const int size = gzread(file.get(), piece.data(), piece.size());
    if (size < 0) throw std::runtime_error(path.string() + " cannot be read");
    if (size == 0) return lines_of(text);
    text.append(piece.data(), static_cast<std::size_t>(size));
  }
}

std::ostream& operator<<(std::ostream& stream, const Recording& recording) {
  return stream << recording.directory.string();
}

fs::path example(const std::string& name) { return fs::path(KTSIM_SOURCE_DIR) / "examples" / name; }

std::vector<Recording> recordings() { return find_recordings("recordings", "KTSIM_CORPUS"); }

std::vector<Recording> card_recordings() { return find_recordings("card", "KTSIM_CARD_CASES"); }

}  // namespace ktsim::test
