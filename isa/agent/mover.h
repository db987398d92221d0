// The memory mover's state, and which word a move puts where.
#pragma once

#include <optional>
#include <vector>

#include "isa/agent/mover_walk.h"
#include "isa/machine/context.h"

namespace ktsim {

class Archive;

/// After a write that starts it, a move goes: `set_indices` for each of `index_words`, `next` until
/// there is no element left, and `finish`.
class Mover {
 public:
  struct Element {
    enum class Kind : std::uint8_t { kRead, kFill, kGenerate, kSkip };

    Kind kind{};
    Address from;
    Address to;
  };

  /// What a filled or a generated word is made from.
  struct Pattern {
    std::uint64_t seed = 0;
    std::uint32_t value = 0;
    int width = 0;

    [[nodiscard]] Word word(Element::Kind kind, Address to) const;
    friend bool operator==(const Pattern&, const Pattern&) = default;
  };

  explicit Mover(const Context& context) : context_(context) {}

  /// True if it starts a move. Throws `InputError` while one runs, and for one with more words than
  /// the step limit.
  bool write(Register offset, std::uint64_t value);
  /// Throws that same error.
  [[noreturn]] void refuse_while_busy(Register offset) const;
  /// Without the ports' counts.
  [[nodiscard]] const MoverStatus& status() const { return status_; }
  [[nodiscard]] const MoverControl& control() const { return control_; }
  [[nodiscard]] Pattern pattern() const { return {seed_, fill_value_, control_.width}; }
  [[nodiscard]] Origin origin() const {
    return Origin::of_mover(context_.mesh(), context_.machine().map.agent());
  }

  /// A gather first reads this many words of indices.
  [[nodiscard]] std::size_t index_words() const;
  [[nodiscard]] Address index_address(std::size_t word) const;
  void set_indices(std::size_t word, const Word& indices);

  /// False once `next` has given the last element.
  [[nodiscard]] bool walking() const { return walking_; }
  /// `linked` says that an address in another mesh leads there.
  std::optional<Element> next(bool linked);
  void finish();

  void persist(Archive& archive);

 private:
  void start();
  MoverWalk& select(bool destination);
  Address next_gathered();

  const Context& context_;
  MoverControl control_;
  MoverWalk source_;
  MoverWalk destination_;
  MoverDimension pending_;  ///< Each write that names a walker changes which one it goes to.
  MoverIndices indices_;
  MoverRows rows_;
  std::uint64_t seed_ = 0;
  std::uint32_t fill_value_ = 0;
  std::vector<Word> index_buffer_;  ///< It keeps what earlier gathers have left.

  MoverStatus status_;
  bool walking_ = false;
  std::uint16_t row_ = 0;
  std::uint16_t word_in_row_ = 0;
  std::size_t last_index_word_ = 0;
};

}  // namespace ktsim
