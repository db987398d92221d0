// A warp's registers, and the frames that calls stack up.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "isa/base/error.h"
#include "isa/ptx/block.h"
#include "isa/ptx/linker.h"
#include "isa/ptx/special_registers.h"

namespace ktsim::ptx {

const Options& Warp::options() const { return block_.grid().options; }
const Launch& Warp::launch() const { return block_.grid().launch; }

void Warp::fail(Finding::Kind kind, int lane, std::string message) const {
  throw Halted{block_.finding(kind, *statement_, index_ * kWarpSize + lane, std::move(message))};
}

void Warp::note(Finding::Kind kind, int lane, const std::function<std::string()>& message) const {
  block_.note(kind, *statement_, index_ * kWarpSize + lane, message);
}

LaneSet Warp::holds(Condition condition) {
  const Lanes& values = (*this)[condition.row];
  LaneSet lanes = 0;
  for (int lane = 0; lane < kWarpSize; ++lane)
    lanes |= static_cast<LaneSet>(values[lane] & 1) << lane;
  return condition.negated ? ~lanes : lanes;
}

const Function::Register& Warp::register_named(std::string_view name) const {
  const Function::Register* found = function().register_at(name, statement_->line);
  if (found == nullptr)
    throw InputError(fmt::format("{}: {} uses no register {}", block_.grid().kernel.file,
                                 function().name, name));
  return *found;
}

Lanes Warp::read(std::string_view name) const {
  const auto [row, type] = register_named(name);
  Lanes values = rows_[static_cast<std::size_t>(row)];
  for (std::uint64_t& value : values) value &= type.mask();
  return values;
}

void Warp::write(std::string_view name, const Lanes& values) {
  const Row row = register_named(name).row;
  if (!frame_->unset.empty()) set_unset(row, {});
  for_each_lane(active_, [&](int lane) {
    (*this)[row][lane] = values[lane];
    if (tracks_provenance()) sources_of(row, lane) = {};
  });
}

std::array<Source, 8>& Warp::sources_of(Row row, int lane) const {
  return frame_->sources[static_cast<std::size_t>(row) * kWarpSize + lane];
}

std::vector<Source> Warp::provenance(std::string_view name, int lane) const {
  if (!options().provenance) throw InputError("this run does not track provenance");
  if (lane < 0 || lane >= kWarpSize) throw InputError(fmt::format("a warp has no lane {}", lane));
  const auto [row, type] = register_named(name);
  return {sources_of(row, lane).begin(), sources_of(row, lane).begin() + type.bytes()};
}

void Warp::note_load(Row row, int lane, Space space, std::uint64_t address, int bytes,
                     int to_byte) {
  has_noted_sources_ = true;
  if (space == Space::kGeneric) {
    const Window window = window_of(address);
    space = window == Window::kShared  ? Space::kShared
            : window == Window::kLocal ? Space::kLocal
                                       : Space::kGlobal;
    if (space != Space::kGlobal) address -= base_of(window);
  }
  if (window_of(address) == Window::kArguments) {
    space = Space::kParameter;
    address -= base_of(Window::kArguments);
  }
  std::array<Source, 8>& sources = sources_of(row, lane);
  if (to_byte == 0) sources = {};
  for (int byte = 0; byte < bytes; ++byte)
    sources[to_byte + byte] = {statement_->line, space, address + byte};
}

void Warp::note_move(Row to, int to_byte, Row from, int from_byte, int bytes) {
  has_noted_sources_ = true;
  for_each_lane(active_, [&](int lane) {
    const std::array<Source, 8> sources = sources_of(from, lane);
    std::copy_n(sources.begin() + from_byte, bytes, sources_of(to, lane).begin() + to_byte);
  });
}

std::shared_ptr<Warp::Frame> Warp::new_frame(const Function& function,
                                             const std::shared_ptr<Frame>& caller, LaneSet lanes) {
  auto frame = std::make_shared<Frame>();
  frame->function = &function;
  frame->caller = caller;
  frame->stacked_rows = function.rows;
  if (caller) {
    frame->stacked_rows += caller->stacked_rows;
    frame->depth = caller->depth + 1;
    for_each_lane(lanes, [&](int lane) { frame->caller_tops[lane] = stack_top(lane); });
    frame->local_start = aligned(std::ranges::max(frame->caller_tops), function.frame_alignment);
  }
  const std::uint64_t local_end = frame->local_start + function.frame_bytes;
  const auto check = [&](std::uint64_t needed, std::uint64_t most, std::string_view what) {
    if (needed <= most) return;
    fail(Finding::Kind::kBadAccess, std::countr_zero(lanes),
         fmt::format("the stack overflows: a thread has room for {} {}", most, what));
  };
  check(frame->depth, kMaxCallDepth, "calls");
  check(frame->stacked_rows, kMaxRegisters, "registers");
  check(local_end, kMaxLocalBytes, "bytes of local memory");
  for_each_lane(lanes, [&](int lane) {
    // What lay above the caller's frame is gone.
    locals_[lane].resize(frame->caller_tops[lane]);
    locals_[lane].resize(local_end);
  });

  frame->rows.resize(function.rows);
  if (!function.maybe_unset.empty()) frame->unset.resize(function.rows);
  for (const Row row : function.maybe_unset)
    frame->unset[static_cast<std::size_t>(row)] = {kWholeWarp, kWholeWarp, row};
  if (options().provenance) frame->sources.resize(function.rows * kWarpSize);
  for (const auto [row, kind, value] : function.presets) {
    Lanes& values = frame->rows[static_cast<std::size_t>(row)];
    values.fill(value + (kind == Preset::Kind::kLocalAddress ? frame->local_start : 0));
    for (int lane = 0; kind == Preset::Kind::kSpecial && lane < kWarpSize; ++lane)
      values[lane] = special_register(value, block_.grid().kernel, launch(), block_.id(),
                                      index_ * kWarpSize + lane);
  }
  return frame;
}

void Warp::pass(LaneSet lanes, Frame& from, const std::vector<Slot>& sources, Frame& to,
                const std::vector<Slot>& targets) {
  if (sources.size() != targets.size())
    fail(Finding::Kind::kTrap, std::countr_zero(lanes),
         "the call does not have the function's parameters and results");
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const std::uint64_t size = std::min(sources[index].bytes, targets[index].bytes);
    for_each_lane(lanes, [&](int lane) {
      const auto place = [&](Frame& frame, const Slot& slot) -> void* {
        if (slot.row) return &frame.rows[static_cast<std::size_t>(*slot.row)][lane];
        return locals_[lane].bytes.data() + frame.local_start + slot.offset;
      };
      if (size != 0) std::memmove(place(to, targets[index]), place(from, sources[index]), size);
      if (!targets[index].row)
        std::fill_n(locals_[lane].is_written.begin() +
                        static_cast<std::ptrdiff_t>(to.local_start + targets[index].offset),
                    size, true);
    });
  }
}

