// Draws the banks' history: a panel a bank, and a time axis under each unit.
#include "testbench/trace/bank_map.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "isa/machine/unit_kind.h"
#include "testbench/io/svg.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

using Marks = BankHistory::Marks;
using Bank = BankHistory::Bank;

constexpr double kMargin = 16;
constexpr double kLeft = 150;
constexpr double kPlotWidth = 1024;
constexpr double kWidth = kLeft + kPlotWidth + 40;
constexpr double kUnusedHeight = 16;
constexpr double kPanelGap = 8;
constexpr double kRamHeight = 14;
/// In pixels. A bank with more entries than this shows several in a row.
constexpr std::size_t kMostRows = 128;
constexpr std::size_t kLeastEntries = 8;
constexpr std::size_t kMostRoundsWithGrid = 4;
/// A larger picture is drawn again with longer bins, down to `kLeastBins`.
constexpr std::size_t kMostBytes = std::size_t{1} << 20;
constexpr Cycles kLeastBins = 128;

constexpr std::string_view kRoundLine =
    R"(stroke="#333" stroke-opacity="0.4" stroke-dasharray="2 3")";

constexpr std::string_view kConflictColour = "#7a2fd0";

constexpr Marks kReads = BankHistory::mark_of(BankUse::kSweep) |
                         BankHistory::mark_of(BankUse::kLoad) |
                         BankHistory::mark_of(BankUse::kDrain);
constexpr Marks kWrites = BankHistory::mark_of(BankUse::kFill) |
                          BankHistory::mark_of(BankUse::kStore) |
                          BankHistory::mark_of(BankUse::kBurst);

struct Layer {
  Marks marks;
  std::string_view name;
  std::string_view colour;
  double outline;      ///< In pixels, so that a lone access can be seen.
  Marks also = marks;  ///< A cell needs one of these as well as one of `marks`.

  [[nodiscard]] bool covers(Marks cell) const { return (cell & marks) != 0 && (cell & also) != 0; }
};

/// Each lies over those before it. The uses have Okabe and Ito's colours, for colour-blind readers.
constexpr std::array kLayers{
    Layer{BankHistory::mark_of(BankUse::kSweep), "sweep", "#56b4e9", 0.5},
    Layer{BankHistory::mark_of(BankUse::kLoad), "load", "#0072b2", 0.5},
    Layer{BankHistory::mark_of(BankUse::kDrain), "drain", "#009e73", 0.5},
    Layer{BankHistory::mark_of(BankUse::kFill), "fill", "#e69f00", 1},
    Layer{BankHistory::mark_of(BankUse::kStore), "store", "#cc79a7", 0.5},
    Layer{BankHistory::mark_of(BankUse::kBurst), "burst", "#333333", 1},
    Layer{kReads, "read and written in one bin", "#8f9a8a", 0.5, kWrites},
    Layer{BankHistory::kConflict, "RAM conflict", kConflictColour, 1.5},
    Layer{BankHistory::kCollision, "collision", "#e00000", 3},
};

/// Path data, in units of a bin and a row, for the cells of a layer. Runs along time that
/// repeat from row to row become one rectangle.
std::string cells_path(const Bank& bank, const Layer& layer, std::size_t entries_a_row) {
  using Run = std::pair<std::size_t, std::size_t>;
  std::string data;
  std::map<Run, std::size_t> open;  // The row in which each began.
  const std::size_t entries = bank.entries.size();
  for (std::size_t row = 0; row * entries_a_row < entries || !open.empty(); ++row) {
    std::array<Marks, BankHistory::kBins + 1> cells{};
    const std::size_t end = std::min(entries, (row + 1) * entries_a_row);
    for (std::size_t entry = row * entries_a_row; entry < end; ++entry) {
      for (std::size_t bin = 0; bin < BankHistory::kBins; ++bin) {
        cells[bin] |= bank.entries[entry][bin];
      }
    }
    std::map<Run, std::size_t> continued;
    for (std::size_t bin = 0; bin < BankHistory::kBins; ++bin) {
      if (!layer.covers(cells[bin])) continue;
      const std::size_t first = bin;
      while (layer.covers(cells[bin])) ++bin;
      const auto above = open.extract({first, bin - first});
      continued[{first, bin - first}] = above ? above.mapped() : row;
    }
    for (const auto& [run, top] : open) {
      data += fmt::format("M{0} {1}h{2}v{3}h-{2}z", run.first, top, run.second, row - top);
    }
    open = std::move(continued);
  }
  return data;
}

