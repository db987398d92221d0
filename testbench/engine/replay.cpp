// Performs a capture's operations, and stops, saves and resumes between them.
#include "testbench/engine/replay.h"

#include <fmt/format.h>

#include "isa/base/archive.h"
#include "isa/base/error.h"
#include "testbench/engine/checkpoint.h"
#include "testbench/engine/firmware_host.h"
#include "testbench/input/capture_digest.h"
#include "testbench/io/output_file.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

/// Cuts bytes that lie from `address` on where pages end, so that an archive finds them in memory.
template <class Visit>
void for_each_page(Address address, std::span<const std::byte> bytes, Visit visit) {
  while (!bytes.empty()) {
    const std::size_t size = std::min<std::size_t>(
        bytes.size(), SparseMemory::kPageBytes - address.value % SparseMemory::kPageBytes);
    visit(bytes.first(size));
    bytes = bytes.subspan(size);
    address = address + size;
  }
}

/// Most of a model's memory is its weights, which the capture has.
void add_inputs(Archive& archive, const Capture& capture) {
  for (const Op& op : capture.ops) {
    if (const auto* write = std::get_if<WriteOp>(&op))
      for_each_page(write->address, write->bytes, [&](auto page) { archive.add_known_page(page); });
  }
}

}  // namespace

CaptureReplay::CaptureReplay(const Capture& capture, const RunOptions& options)
    : capture_(capture),
      options_(options),
      simulation_(capture.machine, options, capture.source, &capture) {
  simulation_.allow(capture);
  if (options.stop_after_round) stop_at_ = *options.stop_after_round + 1;
  if (options.checkpoint.empty()) return;
  if (!options.stop_after_round) throw InputError("a checkpoint needs a round to stop after");
  // A path that cannot be written costs no run.
  const OutputFile probe(options.checkpoint);
}

Report CaptureReplay::run() {
  std::optional<Hang> hang;
  std::optional<FirmwareReport> firmware;
  bool stopped = false;
  try {
    if (options_.firmware.image) {
      FirmwareResult result = run_firmware(capture_, simulation_, options_);
      hang = std::move(result.hang);
      firmware = std::move(result.report);
    } else {
      Driver driver(simulation_.meshes(), nullptr, simulation_.listener());
      hang = perform_all(driver);
    }
  } catch (const Stopped&) {
    stopped = true;
  } catch (const ForeignUnitFailed&) {
    // The next step puts it in the report.
  }

  Report report = simulation_.report(hang, stopped || has_paused_);
  report.firmware = std::move(firmware);
  report.clamped_inputs = capture_.clamped_inputs;
  report.paused = has_paused_;
  report.saved_rounds = saved_rounds_;
  simulation_.finish(report);
  return report;
}

std::optional<Hang> CaptureReplay::perform_all(Driver& driver) {
  driver.check(capture_);
  if (!options_.resume.empty()) resume(driver);
  for (; next_op_ < capture_.ops.size(); ++next_op_) {
    const Op& op = capture_.ops[next_op_];
    driver.end_round_before(op);
    if (driver.is_between_rounds() && pauses(driver)) return std::nullopt;
    simulation_.prepare(driver, op);
    driver.host().number_next(next_op_);
    const auto* read = std::get_if<ReadOp>(&op);
    Address address = read != nullptr ? read->address : Address{};
    const auto keep = [&](std::span<const std::byte> bytes) {
      for_each_page(std::exchange(address, address + bytes.size()), bytes,
                    [this](auto page) { output_.emplace_back(page.begin(), page.end()); });
      if (options_.output) options_.output(bytes);
    };
    const bool keeps = read != nullptr && !options_.checkpoint.empty();
    if (auto hang = driver.perform(op, keeps ? keep : options_.output, capture_.data_file))
      return hang;
    has_paused_ = simulation_.is_trapped();
    if (has_paused_) return std::nullopt;
  }
  driver.settle();
  const auto rounds = static_cast<std::int64_t>(driver.host().rounds());
  if (options_.timed_rounds && options_.timed_rounds->first >= rounds) {
    throw InputError(fmt::format("{}: round {} cannot be timed, since it has {}", capture_.source,
                                 options_.timed_rounds->first, counted(rounds, "round")));
  }
  if (options_.stop_after_round && !pauses(driver)) {
    throw InputError(fmt::format("{}: it cannot stop after round {}, since it has {}",
                                 capture_.source, *options_.stop_after_round,
                                 counted(rounds, "round")));
  }
  return std::nullopt;
}

bool CaptureReplay::pauses(Driver& driver) {
  if (!stop_at_) return false;
  const std::size_t rounds = driver.host().rounds();
  const bool saves = !options_.checkpoint.empty();
  if (saves && idle_after_ != rounds && simulation_.why_not_idle().empty()) idle_after_ = rounds;
  if (rounds < *stop_at_) return false;
  has_paused_ = true;
  if (saves) save(driver);
  return true;
}

void CaptureReplay::save(Driver& driver) {
  if (!idle_after_) throw InternalError("a run has not begun on an idle machine");
  saved_rounds_ = idle_after_;
  if (idle_after_ == driver.host().rounds()) {
    Archive archive;
    add_inputs(archive, capture_);
    Checkpoint checkpoint = simulation_.save(archive, driver);
    persist_progress(archive);
    checkpoint.capture = digest_of_ops(capture_);
    checkpoint.state = std::move(archive).take();
    OutputFile file(options_.checkpoint);
    file.write(to_bytes(checkpoint));
    file.commit();
    return;
  }
  // Work that reaches into the next round is not kept. A resumed run does it again.
  RunOptions earlier = options_;
  earlier.output = nullptr;
  earlier.observe = nullptr;
  earlier.traces.clear();
  CaptureReplay again(capture_, earlier);
  again.stop_at_ = idle_after_;
  again.run();
}

void CaptureReplay::resume(Driver& driver) {
  const Checkpoint checkpoint = load_checkpoint(options_.resume);
  within(checkpoint.source, [&] {
    if (checkpoint.capture.empty())
      throw InputError("it is of a machine that a program drove, so restore it there");
    if (checkpoint.capture != digest_of_ops(capture_))
      throw InputError("it is the checkpoint of another capture than " + capture_.source);
    Archive archive(checkpoint.state);
    add_inputs(archive, capture_);
    simulation_.restore(checkpoint, archive, driver);
    persist_progress(archive);
    if (options_.stop_after_round && *options_.stop_after_round + 1 < driver.host().rounds())
      throw InputError(fmt::format("it is past round {} already", *options_.stop_after_round));
  });
  for (const std::vector<std::byte>& piece : output_) {
    if (options_.output) options_.output(piece);
  }
  if (options_.checkpoint.empty()) output_.clear();
}

void CaptureReplay::persist_progress(Archive& archive) {
  archive(next_op_);
  archive.each(output_, [&](std::vector<std::byte>& piece) {
    piece.resize(archive.pass(static_cast<std::uint16_t>(piece.size())));
    archive.pages(piece);
  });
}

}  // namespace ktsim
