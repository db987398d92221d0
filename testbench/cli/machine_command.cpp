// `ktsim machine`.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "testbench/cli/commands.h"
#include "testbench/input/machine_file.h"

namespace ktsim::cli {

ExitStatus show_machine(const MachineArguments& arguments) {
  const Machine machine = configured({}, arguments);
  check_machine(machine);
  print(to_json(machine).dump(2) + "\n");
  return kClean;
}

ExitStatus list_machine_keys() {
  std::string text;
  for (const MachineKey& key : machine_keys()) {
    text +=
        fmt::format("{} = {}  ({})\n    {}\n", key.name, key.default_value, key.range, key.meaning);
  }
  text += "\nPresets:\n";
  for (const std::string& preset : machine_presets()) text += "  " + preset + "\n";
  print(text);
  return kClean;
}

}  // namespace ktsim::cli
