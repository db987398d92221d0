// Reads a capture's operations, and checks them against its data file.
#include "testbench/input/capture.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <exception>
#include <optional>
#include <system_error>
#include <utility>

#include "isa/agent/address_map.h"
#include "isa/base/error.h"
#include "testbench/input/artifact_reader.h"
#include "testbench/input/machine_keys.h"
#include "testbench/input/names_json.h"
#include "testbench/io/format.h"
#include "testbench/io/input_file.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

constexpr std::string_view kCaptureFormat = "ktsim-capture";

constexpr std::uint64_t kMaxCaptureBytes = std::uint64_t{1} << 30;
/// Many writes can name the same bytes of the data file.
constexpr std::uint64_t kMaxUploadBytes = 2 * kMaxFileBytes;
/// A flit of one digit takes twenty times its text's room.
constexpr std::uint64_t kMaxFlits = 1 << 24;
constexpr std::uint64_t kMaxOps = 1 << 23;

/// A sum over all of a capture's ops.
struct Total {
  std::string_view what;
  std::string_view unit;
  std::uint64_t limit;
  std::uint64_t sum = 0;

  void add(std::uint64_t amount) {
    sum += amount;
    if (sum <= limit) return;
    throw InputError(
        fmt::format("the {} add up to {}{}, over the limit of {}", what, sum, unit, limit));
  }
};

/// Any other key is a note of the user's own, but not one that is nearly a known one.
void refuse_misspelt_keys(const JsonValue& object, std::initializer_list<std::string_view> known) {
  for (const JsonValue& member : object.children) {
    if (std::ranges::any_of(known, [&](auto key) { return same_name(member.key, key); })) continue;
    for (const std::string_view key : known) {
      if (is_misspelt(member.key, key) && object.find(key) == nullptr)
        throw InputError(fmt::format("unknown key {}; is it '{}'?", excerpt(member.key), key));
    }
  }
}

template <class Enum>
std::optional<Enum> read_choice(const JsonValue& root, std::string_view key,
                                std::span<const std::string_view> names) {
  const JsonValue* value = root.find(key);
  if (value == nullptr) return std::nullopt;
  const std::string& text = value->as_string(excerpt(key));
  const auto found = std::ranges::find_if(names, [&](auto name) { return same_name(name, text); });
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  throw InputError(fmt::format("'{}' is {}, not {}", key, excerpt(text), fmt::join(names, " or ")));
}

/// What the keys that versions 1 and 2 leave out mean.
Machine machine_before_version_3() {
  Machine machine;
  machine.pumped = false;
  machine.errata.shuffle_not_predicated = true;
  return machine;
}

class CaptureReader {
 public:
  explicit CaptureReader(const std::filesystem::path& file)
      : data_path_(file.parent_path() / "data.bin") {
    capture_.source = file.string();
  }

  Capture read(std::string_view text) && {
    if (text.starts_with("KAPK")) {
      throw InputError(
          "this is a KAPK package, from a later revision of KohakuTPU with another instruction "
          "set. "
          "ktsim models revision 7703ee8, whose compiler gives artifacts as JSON");
    }
    const JsonValue root = parse_json(
        text, {"ops", "op", [this](const JsonValue& op, std::size_t i) { take_op(op, i); }});
    root.require(JsonValue::Kind::kObject, "a capture");
    if (root.find("format") == nullptr && root.find("ops") == nullptr) {
      if (root.find("flits") == nullptr && root.find("steps") == nullptr) {
        throw InputError("neither a capture, which has 'ops', nor an artifact, which has 'flits'");
      }
      capture_.ops.emplace_back(read_artifact(root));
      return std::move(capture_);
    }

    if (check_format(root, kCaptureFormat, kCaptureVersion) < 3) {
      capture_.machine = machine_before_version_3();
      // There a key `names` is a note of the user's own.
      for (Op& op : capture_.ops) set_names(op, nullptr);
    } else {
      read_manner(root);
      if (!first_error_) first_error_ = names_error_;
    }
    if (const JsonValue* about = root.find("about")) capture_.about = about->as_string("'about'");
    const JsonValue& machine = root.at("machine");
    within("machine", [&] { set_keys(capture_.machine, machine); });
    root.at("ops").require(JsonValue::Kind::kArray, "'ops'");
    if (first_error_) std::rethrow_exception(first_error_);
    refuse_converted_data();
    return std::move(capture_);
  }

