// `ktsim why`, and `ktsim debug`, which hands over to Python.
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "isa/base/error.h"
#include "testbench/cli/commands.h"
#include "testbench/cli/job_list.h"
#include "testbench/engine/why.h"
#include "testbench/io/text.h"

namespace ktsim::cli {

ExitStatus why(const WhyArguments& arguments) {
  const auto address = decimal_or_hex(arguments.address);
  if (!address) throw InputError(excerpt(arguments.address) + " is no decimal or 0x address");
  const Capture capture = load(arguments);
  const Ancestry ancestry = trace_back(capture, {*address}, arguments.depth, arguments.options);
  print(ancestry.text());
  return status_of(ancestry.report.verdict());
}

ExitStatus debug(const std::vector<std::string>& words) {
  // A build has the package beside the command. An installed one is Python's to find.
  std::error_code error;
  const std::filesystem::path beside =
      std::filesystem::read_symlink(kOwnExecutable, error).parent_path() / "python";
  const bool is_built = std::filesystem::exists(beside / "ktsim", error);
  const char* chosen = std::getenv("KTSIM_PYTHON");
  std::vector<std::string> line{
      chosen != nullptr ? chosen
      : is_built        ? KTSIM_BUILD_PYTHON
                        : "python3",
      "-c", "import sys; sys.path[0] = sys.argv.pop(1); from ktsim._prompt import main; main()",
      beside.string()};
  line.insert(line.end(), words.begin(), words.end());
  std::vector<char*> pointers(line.size() + 1);
  std::ranges::transform(line, pointers.begin(), [](std::string& word) { return word.data(); });
  ::execvp(pointers.front(), pointers.data());
  throw InputError(fmt::format("{}: {}. Set KTSIM_PYTHON to a Python that has the ktsim package",
                               line.front(), std::strerror(errno)));
}

}  // namespace ktsim::cli
