// The version, the last message, and an instance's set-up from two strings.
#include "testbench/capi/boundary.h"

#include <sstream>

#include "testbench/input/machine_file.h"
#include "testbench/io/text.h"

namespace ktsim::capi {
namespace {

thread_local std::string last_message;

}  // namespace

int fail(int status, const char* message) noexcept {
  try {
    last_message = message;
  } catch (const std::bad_alloc&) {
    last_message.clear();
  }
  return status;
}

Setup setup_from(const char* machine, const char* settings) {
  Setup result{machine != nullptr && *machine != '\0' ? load_machine(machine) : Machine{}};
  std::istringstream text(settings != nullptr ? settings : "");
  for (std::string piece; std::getline(text, piece, ';');) {
    const std::string_view setting = trim(piece);
    if (setting.empty()) continue;
    within("the setting " + excerpt(setting), [&] {
      const std::size_t equals = setting.find('=');
      if (equals == std::string_view::npos) throw InputError("write it as KEY=VALUE");
      const std::string_view key = trim(setting.substr(0, equals));
      const std::string_view value = trim(setting.substr(equals + 1));
      if (same_name(key, "allow")) {
        for (const std::string_view id : comma_items(value))
          result.hazards.allowed.push_back(find_hazard(id));
        return;
      }
      if (same_name(key, "check")) {
        result.hazards.check = same_name(value, "true");
        if (result.hazards.check || same_name(value, "false")) return;
        throw InputError("it must be true or false");
      }
      if (!same_name(key, "step_limit")) return set_key(result.machine, key, value);
      result.step_limit = to_number<std::int64_t>(value).value_or(0);
      if (result.step_limit < 1) throw InputError("it must be a whole number from 1 up");
    });
  }
  return result;
}

}  // namespace ktsim::capi

int ktsim_abi_version() { return KTSIM_ABI_VERSION; }

const char* ktsim_message() { return ktsim::capi::last_message.c_str(); }
