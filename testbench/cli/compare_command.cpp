// `ktsim compare`.
#include <fmt/format.h>

#include <cstdlib>

#include "isa/machine/instruction_text.h"
#include "testbench/cli/commands.h"
#include "testbench/cosim/compare.h"
#include "testbench/io/text.h"

namespace ktsim::cli {
namespace {

std::string drift_text(const Comparison& result, const MeshMap& map) {
  const auto& [rounds, worst] = result.drift;
  if (rounds == 0) return "every flit is in the model's cycle";
  std::string text =
      fmt::format("differs from the model's in {} of {} rounds", rounds, result.rounds);
  if (!worst) return text + ", though each port ends in the same cycle";
  return text + fmt::format("; at worst {} ends round {} {} by {} cycles",
                            node_text(map, worst->node), worst->round,
                            worst->late > 0 ? "late" : "early", std::abs(worst->late));
}

}  // namespace

ExitStatus compare(const CompareArguments& arguments) {
  const Capture capture = load(arguments);
  const Comparison result = compare_log(capture, arguments.log);
  if (result.divergence) {
    print(fmt::format("mismatch: {}\n", trim(indented(result.divergence->message))));
  } else {
    print(fmt::format("{}: all {} flits are right\n  timing   {}\n", arguments.log.string(),
                      result.flits, drift_text(result, capture.machine.map)));
  }
  for (const NodeId node : result.missing) {
    print(fmt::format("  note     {} has work but no line in the log, so it is not checked\n",
                      node_text(capture.machine.map, node)));
  }
  if (result.hangs) {
    print(fmt::format("  note     the log ends in round {}, in which the model hangs too\n",
                      result.rounds - 1));
  }
  if (result.headers_only != 0) {
    print(fmt::format(
        "  note     {} flits have no payload in the log, and were compared on headers alone\n",
        result.headers_only));
  }
  return result.divergence ? kProgramIsWrong : kClean;
}

}  // namespace ktsim::cli
