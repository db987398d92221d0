// Reads and writes `region`, `kernel`, `caller` and `tensors`.
#include "testbench/input/names_json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "testbench/io/text.h"

namespace ktsim {
namespace {

TensorName read_tensor_name(const JsonValue& tensor) {
  tensor.require(JsonValue::Kind::kObject, "a tensor");
  return {tensor.at("name").as_string("'name'"),
          {tensor.at("addr").as_unsigned("'addr'", kAddressSpace - 1)},
          tensor.at("size").as_unsigned("'size'", kAddressSpace)};
}

}  // namespace

SharedNames read_names(const JsonValue& op) {
  const JsonValue* names = op.find("names");
  if (names == nullptr) return nullptr;
  return within("'names'", [&] {
    names->require(JsonValue::Kind::kObject, "it");
    Names read;
    if (const JsonValue* region = names->find("region")) {
      for (const JsonValue& part : region->as_array("'region'"))
        read.region.push_back(part.as_string("a part of 'region'"));
      check_region_depth(read.region.size());
    }
    if (const JsonValue* kernel = names->find("kernel"))
      read.kernel = kernel->as_string("'kernel'");
    if (const JsonValue* caller = names->find("caller"))
      read.caller = caller->as_string("'caller'");
    if (const JsonValue* tensors = names->find("tensors")) {
      for (const JsonValue& tensor : tensors->as_array("'tensors'")) {
        read.tensors.push_back(
            within("tensor", read.tensors.size(), [&] { return read_tensor_name(tensor); }));
      }
    }
    return share(std::move(read));
  });
}

std::string names_json(const Names& names) {
  std::vector<std::string> members;
  const auto add_list = [&](std::string_view key, const auto& items, const auto& convert) {
    std::vector<std::string> texts(items.size());
    std::ranges::transform(items, texts.begin(), convert);
    if (!texts.empty()) members.push_back(fmt::format(R"("{}":[{}])", key, fmt::join(texts, ",")));
  };
  add_list("region", names.region, json_string);
  if (!names.kernel.empty()) members.push_back(R"("kernel":)" + json_string(names.kernel));
  if (!names.caller.empty()) members.push_back(R"("caller":)" + json_string(names.caller));
  add_list("tensors", names.tensors, [](const TensorName& tensor) {
    return fmt::format(R"({{"name":{},"addr":{},"size":{}}})", json_string(tensor.name),
                       tensor.address.value, tensor.bytes);
  });
  return members.empty() ? "" : fmt::format(R"(,"names":{{{}}})", fmt::join(members, ","));
}

}  // namespace ktsim
