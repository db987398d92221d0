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

std::vector<std::string> Recording::flit_log() const {
  const fs::path path = expected("ports.log.gz");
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

std::vector<Recording> recordings() {
  std::vector<Recording> all;
  add_recordings(example("recordings"), "", all);
  if (const char* corpus = std::getenv("KTSIM_CORPUS"); corpus != nullptr && *corpus != '\0') {
    add_recordings(corpus, "corpus_", all);
  }
  std::ranges::sort(all, {}, &Recording::name);
  return all;
}

}  // namespace ktsim::test
