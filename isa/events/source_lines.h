// Which line of assembly each instruction, and each word of a kernel, was written on.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isa/events/stream.h"

namespace ktsim {

class Archive;

/// It costs nothing until a round that has lines is staged.
class SourceLines {
 public:
  /// The word of a kernel that an instruction uploads, if it does.
  using Uploads = std::function<std::optional<int>(const Flit&)>;

  explicit SourceLines(Uploads word_of) : word_of_(std::move(word_of)) {}

  /// The lines of the next round's slots. `file` is empty if it has none.
  void stage(EventStream& events, const std::string& file, std::vector<int> lines);

  /// Zero if it is not known.
  [[nodiscard]] int line(const Origin& origin) const { return find(origin).line; }
  /// As in `matmul.kasm:12`, or else empty.
  [[nodiscard]] std::string place(const Origin& origin) const;
  /// As in `  # matmul.kasm:12`, or else empty.
  [[nodiscard]] std::string note(const Origin& origin) const;

  void persist(Archive& archive, EventStream& events);

 private:
  struct Place {
    std::size_t file = 0;
    int line = 0;
  };

  void subscribe(EventStream& events);
  void on(const Dispatched& event);
  [[nodiscard]] Place find(const Origin& origin) const;

  Uploads word_of_;
  std::vector<std::string> files_;
  std::vector<int> staged_;
  std::vector<Place> instructions_;
  /// The IMEM flits that have set each word of each core, in order.
  std::map<std::pair<NodeId, int>, std::vector<std::uint32_t>> uploads_;
};

}  // namespace ktsim
