// What sits at each coordinate of a mesh, read from the KohakuTPU map text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/flit/link.h"

namespace ktsim {

/// The name of a kind of unit, "memory port" or "empty node".
std::string_view to_string(NodeKind kind);

/// As in `router (1,2)` or `cluster (1,2)`.
std::string to_string(const LinkEnd& end);

/// A rectangle whose interior is the routers, each with one local node, and whose border is the
/// nodes on their outer ports.
class MeshMap {
 public:
  /// Six clusters and four vector cores on 2 by 3 routers.
  MeshMap();
  /// Throws `InputError`, naming the line and token.
  static MeshMap parse(std::string_view text);

  /// Routers stand at (1..router_columns, 1..router_rows).
  [[nodiscard]] int router_columns() const { return width_ - 2; }
  [[nodiscard]] int router_rows() const { return height_ - 2; }

  /// `kEmpty` outside the map too.
  [[nodiscard]] NodeKind kind(NodeId node) const;
  /// Those of every kind, in reading order.
  [[nodiscard]] const std::vector<NodeId>& units() const { return units_; }
  [[nodiscard]] std::vector<NodeId> units(NodeKind of) const;
  /// One to four, in reading order.
  [[nodiscard]] const std::vector<NodeId>& memory_ports() const { return memory_ports_; }
  /// The dispatch agent shares the first memory port's address.
  [[nodiscard]] NodeId agent() const { return memory_ports_.front(); }

  /// The router that `node` hangs off: its coordinate clamped into the grid.
  [[nodiscard]] NodeId router_of(NodeId node) const;
  /// The port that a unit sends its memory requests to.
  [[nodiscard]] NodeId memory_port_of(NodeId unit) const;

  /// The map as text that `parse` reads back, a row a string.
  [[nodiscard]] std::vector<std::string> rows() const;

  friend bool operator==(const MeshMap&, const MeshMap&) = default;

 private:
  MeshMap(int width, std::vector<NodeKind> kinds);

  int width_;
  int height_;
  std::vector<NodeKind> kinds_;
  std::vector<NodeId> units_;
  std::vector<NodeId> memory_ports_;
};

}  // namespace ktsim
