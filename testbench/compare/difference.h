// Says in which field or element a logged flit differs from the model's.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "isa/numerics/entry_words.h"
#include "testbench/compare/log_reader.h"

namespace ktsim {

/// What the model has in place of a logged flit.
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
};

/// A check's verdict on a flit.
struct Difference {
  Origin origin;  ///< The instruction responsible, if there is one.
  std::string text;
};

/// A line that has only a header is compared on that.
inline bool matches(const LoggedFlit& logged, const Flit& flit) {
  return logged.flit.header == flit.header &&
         (!logged.has_payload || logged.flit.payload == flit.payload);
}

/// The first thing that differs, with both values, and then both flits. They must not match.
Difference difference(const LoggedFlit& logged, const Expected& expected);

std::string flit_text(const LoggedFlit& logged);

}  // namespace ktsim