class Picture {
 public:
  explicit Picture(const BankHistory& history)
      : history_(history),
        filter_(to_string(history.filter())),
        length_(std::max<Cycles>(history.length(), 1)) {}

  std::string draw() {
    heading();
    for (const UnitKind& kind : unit_kinds()) {
      for (const NodeId node : map().units(kind.id)) {
        const auto first = history_.banks().lower_bound({node});
        const bool used = first != history_.banks().end() && first->first.node == node;
        if (used) unit(node);
      }
    }
    if (history_.banks().empty()) {
      svg_.text(kMargin, y_ += 24,
                filter_.empty() ? "No unit uses its L1." : "No use of an L1 passes the filter.");
    }
    return svg_.document(kWidth, y_ + kMargin);
  }

 private:
  [[nodiscard]] const MeshMap& map() const { return history_.machine().map; }
  [[nodiscard]] double x_of(Cycles time) const {
    return kLeft + kPlotWidth * static_cast<double>(time) / static_cast<double>(length_);
  }

  void heading() {
    svg_.text(kMargin, 28, "L1 bank map", Svg::kTitle);
    svg_.text(kLeft, 28,
              fmt::format("Entries run down, and cycles to the right: {} in all, in bins of {}.",
                          with_commas(history_.length()), with_commas(history_.bin_cycles())),
              Svg::kFaint);
    double x = kLeft;
    for (const Layer& layer : kLayers) {
      svg_.rectangle(x, 42, 12, 12, fmt::format(R"(fill="{}")", layer.colour));
      svg_.text(x + 17, 52, layer.name);
      x += 34 + 0.9 * Svg::text_width(layer.name);
    }
    svg_.line(x + 6, 40, x + 6, 56, kRoundLine);
    svg_.text(x + 17, 52, "start of a round");
    y_ = 60;
    if (!filter_.empty()) svg_.text(kLeft, y_ += 14, "Filtered by " + filter_);
  }

  void unit(NodeId node) {
    const NodeKind kind = map().kind(node);
    svg_.text(kMargin, y_ + 22, fmt::format("{} {}", to_string(kind), to_string(node)),
              R"(font-weight="bold")");
    y_ += 30;
    const double top = y_;
    for (const BankShape& shape : unit_kind(kind).banks(history_.machine())) {
      side(node, shape.side, shape.banks);
      rams(node, shape);
    }
    y_ -= kPanelGap;
    round_starts(top);
    // The page finds a unit's panels by this.
    svg_.rectangle(kLeft, top, kPlotWidth, y_ - top,
                   fmt::format(R"(class="unit" data-node="{},{}" fill="none")", node.x, node.y));
    time_axis();
  }

