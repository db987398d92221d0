// Turns an artifact's wide integers into staging slots, and checks its steps.
#include "testbench/input/artifact_reader.h"

#include <fmt/format.h>

#include "isa/agent/registers.h"
#include "isa/base/error.h"
#include "testbench/io/text.h"
#include "testbench/io/wide_integer.h"

namespace ktsim {
namespace {

using Kind = JsonValue::Kind;

constexpr std::uint64_t kMaxCoordinate = 15;
constexpr std::uint64_t kMaxCount = 0xFFFF;  // The agent's credit, length and count registers.
constexpr std::size_t kPayloadHexDigits = 64;
constexpr std::size_t kFlitHexDigits = 72;
/// One flit in 5^20 ends in this many zeros by chance.
constexpr std::size_t kPaddingZeros = 20;

bool is_decimal(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

Artifact::Slot slot_of(const std::optional<WideInteger>& flit) {
  if (!flit) throw InputError("wider than a flit's 288 bits");
  return {flit->low, flit->high};
}

Artifact::Slot slot_from_decimal(std::string_view text) {
  if (text.front() == '-') throw InputError(excerpt(text) + " is negative");
  // Some tools print a float with an exponent, and others fill its digits up with zeros.
  const bool is_padded =
      text.size() > kPaddingZeros && text.find_last_not_of('0') < text.size() - kPaddingZeros;
  const std::optional<WideInteger> flit = wide_from_digits(text, 10);
  if (is_padded || (!flit && !is_decimal(text))) {
    throw InputError(excerpt(text) +
                     " is a float, so a tool has rounded its low bits away; export the artifact "
                     "again, with flits as integers or hex strings");
  }
  return slot_of(flit);
}

Artifact::Slot slot_from_string(std::string_view text) {
  const bool is_float =
      text.find_first_of(".+") != std::string_view::npos && to_number<double>(text);
  const bool is_too_long_for_hex = text.size() > kFlitHexDigits && text.front() != '0';
  if (is_float || (is_too_long_for_hex && is_decimal(text))) return slot_from_decimal(text);
  const bool prefixed = take_hex_prefix(text);
  if (text.empty() || text.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
    throw InputError("a string must hold the flit in hex, as in \"0x1f\"");
  }
  // Decimal never has a leading zero, and at these lengths is too small to hold an opcode.
  const bool padded =
      text.front() == '0' || text.size() == kPayloadHexDigits || text.size() == kFlitHexDigits;
  if (!prefixed && !padded && is_decimal(text)) {
    throw InputError(fmt::format(
        "the string {} could be decimal or hex; drop the quotes or put 0x first", excerpt(text)));
  }
  return slot_of(wide_from_digits(text, 16));
}

Artifact::Slot read_flit(const JsonValue& json) {
  if (json.kind == Kind::kString) return slot_from_string(trim(json.text));
  if (json.kind != Kind::kNumber) {
    throw InputError(fmt::format("must be an integer or a hex string, not {}", json.describe()));
  }
  return slot_from_decimal(json.written());
}

NodeId read_node(const JsonValue& x, const JsonValue& y) {
  return {static_cast<std::uint8_t>(x.as_unsigned("x", kMaxCoordinate)),
          static_cast<std::uint8_t>(y.as_unsigned("y", kMaxCoordinate))};
}

int read_count(const JsonValue& json, std::string_view what) {
  return static_cast<int>(json.as_unsigned(what, kMaxCount));
}

void check_kick(const Kick& kick, std::size_t flits) {
  const int end = kick.base + kick.count;
  if (end > kStagingSlots) {
    throw InputError(fmt::format("a kick of {} from slot {} runs past slot {}, the last",
                                 kick.count, kick.base, kStagingSlots - 1));
  }
  if (static_cast<std::size_t>(end) > flits) {
    throw InputError(fmt::format("a kick of {} from slot {} runs past the artifact's {} flits",
                                 kick.count, kick.base, flits));
  }
}

Step read_step(const JsonValue& json, std::size_t flits) {
  const auto& words = json.as_array("a step");
  if (words.empty()) throw InputError("the step is empty");
  const std::string& name = words[0].as_string("a step's name");
  const auto is = [&](std::string_view known, std::size_t count, std::string_view arguments) {
    if (!same_name(name, known)) return false;
    if (words.size() == count + 1) return true;
    throw InputError(fmt::format("the form of this step is [\"{}\"{}]", known, arguments));
  };
  if (is("seed", 1, ", credit")) return Seed{read_count(words[1], "credit")};
  if (is("kick", 4, ", x, y, base, count")) {
    const Kick kick{read_node(words[1], words[2]), read_count(words[3], "base"),
                    read_count(words[4], "count")};
    check_kick(kick, flits);
    return kick;
  }
  if (is("await", 3, ", x, y, count")) {
    return Await{read_node(words[1], words[2]), read_count(words[3], "count")};
  }
  if (is("barrier", 0, "")) return Barrier{};
  throw InputError(
      fmt::format("unknown step {}; the steps are seed, kick, await and barrier", excerpt(name)));
}

}  // namespace

Artifact read_artifact(const JsonValue& json) {
  json.require(Kind::kObject, "an artifact");
  Artifact artifact;
  // The compiler's `machine` is the name of the kernel, not a description of hardware.
  if (const JsonValue* name = json.find("machine")) artifact.name = name->as_string("'machine'");

  const auto& flits = json.at("flits").as_array("'flits'");
  artifact.slots.reserve(flits.size());
  for (std::size_t i = 0; i < flits.size(); ++i) {
    artifact.slots.push_back(within("flit", i, [&] { return read_flit(flits[i]); }));
  }
  const auto& steps = json.at("steps").as_array("'steps'");
  for (std::size_t i = 0; i < steps.size(); ++i) {
    artifact.steps.push_back(within("step", i, [&] { return read_step(steps[i], flits.size()); }));
  }
  return artifact;
}

}  // namespace ktsim
