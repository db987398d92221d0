// Parses a mesh map, and answers where each node's router and memory port are.
#include "isa/machine/mesh_map.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <iterator>
#include <utility>

#include "isa/base/error.h"
#include "isa/base/lines.h"
#include "isa/machine/unit_kind.h"

namespace ktsim {
namespace {

constexpr std::size_t kMinSide = 3;   // One router between two borders.
constexpr std::size_t kMaxSide = 16;  // A coordinate has four bits.
constexpr int kMaxMemoryPorts = 4;

struct Token {
  std::string_view text;
  NodeKind kind;
  bool fits_corner;
};

std::vector<Token> tokens() {
  std::vector<Token> all;
  for (const UnitKind& kind : unit_kinds()) all.push_back({kind.token, kind.id, false});
  all.insert(all.end(), {{"mag", NodeKind::kMemoryPort, false},
                         {"nul", NodeKind::kEmpty, false},
                         {"xxx", NodeKind::kEmpty, true},
                         {"...", NodeKind::kEmpty, true}});
  return all;
}

struct Row {
  int line;
  std::vector<Token> tokens;
};

[[noreturn]] void fail(int line, const std::string& cause) {
  throw InputError(fmt::format("line {}: {}", line, cause));
}

Token read_token(std::string_view word, int line) {
  // The word is echoed, and may come from a file that is no text at all.
  std::string text(word.substr(0, 16));
  for (char& c : text) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    if (c < ' ' || c > '~') c = '?';
  }
  const std::vector<Token> known = tokens();
  const auto token = std::ranges::find(known, text, &Token::text);
  if (token != known.end()) return *token;
  if (text == "mgr" || text == "acu") {
    fail(line, fmt::format("'{}' is half of the older two-node cluster; write one 'mat'", text));
  }
  std::string units;
  for (const UnitKind& kind : unit_kinds()) units += kind.token + ", ";
  fail(line,
       fmt::format(
           "unknown token '{}'; a map has {}mag, nul and xxx, and the tokens of units that you add",
           text, units));
}

Row read_row(std::string_view text, int line) {
  // The last two make the no-break space of a map that is copied from a page.
  constexpr std::string_view kSeparators = " \t-\xC2\xA0";
  Row row{line, {}};
  text = text.substr(0, text.find('#'));
  for (auto start = text.find_first_not_of(kSeparators); start != std::string_view::npos;) {
    const auto end = text.find_first_of(kSeparators, start);
    row.tokens.push_back(read_token(text.substr(start, end - start), line));
    if (row.tokens.size() > kMaxSide) {
      fail(line, fmt::format("more than {} columns, but a coordinate has four bits", kMaxSide));
    }
    start = text.find_first_not_of(kSeparators, end);
  }
  return row;
}

std::vector<Row> read_rectangle(std::string_view text) {
  std::vector<Row> rows;
  for (int line = 1; !text.empty(); ++line) {
    Row row = read_row(take_line(text), line);
    if (row.tokens.empty()) continue;
    if (!rows.empty() && row.tokens.size() != rows.front().tokens.size()) {
      fail(line, fmt::format("{} tokens, but line {} has {}", row.tokens.size(), rows.front().line,
                             rows.front().tokens.size()));
    }
    if (rows.size() == kMaxSide) {
      fail(line, fmt::format("more than {} rows, but a coordinate has four bits", kMaxSide));
    }
    rows.push_back(std::move(row));
  }
  if (rows.size() < kMinSide || rows.front().tokens.size() < kMinSide) {
    throw InputError("a map needs at least 3 rows and 3 columns: a router and the border round it");
  }
  return rows;
}

}  // namespace

std::string_view to_string(NodeKind kind) {
  if (is_unit(kind)) return unit_kind(kind).name;
  return kind == NodeKind::kMemoryPort ? "memory port" : "empty node";
}

std::string to_string(const LinkEnd& end) {
  return std::string(end.is_router ? "router" : to_string(end.kind)) + " " + to_string(end.at);
}