  /// A side's banks share a scale, which ends at a power of two above the highest entry used.
  void side(NodeId node, BankSide side, int banks) {
    std::size_t entries = kLeastEntries;
    for (int bank = 0; bank < banks; ++bank) {
      const auto found = history_.banks().find({node, side, bank});
      if (found == history_.banks().end()) continue;
      entries = std::max(entries, std::bit_ceil(found->second.entries.size()));
    }
    for (int bank = 0; bank < banks; ++bank) {
      const std::string name = side == BankSide::kVector ? "L1 words"
                               : side == BankSide::kA    ? fmt::format("A, bank {}", bank)
                                                         : fmt::format("B, bank {}", bank);
      svg_.text(kMargin, y_ + 12, name);
      const auto found = history_.banks().find({node, side, bank});
      if (found != history_.banks().end()) {
        panel(found->second, entries, fmt::format("{}, {}", to_string(node), name));
        continue;
      }
      svg_.rectangle(kLeft, y_, kPlotWidth, kUnusedHeight, R"(fill="#f2f2f2")");
      svg_.text(
          kLeft + 8, y_ + 12,
          history_.filter().limits_time() ? "not used in the cycles that are shown" : "unused",
          Svg::kFaint);
      y_ += kUnusedHeight + kPanelGap;
    }
  }

  void panel(const Bank& bank, std::size_t entries, const std::string& name) {
    const std::size_t rows = std::min(entries, kMostRows);
    const auto height = static_cast<double>(std::clamp(4 * rows, kMostRows / 2, kMostRows));
    // Among many rounds' lines, a grid would only confuse.
    if (history_.rounds().size() <= kMostRoundsWithGrid) {
      for (const Tick& tick : ticks()) svg_.line(tick.x, y_, tick.x, y_ + height, Svg::kGrid);
    }
    // The page makes its tooltips from the data.
    svg_.rectangle(
        kLeft, y_, kPlotWidth, height,
        fmt::format(R"(class="panel" data-name="{}" data-entries="{}" data-rows="{}" {})", name,
                    entries, rows, Svg::kAxis));
    const double row_height = height / static_cast<double>(rows);
    const double bin_width = x_of(history_.bin_cycles()) - kLeft;
    for (const Layer& layer : kLayers) {
      const std::string data = cells_path(bank, layer, entries / rows);
      if (data.empty()) continue;
      // The outline is scaled with the cells, and is meant to widen them.
      svg_.path(data, fmt::format(R"(class="{0}" fill="{1}" stroke="{1}" stroke-width="{2:.3f}" )"
                                  R"svg(transform="matrix({3:.5f} 0 0 {4} {5} {6})")svg",
                                  layer.name, layer.colour,
                                  layer.outline / std::max(bin_width, row_height / 2), bin_width,
                                  row_height, kLeft, y_));
    }
    const std::string small =
        fmt::format(R"(font-size="10" {} {})", Svg::kRightAligned, Svg::kFaint);
    svg_.text(kLeft - 5, y_ + 8, "0", small);
    svg_.text(kLeft - 5, y_ + height / 2 + 4, std::to_string(entries / 2), small);
    svg_.text(kLeft - 5, y_ + height, std::to_string(entries - 1), small);
    if (bank.collisions != 0) {
      svg_.text(kMargin, y_ + 28,
                fmt::format("{} collision{}", with_commas(bank.collisions),
                            bank.collisions == 1 ? "" : "s"),
                fmt::format(R"(fill="{}")", kLayers.back().colour));
    }
    y_ += height + kPanelGap;
  }

  /// A strip for each RAM. It is full where one port would be in use all the time.
  void rams(NodeId node, const BankShape& shape) {
    const auto found = history_.rams().find({node, shape.side});
    if (found == history_.rams().end()) return;
    const double rate = Clocks(history_.machine().rates()).mhz(unit_kind(map().kind(node)).clock) /
                        history_.machine().clock_mhz;
    const double turns = static_cast<double>(history_.bin_cycles() * shape.turns) * rate;
    const char* side = shape.side == BankSide::kVector ? ""
                       : shape.side == BankSide::kA    ? "A, "
                                                       : "B, ";
    for (int number = 0; const BankHistory::Ram& ram : found->second)
      ram_strip(ram, turns, node, fmt::format("{}RAM {}", side, number++));
    y_ += kPanelGap - 2;
  }

  void ram_strip(const BankHistory::Ram& ram, double turns, NodeId node, const std::string& name) {
    const auto bins = static_cast<std::size_t>((length_ - 1) / history_.bin_cycles() + 1);
    std::vector<long> loads(bins);
    std::string outline = "M0 0";
    std::string conflicts;
    for (std::size_t bin = 0; bin < bins; ++bin) {
      loads[bin] = std::lround(std::ceil(100 * static_cast<double>(ram.accesses[bin]) / turns));
      if (bin == 0 || loads[bin] != loads[bin - 1])
        outline += fmt::format("H{}V{}", bin, std::min(loads[bin], 100L));
      if (ram.has_conflict[bin]) conflicts += fmt::format("M{} 70h1v30h-1z", bin);
    }
    svg_.text(kMargin, y_ + 11, name, R"(font-size="10")");
    if (ram.conflicts != 0) {
      svg_.text(kLeft - 5, y_ + 11, many(ram.conflicts, "conflict"),
                fmt::format(R"(font-size="9" fill="{}" {})", kConflictColour, Svg::kRightAligned));
    }
    svg_.rectangle(kLeft, y_, kPlotWidth, kRamHeight,
                   fmt::format(R"(class="ram" data-name="{}, {}" data-loads="{}" fill="#f2f2f2")",
                               to_string(node), name, fmt::join(loads, ",")));
    const auto draw = [&](const std::string& data, const char* kind, std::string_view colour) {
      svg_.path(data,
                fmt::format(R"svg(class="{}" fill="{}" transform="matrix({:.5f} 0 0 {} {} {})")svg",
                            kind, colour, x_of(history_.bin_cycles()) - kLeft, -kRamHeight / 100,
                            kLeft, y_ + kRamHeight));
    };
    draw(fmt::format("{}H{}V0z", outline, bins), "ram-load", "#8da2b8");
    if (!conflicts.empty()) draw(conflicts, "RAM conflict", kConflictColour);
    y_ += kRamHeight + 2;
  }

  /// Where rounds are dense, only some get a line, and fewer a name.
  void round_starts(double top) {
    double free_for_line = kLeft + 1;
    double free_for_name = 0;
    for (std::size_t round = 0; round < history_.rounds().size(); ++round) {
      const double x = x_of(history_.rounds()[round].start);
      if (round != 0 && x < free_for_line) continue;
      if (round != 0) svg_.line(x, top, x, y_, kRoundLine);
      free_for_line = x + 6;
      const Cycles skipped = history_.rounds()[round].skipped;
      std::string name = fmt::format("round {}", history_.rounds()[round].number);
      if (skipped != 0) name += fmt::format(", from its cycle {}", with_commas(skipped));
      if (x < free_for_name || x + Svg::text_width(name) > kWidth) continue;
      svg_.line(x, top - 14, x, top, Svg::kAxis);
      svg_.text(x + 3, top - 5, name, R"(font-size="10" fill="#666")");
      free_for_name = x + Svg::text_width(name);
    }
  }

  struct Tick {
    double x = 0;
    Cycles cycle = 0;
  };

  /// They count within each round, as findings do.
  [[nodiscard]] std::vector<Tick> ticks() const {
    constexpr double kLeastSpace = 56;
    const std::vector<Cycles> even = round_ticks(length_, 12);
    const Cycles step = even.size() > 1 ? even[1] : 1;
    const std::vector<BankHistory::Round>& rounds = history_.rounds();
    std::vector<Tick> all;
    for (auto round = rounds.begin(); round != rounds.end(); ++round) {
      const Cycles end = round + 1 == rounds.end() ? length_ + 1 : (round + 1)->start;
      const Cycles zero = round->start - round->skipped;
      for (Cycles cycle = (round->skipped + step - 1) / step * step; zero + cycle < end;
           cycle += step) {
        if (cycle == 0 && !all.empty() && x_of(zero) < all.back().x + kLeastSpace &&
            all.back().cycle != 0)
          all.pop_back();
        if (all.empty() || x_of(zero + cycle) >= all.back().x + kLeastSpace)
          all.push_back({x_of(zero + cycle), cycle});
      }
    }
    return all;
  }

  void time_axis() {
    for (const auto [x, cycle] : ticks()) {
      svg_.line(x, y_, x, y_ + 4, Svg::kAxis);
      svg_.text(x, y_ + 17, with_commas(cycle), Svg::kCentred);
    }
    svg_.text(kMargin, y_ + 17, "cycle in the round", Svg::kFaint);
    y_ += 26;
  }

  const BankHistory& history_;
  std::string filter_;
  Cycles length_;
  Svg svg_;
  double y_ = 0;
};

}  // namespace

std::string bank_map_svg(BankHistory& history) {
  std::string picture = Picture(history).draw();
  while (picture.size() > kMostBytes && history.length() / history.bin_cycles() > 2 * kLeastBins) {
    history.coarsen();
    picture = Picture(history).draw();
  }
  return picture;
}

void BankMap::finish(const Report& /*report*/) {
  file_.write(bank_map_svg(history_));
  file_.commit();
}

}  // namespace ktsim
