// Measures each call's error, and finds the cause of the first jump.
#include "testbench/debug/shadow.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "testbench/io/text.h"

namespace ktsim {
namespace {

/// An MXFP7 product is off by 1 to 2%, so a jump ends well above that, and above all before it.
constexpr double kLeastJump = 0.05;
constexpr double kJumpFactor = 3;
/// Sums of random terms are about as large as those.
constexpr double kLeastCancellation = 8;

std::vector<RegionError> by_region(const std::vector<KernelError>& kernels) {
  std::vector<RegionError> regions;
  std::map<std::vector<std::string>, std::size_t> places;
  for (const KernelError& kernel : kernels) {
    std::vector<std::string> path;
    for (const std::string& name : kernel.region) {
      path.push_back(name);
      const auto [place, is_new] = places.try_emplace(path, regions.size());
      if (is_new) regions.push_back({place->first});
      RegionError& region = regions[place->second];
      region.added = std::hypot(region.added, kernel.added);
      region.so_far = kernel.so_far;
    }
  }
  return regions;
}

}  // namespace

void Shadow::Distance::add(double got, double wanted) {
  if (std::isfinite(got) && std::isfinite(wanted)) {
    squares += (got - wanted) * (got - wanted);
    wanted_squares += wanted * wanted;
  } else if (got != wanted && !(std::isnan(got) && std::isnan(wanted))) {
    ++lost;
  }
}

double Shadow::Distance::error() const {
  if (squares == 0) return 0;
  const double ratio = std::sqrt(squares / wanted_squares);
  return std::isfinite(ratio) ? ratio : 1;
}

Shadow::Shadow(const std::vector<HostedMesh>& follower) : follower_(follower), machine_(follower) {
  for (const HostedMesh& mesh : follower) {
    EventStream& events = mesh.context->events();
    events.subscribe_unconverted<Saturated>(
        [this](const Saturated& event) { saturated_ += std::popcount(event.elements); });
    events.subscribe_unconverted<NonFiniteQuantised>(
        [this](const NonFiniteQuantised& /*event*/) { quantises_non_finite_ = true; });
  }
}

void Shadow::follow(const Op& op) {
  if (const auto* read = std::get_if<ReadOp>(&op)) machine_.host_reads(*read);
  if (const auto* write = std::get_if<WriteOp>(&op)) machine_.host_writes(*write);
}

void Shadow::finish_round(const Report& report, std::size_t round,
                          const std::vector<HostedMesh>& real) {
  const std::size_t op = report.rounds.at(round).op;
  const Names& names = report.names_of(op);
  const KernelError named{kernel_of(report, op), names.caller, names.region, round};
  const auto identity = [](const KernelError& of) {
    return std::tie(of.kernel, of.caller, of.region);
  };
  if (calls_.empty() || identity(calls_.back().named) != identity(named) ||
      (named.kernel.empty() && named.caller.empty()))
    calls_.push_back({named});
  Call& call = calls_.back();
  machine_.take_written([&](int mesh, Address address, const ShadowMachine::Held& held) {
    Device& follower = *follower_[static_cast<std::size_t>(mesh)].device;
    Word got;
    Word clean;
    real[static_cast<std::size_t>(mesh)].device->read_memory(address, got.bytes());
    follower.read_memory(address, clean.bytes());
    if (got != clean) follower.write_memory(address, got.bytes());
    if (held.format == ShadowMachine::Format::kUnknown) return;
    for (std::size_t index = 0; index < ShadowMachine::elements_of(held.format); ++index) {
      const double value = ShadowMachine::element_of(got, held.format, index);
      const Shadowed wanted = held.values[index];
      call.added.add(value, wanted[kNear]);
      call.so_far.add(value, wanted[kFar]);
      call.without_errata.add(
          got == clean ? value : ShadowMachine::element_of(clean, held.format, index),
          wanted[kNear]);
      ++call.named.elements;
    }
  });
  call.saturated += std::exchange(saturated_, 0);
  call.quantises_non_finite |= std::exchange(quantises_non_finite_, false);
  call.cancellation = std::max(call.cancellation, machine_.take_cancellation());
  call.hazards.merge(std::exchange(seen_, {}));
}

ErrorJump Shadow::explain(const Call& call, std::size_t index) {
  if (call.added.lost > call.without_errata.lost ||
      call.added.error() > 2 * call.without_errata.error()) {
    std::vector<std::string> errata;
    std::vector<std::string> races;
    for (const std::string& id : call.hazards) {
      const HazardEntry& entry = entry_of(find_hazard(id));
      if (entry.hazard_class == HazardClass::kErratum) errata.push_back(id);
      if (entry.hazard_class == HazardClass::kError && entry.is_race) races.push_back(id);
    }
    const std::vector<std::string>& met = races.empty() ? errata : races;
    return {index, races.empty() ? "erratum" : "race",
            fmt::format("In program order and without the errata it would add {}.{}",
                        percent(call.without_errata.error()),
                        met.empty() ? "" : fmt::format(" It meets {}.", fmt::join(met, ", ")))};
  }
  if (call.quantises_non_finite) {
    return {index, "non-finite",
            "A FILL takes a NaN or an infinity for a number. A trap shows where that is made."};
  }
  if (call.saturated != 0) {
    return {index, "saturation",
            fmt::format("It clamps {} to 65504. Scale its inputs down, or keep them in fp32.",
                        many(call.saturated, "element"))};
  }
  if (const auto& [factor, instruction] = call.cancellation; factor >= kLeastCancellation) {
    return {
        index, "cancellation",
        fmt::format("The sums of {} are {:.0f} times smaller than their terms, whose errors stay. "
                    "Take what the terms share away before they are rounded.",
                    instruction, factor)};
  }
  return {
      index, "quantisation",
      "Its formats round too much away. A block of MXFP7 keeps nothing below 1/126 of its largest "
      "element, and fp16 little below 6e-05, so scale the values, or take outliers out."};
}

ShadowReport Shadow::report() const {
  ShadowReport report;
  double worst = 0;
  for (const Call& call : calls_) {
    if (call.named.elements == 0) continue;
    KernelError& kernel = report.kernels.emplace_back(call.named);
    kernel.added = call.added.error();
    kernel.so_far = call.so_far.error();
    kernel.lost = call.so_far.lost;
    const bool jumps =
        kernel.lost != 0 || kernel.so_far > std::max(kLeastJump, kJumpFactor * worst);
    if (jumps && !report.jump) report.jump = explain(call, report.kernels.size() - 1);
    worst = std::max(worst, kernel.so_far);
  }
  report.regions = by_region(report.kernels);
  return report;
}

}  // namespace ktsim