 private:
  void read_manner(const JsonValue& root) {
    refuse_misspelt_keys(root, {"allow", "mode", "numerics"});
    if (const JsonValue* ids = root.find("allow")) {
      for (const JsonValue& id : ids->as_array("'allow'"))
        capture_.allowed.push_back(id.as_string("a hazard in 'allow'"));
    }
    capture_.timing = read_choice<Timing>(root, "mode", kTimingNames);
    capture_.numerics = read_choice<Numerics>(root, "numerics", kNumericsNames);
    capture_.is_assembled = root.find("assembled") != nullptr;
  }

  /// A copy as text puts a CR before each LF, and so leaves bytes over.
  void refuse_converted_data() const {
    if (!data_ || data_->size() <= data_used_) return;
    constexpr std::size_t kNoChance = 4;
    const std::string_view text(reinterpret_cast<const char*>(data_->data()), data_->size());
    std::size_t pairs = 0;
    for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) {
      if (at == 0 || text[at - 1] != '\r') return;
      ++pairs;
    }
    if (pairs < std::min<std::size_t>(text.size() - data_used_, kNoChance)) return;
    throw InputError(fmt::format(
        "{} has {} bytes too many, and a CR before each LF: it was copied as text. Copy it again "
        "as binary, and have git do so with `data.bin binary` in .gitattributes",
        data_path_.string(), text.size() - data_used_));
  }

  void take_op(const JsonValue& op, std::size_t index) {
    if (first_error_) return;
    try {
      capture_.ops.push_back(within("op", index, [&] { return read_op(op); }));
    } catch (const InputError&) {
      // Held back: a newer version, which the file may give last, is the better explanation.
      first_error_ = std::current_exception();
      return;
    }
    try {
      set_names(capture_.ops.back(), within("op", index, [&] { return read_names(op); }));
    } catch (const InputError&) {
      if (!names_error_) names_error_ = std::current_exception();
    }
  }

  Op read_op(const JsonValue& op) {
    ops_.add(1);
    op.require(JsonValue::Kind::kObject, "an op");
    const std::string& name = op.at("op").as_string("'op'");
    refuse_misspelt_keys(op, {"mesh"});
    if (same_name(name, "run")) {
      Artifact round = read_artifact(op.at("artifact"));
      round.mesh = read_mesh(op);
      flits_.add(round.slots.size());
      return round;
    }
    if (same_name(name, "set")) {
      if (op.find("mask") != nullptr)
        throw InputError("a set writes all 64 bits: it has no 'mask'");
      return SetOp{read_mesh(op), read_offset(op), read_bits(op, "value")};
    }
    if (same_name(name, "poll")) {
      const PollOp poll{read_mesh(op), read_offset(op), read_bits(op, "mask"),
                        read_bits(op, "value")};
      if ((poll.value & ~poll.mask) != 0) throw InputError("'value' has bits outside 'mask'");
      return poll;
    }
    if (same_name(name, "write")) return read_write(op);
    if (!same_name(name, "read")) {
      throw InputError(
          fmt::format("unknown op {}; the ops are write, run, read, set and poll", excerpt(name)));
    }
    ReadOp read = read_range(op);
    reads_.add(read.size);
    return read;
  }

  static int read_mesh(const JsonValue& op) {
    const JsonValue* mesh = op.find("mesh");
    return mesh == nullptr ? 0 : static_cast<int>(mesh->as_unsigned("'mesh'", kMostMeshes - 1));
  }

  static std::uint16_t read_offset(const JsonValue& op) {
    return register_offset(read_bits(op, "register"));
  }

  static std::uint64_t read_bits(const JsonValue& op, std::string_view key) {
    return op.at(key).as_unsigned(fmt::format("'{}'", key), UINT64_MAX);
  }

  static ReadOp read_range(const JsonValue& op) {
    const Address address{op.at("addr").as_unsigned("'addr'", kAddressSpace - 1)};
    const std::uint64_t size = op.at("size").as_unsigned("'size'", kAddressSpace);
    check_range(address, size);
    if (op.find("mesh") != nullptr && read_mesh(op) != mesh_named_by(address)) {
      throw InputError(
          fmt::format("'mesh' is {}, but bits 37:36 of 'addr' choose the mesh, and say {}",
                      read_mesh(op), mesh_named_by(address)));
    }
    return {address, size};
  }

  WriteOp read_write(const JsonValue& op) {
    const ReadOp range = read_range(op);
    const std::uint64_t size = range.size;
    const std::uint64_t offset = op.at("offset").as_unsigned("'offset'", kMaxFileBytes);
    writes_.add(size);
    if (!data_) {
      capture_.data_file = view_file(data_path_);
      data_ = capture_.data_file.bytes;
    }
    if (offset + size > data_->size()) {
      throw InputError(
          fmt::format("needs {} bytes from offset {}, but {} has only {}; is it cut short, or was "
                      "it copied as text?",
                      size, offset, data_path_.string(), data_->size()));
    }
    data_used_ = std::max(data_used_, offset + size);
    return {range.address, data_->subspan(offset, size)};
  }

  Capture capture_;
  std::filesystem::path data_path_;
  std::optional<std::span<const std::byte>> data_;  // Opened by the first write.
  std::uint64_t data_used_ = 0;
  Total ops_{"ops", "", kMaxOps};
  Total flits_{"flits", "", kMaxFlits};
  Total writes_{"writes", " bytes", kMaxUploadBytes};
  Total reads_{"reads", " bytes", kMaxOutputBytes};
  std::exception_ptr first_error_;
  std::exception_ptr names_error_;
};

