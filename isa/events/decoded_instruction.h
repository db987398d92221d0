// An instruction as its unit has decoded it, for observers that know any kind of unit, or only one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <typeinfo>

namespace ktsim {

/// What tools ask of any instruction. A record that has something to say has `traits()`.
struct InstructionTraits {
  bool reads_memory = false;         ///< Its unit may have to wait for read data.
  bool returns_cycles = false;       ///< Its completion's argument depends on timing.
  std::int64_t macs = 0;             ///< The multiply-adds that count towards the share of peak.
  std::optional<int> kernel_word{};  ///< The word of a kernel that it uploads.

  template <class Record>
  static InstructionTraits of(const Record& record) {
    if constexpr (requires { record.traits(); }) return record.traits();
    return {};
  }
};

/// It refers to the record, which must outlive it.
class DecodedInstruction {
 public:
  template <class Record>
  static DecodedInstruction of(const Record& record) {
    DecodedInstruction decoded;
    decoded.record_ = &record;
    decoded.type_ = &typeid(Record);
    decoded.text_ = [](const void* held) { return to_string(*static_cast<const Record*>(held)); };
    decoded.traits_ = InstructionTraits::of(record);
    return decoded;
  }

  /// Null if it is an instruction of another kind of unit.
  template <class Record>
  [[nodiscard]] const Record* as() const {
    return *type_ == typeid(Record) ? static_cast<const Record*>(record_) : nullptr;
  }
  [[nodiscard]] std::string text() const { return text_(record_); }
  [[nodiscard]] const InstructionTraits& traits() const { return traits_; }

 private:
  DecodedInstruction() = default;

  const void* record_ = nullptr;
  const std::type_info* type_ = nullptr;
  std::string (*text_)(const void*) = nullptr;
  InstructionTraits traits_;
};

}  // namespace ktsim