MeshMap::MeshMap()
    : MeshMap(parse("xxx vec vec xxx\n"
                    "mag mat mat nul\n"
                    "mag mat mat nul\n"
                    "mag mat mat nul\n"
                    "xxx vec vec xxx\n")) {}

MeshMap::MeshMap(int width, std::vector<NodeKind> kinds)
    : width_(width), height_(static_cast<int>(kinds.size()) / width), kinds_(std::move(kinds)) {
  for (std::uint8_t y = 0; y < static_cast<std::uint8_t>(height_); ++y) {
    for (std::uint8_t x = 0; x < static_cast<std::uint8_t>(width_); ++x) {
      const NodeId node{x, y};
      if (kind(node) == NodeKind::kEmpty) continue;
      (kind(node) == NodeKind::kMemoryPort ? memory_ports_ : units_).push_back(node);
    }
  }
}

MeshMap MeshMap::parse(std::string_view text) {
  const std::vector<Row> rows = read_rectangle(text);
  const std::size_t width = rows.front().tokens.size();
  std::vector<NodeKind> kinds;
  int ports = 0;
  for (std::size_t y = 0; y < rows.size(); ++y) {
    const int line = rows[y].line;
    for (std::size_t x = 0; x < width; ++x) {
      const Token& token = rows[y].tokens[x];
      const bool at_side = x == 0 || x == width - 1;
      const bool at_end = y == 0 || y == rows.size() - 1;
      if (at_side && at_end && !token.fits_corner) {
        fail(line, fmt::format("'{}' at ({},{}) is in a corner, which no router reaches; write xxx",
                               token.text, x, y));
      }
      if (token.kind == NodeKind::kMemoryPort && !at_side && !at_end) {
        fail(line, fmt::format("'mag' at ({},{}) is inside the mesh; move it to the border", x, y));
      }
      if (token.kind == NodeKind::kMemoryPort && ++ports > kMaxMemoryPorts) {
        fail(line, fmt::format("'mag' at ({},{}) is one too many; the memory agent has {} ports", x,
                               y, kMaxMemoryPorts));
      }
      kinds.push_back(token.kind);
    }
  }
  if (ports == 0) throw InputError("the map has no memory port; put a 'mag' on its border");
  return {static_cast<int>(width), std::move(kinds)};
}

NodeKind MeshMap::kind(NodeId node) const {
  if (node.x >= width_ || node.y >= height_) return NodeKind::kEmpty;
  return kinds_[static_cast<std::size_t>(node.y * width_ + node.x)];
}

std::vector<NodeId> MeshMap::units(NodeKind of) const {
  std::vector<NodeId> found;
  std::ranges::copy_if(units_, std::back_inserter(found),
                       [&](NodeId unit) { return kind(unit) == of; });
  return found;
}

NodeId MeshMap::router_of(NodeId node) const {
  return {static_cast<std::uint8_t>(std::clamp<int>(node.x, 1, router_columns())),
          static_cast<std::uint8_t>(std::clamp<int>(node.y, 1, router_rows()))};
}

NodeId MeshMap::memory_port_of(NodeId unit) const {
  const NodeId from = router_of(unit);
  // The fewest hops; on a tie, the first in reading order.
  return *std::ranges::min_element(memory_ports_, {}, [&](NodeId port) {
    const NodeId to = router_of(port);
    return std::abs(to.x - from.x) + std::abs(to.y - from.y);
  });
}

std::vector<std::string> MeshMap::rows() const {
  const std::vector<Token> known = tokens();
  std::vector<std::string> rows(static_cast<std::size_t>(height_));
  for (int y = 0; y < height_; ++y) {
    std::string& row = rows[static_cast<std::size_t>(y)];
    for (int x = 0; x < width_; ++x) {
      const bool corner = (x == 0 || x == width_ - 1) && (y == 0 || y == height_ - 1);
      const NodeKind here = kinds_[static_cast<std::size_t>(y * width_ + x)];
      if (x > 0) row += ' ';
      row += corner ? "xxx" : std::ranges::find(known, here, &Token::kind)->text;
    }
  }
  return rows;
}

}  // namespace ktsim
