// A signature in words, and the names that C++ mangles.
#include "isa/ptx/signature.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <cstdlib>
#include <memory>

namespace ktsim::ptx {

std::string Parameter::type() const {
  return fmt::format(".{}{}", to_string(element), count == 1 ? "" : fmt::format("[{}]", count));
}

std::string to_string(const Signature& signature) {
  std::string text = signature.name;
  if (const std::string own = demangled(signature.name); own != text) text += ", which is " + own;
  for (std::size_t index = 0; const Parameter& parameter : signature.parameters) {
    text +=
        fmt::format("\n  parameter {} at byte {}: {} {}{}", index++, parameter.offset,
                    parameter.type(), parameter.name, parameter.is_pointer ? ", a pointer" : "");
  }
  if (signature.parameters.empty()) text += "\n  no parameters";
  if (signature.required_block)
    text += "\n  a block must be " + to_string(*signature.required_block);
  if (signature.most_threads)
    text += fmt::format("\n  a block has at most {} threads", *signature.most_threads);
  if (signature.static_shared_bytes != 0)
    text += fmt::format("\n  {} bytes of static shared memory", signature.static_shared_bytes);
  if (signature.has_dynamic_shared)
    text += "\n  dynamic shared memory, whose size the launch gives";
  return text;
}

std::string demangled(const std::string& name) {
  // The demangler recurses, and would also take a plain `f` for a type.
  constexpr std::size_t kLongest = 1024;
  if (!name.starts_with("_Z") || name.size() > kLongest) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

bool goes_by(const std::string& name, std::string_view given) {
  const std::string whole = demangled(name);
  std::string_view own = whole;
  if (own.ends_with(')')) own = own.substr(0, own.rfind('('));
  for (const std::string_view form : {own, own.substr(0, own.find('<'))}) {
    if (!form.ends_with(given) || given.empty()) continue;
    const std::string_view before = form.substr(0, form.size() - given.size());
    if (before.empty() || before.ends_with("::") || before == "void ") return true;
  }
  return name == given;
}

}  // namespace ktsim::ptx
