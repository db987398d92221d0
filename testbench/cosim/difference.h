// Says in which field or element a flit of the RTL differs from the model's.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "isa/events/mismatch.h"
#include "isa/flit/flit.h"
#include "isa/machine/mesh_map.h"
#include "isa/numerics/entry_words.h"

namespace ktsim {

/// A flit at a port of the RTL.
struct SeenFlit {
  Flit flit;
  bool has_payload = false;
  std::string_view witness = "log";  ///< What a message calls the place where it was seen.
};

/// What the model has in its place.
struct Expected {
  /// An MXFP7 entry, of which the flit carries word `header.rsvd`.
  struct Quantised {
    std::array<Word, kEntryWords> words;
    Side side{};
  };

  Flit flit;
  std::optional<Address> address{};  ///< Of the word in memory, or of the entry's source.
  std::optional<Quantised> quantised{};
  bool opens_burst = false;  ///< A `CU_DATA` descriptor.
  /// For sixteen elements of data: which word of its drain it is.
  std::optional<int> word{};
  Bits timing{};  ///< The payload's bits that count cycles.
};

/// A check's verdict on a flit.
struct Difference {
  Origin origin{};  ///< The instruction behind the flit or the write, if there is one.
  std::string text;
  std::optional<Origin> guilty{};  ///< The one that went wrong, if that can be told.
  std::vector<Suspect> makers{};
  Cycle written = kNever;  ///< Of a retired write, if that is what is wrong.
};

/// A flit that has only a header is compared on that.
inline bool matches(const SeenFlit& seen, const Flit& flit) {
  return seen.flit.header == flit.header &&
         (!seen.has_payload || seen.flit.payload == flit.payload);
}

/// The first thing that differs, with both values, and then both flits. They must not match.
Difference difference(const SeenFlit& seen, const Expected& expected);

int first_differing_bit(const Word& one, const Word& other);

/// The witness and the flit, as a line of a message.
std::string flit_line(const SeenFlit& seen);
/// An instruction, and within a RUN the kernel word that `origin` names.
std::string culprit_text(NodeKind unit, const Word& instruction, const Origin& origin);

}  // namespace ktsim