std::uint64_t Warp::get(const Slot& slot, int lane) {
  if (slot.row) return (*this)[*slot.row][lane];
  std::uint64_t value = 0;
  std::copy_n(locals_[lane].bytes.data() + frame_->local_start + slot.offset,
              std::min<std::uint64_t>(slot.bytes, sizeof value),
              reinterpret_cast<std::byte*>(&value));
  return value;
}

void Warp::set(const Slot& slot, int lane, std::uint64_t value) {
  if (slot.row) {
    (*this)[*slot.row][lane] = value;
    return;
  }
  for (std::uint64_t byte = 0; byte < std::min<std::uint64_t>(slot.bytes, sizeof value); ++byte) {
    const std::uint64_t at = frame_->local_start + slot.offset + byte;
    locals_[lane].bytes[at] = static_cast<std::byte>(value >> 8 * byte);
    locals_[lane].is_written[at] = true;
  }
}

void Warp::set_stack_top(int lane, std::uint64_t top) {
  if (top > kMaxLocalBytes) {
    fail(Finding::Kind::kBadAccess, lane,
         fmt::format("the stack overflows: a thread has room for {} bytes of local memory",
                     kMaxLocalBytes));
  }
  if (top < frame_->local_start + function().frame_bytes)
    fail(Finding::Kind::kTrap, lane, "no stacksave of this function gave that value");
  locals_[lane].resize(top);
}

void Warp::call(LaneSet lanes, std::uint64_t callee, const std::vector<Slot>& arguments,
                const std::vector<Slot>& results) {
  const std::deque<Function>& functions = block_.grid().kernel.functions;
  const std::uint64_t index = callee - base_of(Window::kFunctions);
  if (index == 0 || index >= functions.size())
    fail(Finding::Kind::kBadAccess, std::countr_zero(lanes),
         fmt::format("no function is at {:#x}", callee));
  const std::shared_ptr<Frame> frame = new_frame(functions[index], path_.frame, lanes);
  frame->call = path_.next;
  frame->results = &results;
  pass(lanes, *frame_, arguments, *frame, functions[index].parameters);
  Path& part = split(lanes);
  part.frame = frame;
  part.next = 0;
  part.rank = part.statement().rank;
}

void Warp::leave_function() {
  if (!frame_->caller) return end_threads();
  if (!frame_->results->empty())
    pass(active_, *frame_, function().results, *frame_->caller, *frame_->results);
  for_each_lane(active_, [&](int lane) { locals_[lane].resize(frame_->caller_tops[lane]); });
  Path& part = split(active_);
  part.frame = frame_->caller;
  part.next = frame_->call;
  move(part, part.next + 1);
}

}  // namespace ktsim::ptx