std::filesystem::path capture_file(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return path;
  std::filesystem::path file = path / "capture.json";
  if (std::filesystem::exists(file, error) || error) return file;
  throw InputError(fmt::format("{}: the directory has no capture.json", path.string()));
}

}  // namespace

std::uint16_t register_offset(std::uint64_t offset) {
  if (offset > UINT16_MAX || offset % sizeof(std::uint64_t) != 0) {
    throw InputError(fmt::format(
        "{:#x} is no control register: an offset is a multiple of 8, below 0x10000", offset));
  }
  return static_cast<std::uint16_t>(offset);
}

void check_range(Address address, std::uint64_t size) {
  if (address.value >= kAddressSpace || size > kAddressSpace - address.value) {
    throw InputError(fmt::format("{} bytes at {} run past the end of the 40-bit address space",
                                 size, to_string(address)));
  }
}

SharedNames names_of(const Op& op) {
  const auto get = [](const auto& each) -> SharedNames {
    if constexpr (requires { each.names; }) return each.names;
    return nullptr;
  };
  return std::visit(get, op);
}

void set_names(Op& op, const SharedNames& names) {
  const auto set = [&](auto& each) {
    if constexpr (requires { each.names; }) each.names = names;
  };
  std::visit(set, op);
}

void Capture::add_write(Address address, std::vector<std::byte> bytes) {
  const auto owned = std::make_shared<const std::vector<std::byte>>(std::move(bytes));
  storage.push_back(owned);
  ops.emplace_back(WriteOp{address, *owned});
}

Capture load_capture(const std::filesystem::path& path) {
  const std::filesystem::path file = capture_file(path);
  const TextView json = view_text(file, kMaxCaptureBytes);
  return within(file.string(), [&] { return CaptureReader(file).read(json.text); });
}

}  // namespace ktsim
