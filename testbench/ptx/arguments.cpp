// PTX says little of a parameter: compilers write `.u32` for an `int`, and some `.b32` for a
// `float`.
#include "testbench/ptx/arguments.h"

#include <fmt/format.h>

#include "isa/base/error.h"
#include "isa/ptx/instructions/float_rules.h"
#include "testbench/io/text.h"

namespace ktsim::ptx {
namespace {

using Bytes = std::vector<std::byte>;

class Packer {
 public:
  explicit Packer(const Parameter& parameter) : parameter_(parameter), type_(parameter.element) {}

  Bytes operator()(Pointer pointer) const {
    if (parameter_.bytes() != sizeof pointer.address || type_.is_float()) refuse("an array");
    return bytes_of(pointer.address);
  }

  Bytes operator()(Integer value) const {
    const std::string text = fmt::format("{}{}", value.is_negative ? "-" : "", value.magnitude);
    if (!takes_number() && !(parameter_.is_pointer && value.magnitude == 0))
      refuse("the number " + text);
    if (type_.is_float()) return rounded({value.is_negative, value.magnitude}, text);
    if (value.magnitude > (value.is_negative ? type_.mask() / 2 + 1 : type_.mask()))
      refuse(text + ", which is out of range");
    return bytes_of(value.is_negative ? -value.magnitude : value.magnitude);
  }

  Bytes operator()(double value) const {
    if (!takes_number() ||
        (!type_.is_float() && (type_.kind != Type::Kind::kBits || type_.bits < 16)))
      refuse(fmt::format("the float {}", value));
    return rounded(numerics::to_real(value), fmt::to_string(value));
  }

  Bytes operator()(const Bytes& bytes) const {
    if (bytes.size() != parameter_.bytes()) refuse(counted(std::ssize(bytes), "byte"));
    return bytes;
  }

 private:
  [[nodiscard]] bool takes_number() const {
    return parameter_.count == 1 && !parameter_.is_pointer;
  }

  [[noreturn]] void refuse(const std::string& what) const {
    throw InputError(fmt::format("is a {}{}, and cannot take {}", parameter_.type(),
                                 parameter_.is_pointer ? " pointer" : "", what));
  }

  [[nodiscard]] Bytes rounded(const numerics::Real& value, const std::string& text) const {
    const numerics::FloatFormat format = format_of(type_);
    const std::uint64_t bits = FloatRules{format}.write(value);
    if (format.magnitude(bits) == format.infinity() && !value.is_infinite())
      refuse(text + ", which is out of range");
    return bytes_of(bits);
  }

  [[nodiscard]] Bytes bytes_of(std::uint64_t bits) const {
    const auto bytes = std::as_bytes(std::span(&bits, 1)).first(parameter_.bytes());
    return {bytes.begin(), bytes.end()};
  }

  const Parameter& parameter_;
  Type type_;
};

}  // namespace

Bytes pack_arguments(const Signature& signature, std::span<const Argument> arguments) {
  const std::vector<Parameter>& parameters = signature.parameters;
  if (arguments.size() != parameters.size()) {
    throw InputError(fmt::format("{} takes {}, and is given {}\n{}", signature.name,
                                 counted(std::ssize(parameters), "argument"), arguments.size(),
                                 to_string(signature)));
  }
  Bytes all;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    try {
      const Bytes bytes = std::visit(Packer(parameters[index]), arguments[index]);
      all.resize(parameters[index].offset);
      all.insert(all.end(), bytes.begin(), bytes.end());
    } catch (const InputError& error) {
      throw InputError(fmt::format("parameter {} of {} {}\n{}", index, signature.name, error.what(),
                                   to_string(signature)));
    }
  }
  return all;
}

}  // namespace ktsim::ptx
