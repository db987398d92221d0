// The version, the last message, and a machine description from two strings.
#include "testbench/capi/boundary.h"

#include <sstream>

#include "testbench/input/machine_file.h"
#include "testbench/input/text.h"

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

Machine machine_from(const char* machine, const char* settings) {
  Machine result = machine != nullptr && *machine != '\0' ? load_machine(machine) : Machine{};
  std::istringstream text(settings != nullptr ? settings : "");
  for (std::string piece; std::getline(text, piece, ';');) {
    const std::string_view setting = trim(piece);
    if (setting.empty()) continue;
    within("the setting " + excerpt(setting), [&] {
      const std::size_t equals = setting.find('=');
      if (equals == std::string_view::npos) throw InputError("write it as KEY=VALUE");
      set_key(result, trim(setting.substr(0, equals)), trim(setting.substr(equals + 1)));
    });
  }
  return result;
}

}  // namespace ktsim::capi

int ktsim_abi_version() { return KTSIM_ABI_VERSION; }

const char* ktsim_message() { return ktsim::capi::last_message.c_str(); }
