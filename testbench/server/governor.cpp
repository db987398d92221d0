// Keeps each mesh's profile, and sets the card's rates between rounds.
#include "testbench/server/governor.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/agent/clock_dividers.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

constexpr const char* kIdleLevel = "low";
constexpr std::size_t kMaxRuns = 4096;

/// Zero if there is no such profile.
int mhz_of(std::string_view level) {
  return level == kIdleLevel ? 100 : level == "mid" ? 200 : level == "ship" ? 300 : 0;
}

}  // namespace

bool Governor::exists() const {
  const Machine& machine = card_.context().machine();
  return machine.unit_crossings && machine.agent_crossings;
}

std::uint64_t Governor::begin(std::uint64_t client, const std::vector<std::uint64_t>& meshes,
                              const std::string& level) {
  if (!exists())
    throw InputError("this machine's clocks are fixed: serve a card, such as --machine v6.7");
  if (mhz_of(level) == 0)
    throw InputError(fmt::format("no profile {}; the card has low, mid and ship", excerpt(level)));
  if (runs_.size() == kMaxRuns)
    throw InputError(fmt::format("{} runs are open, which is the limit", kMaxRuns));
  for (const std::uint64_t mesh : meshes) meshes_.at(mesh).level = level;
  runs_[++last_token_] = {client, meshes, level};
  return last_token_;
}

void Governor::end(std::uint64_t token, Time now) {
  const auto run = runs_.find(token);
  if (run == runs_.end()) throw InputError(fmt::format("no run has the token {}", token));
  for (const std::uint64_t mesh : run->second.meshes) meshes_.at(mesh).last_active = now;
  runs_.erase(run);
}

void Governor::end_runs_of(std::uint64_t client, Time now) {
  for (const auto& [token, run] : std::map(runs_)) {
    if (run.client == client) end(token, now);
  }
}

void Governor::tick(Time now) {
  for (std::uint64_t index = 0; index < meshes_.size(); ++index) {
    Mesh& mesh = meshes_[index];
    const auto holds = [&](const auto& run) {
      return std::ranges::count(run.second.meshes, index) != 0;
    };
    if (!mesh.level.empty() && now - mesh.last_active >= kIdleTime &&
        std::ranges::none_of(runs_, holds))
      mesh.level = kIdleLevel;
  }
}

void Governor::prepare(int mesh) {
  const std::string& own = meshes_.at(static_cast<std::size_t>(mesh)).level;
  const std::string wanted = own.empty() && !applied_.empty() ? kIdleLevel : own;
  if (wanted == applied_ || card_.in_round()) return;
  card_.write_register(static_cast<std::uint64_t>(Register::kClockDividers),
                       dividers_for(mhz_of(wanted)));
  applied_ = wanted;
}

nlohmann::ordered_json Governor::clocks() const {
  const Machine& machine = card_.context().machine();
  auto all = nlohmann::ordered_json::object();
  for (int mesh = 0; mesh < machine.meshes; ++mesh) {
    const std::string& own = meshes_[static_cast<std::size_t>(mesh)].level;
    const Clocks clocks(
        own.empty() && applied_.empty()
            ? machine.rates()
            : rates_after(machine, dividers_for(mhz_of(own.empty() ? kIdleLevel : own))));
    all[std::to_string(mesh)] = {{"noc", clocks.mhz(Domain::kMesh)},
                                 {"mat2x", 2 * clocks.mhz(Domain::kCluster)},
                                 {"vec", clocks.mhz(Domain::kVector)},
                                 {"mag", clocks.mhz(Domain::kAgent)}};
  }
  return all;
}

nlohmann::ordered_json Governor::status() const {
  if (!exists()) return nullptr;
  auto current = nlohmann::ordered_json::object();
  for (int mesh = 0; mesh < card_.context().machine().meshes; ++mesh) {
    const std::string& own = meshes_[static_cast<std::size_t>(mesh)].level;
    current[std::to_string(mesh)] = own.empty() ? kIdleLevel : own;
  }
  auto runs = nlohmann::ordered_json::object();
  for (const auto& [token, run] : runs_)
    runs[std::to_string(token)] = nlohmann::ordered_json::array({run.meshes, run.level});
  return {{"current", current},
          {"runs", runs},
          {"idle_seconds", kIdleTime.count()},
          {"idle_level", kIdleLevel}};
}

}  // namespace ktsim
