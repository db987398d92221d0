// `ktsim export`.
#include <fmt/format.h>

#include <numeric>

#include "isa/machine/instruction_text.h"
#include "testbench/cli/commands.h"
#include "testbench/cli/interrupts.h"
#include "testbench/cosim/vectors.h"
#include "testbench/io/text.h"

namespace ktsim::cli {
namespace {

NodeId unit_at(std::string_view text, const MeshMap& map) {
  const NodeId node = parse_node(text, map);
  std::string units;
  for (const NodeId unit : map.units()) {
    if (unit == node) return node;
    units += " " + to_string(unit);
  }
  throw InputError("that is no cluster or vector core; the units are" + units);
}

}  // namespace

ExitStatus export_vectors(const ExportArguments& arguments) {
  const Assembled program = load_program(arguments);
  check_outputs(arguments, vector_files(arguments.directory), program.inputs);
  const Capture& capture = program.capture;
  const MeshMap& map = capture.machine.map;
  const NodeId node =
      within("--node " + arguments.node, [&] { return unit_at(arguments.node, map); });

  const InterruptGuard guard;
  RunOptions options = arguments.options;
  options.should_stop = InterruptGuard::requested;
  const PortVectors vectors = record_vectors(capture, node, options);
  InterruptGuard::check();
  const Report& report = vectors.report;
  print_error(findings_text(report, HazardClass::kError) + problems_text(report) +
              verdict_text(report));
  if (vectors.stimulus.empty()) {
    throw InputError(fmt::format("{}: {} gets no flit, so its vectors would test nothing",
                                 report.source, node_text(map, node)));
  }
  write_vectors(vectors, arguments.directory);
  const StreamCounts counts = vectors.counts();
  print(fmt::format("{}: {} gets {} flits and sends {}\n", arguments.directory.string(),
                    node_text(map, node), vectors.stimulus.size(),
                    std::reduce(counts.begin(), counts.end())));
  return status_of(report.verdict());
}

}  // namespace ktsim::cli
