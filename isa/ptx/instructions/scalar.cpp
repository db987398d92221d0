// Picks the form of a scalar instruction by its opcode and its first type.
#include "isa/ptx/instructions/scalar.h"

#include <algorithm>

namespace ktsim::ptx {
namespace {

auto all_forms() {
  return std::array{integer_forms(), bit_forms(), comparison_forms(), float_forms(),
                    atomic_forms()};
}

[[noreturn]] void refuse_type(const Decoder& decoder, std::string_view types) {
  decoder.fail("a type is not supported here; it must be one of " + std::string(types));
}

Action by_type(Decoder& decoder) {
  const Type type = decoder.type();
  std::string types;
  for (const Forms forms : all_forms()) {
    for (const Form& form : forms) {
      if (form.opcode != decoder.opcode()) continue;
      if (is_among(type, form.types)) return form.definition(decoder, type);
      types.append(types.empty() ? "" : " ").append(form.types);
    }
  }
  refuse_type(decoder, types);
}

}  // namespace

bool is_among(Type type, std::string_view types) {
  for (std::size_t start = 0; start < types.size();) {
    const std::size_t end = std::min(types.find(' ', start), types.size());
    if (type_named(types.substr(start, end - start)) == type) return true;
    start = end + 1;
  }
  return false;
}

Type type_among(Decoder& decoder, std::string_view types) {
  const Type type = decoder.type();
  if (!is_among(type, types)) refuse_type(decoder, types);
  return type;
}

Family scalar_instructions() {
  static const std::vector<Instruction> instructions = [] {
    std::vector<Instruction> all{{"cvt", convert}};
    for (const Forms forms : all_forms()) {
      for (const Form& form : forms) all.push_back({form.opcode, by_type});
    }
    return all;
  }();
  return instructions;
}

}  // namespace ktsim::ptx
