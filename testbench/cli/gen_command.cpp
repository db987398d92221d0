// `ktsim gen`.
#include <fmt/format.h>

#include "isa/base/error.h"
#include "testbench/cli/commands.h"
#include "testbench/gen/generate.h"
#include "testbench/input/capture_writer.h"
#include "testbench/io/text.h"

namespace ktsim::cli {

gen::Options generator_options(const GeneratorFlags& flags, const Machine& machine) {
  gen::Options options = flags.options;
  options.machine = machine;
  for (const std::string& name : flags.opcodes)
    options.opcodes.push_back(gen::find_opcode(trim(name)));
  for (const std::string& weight : flags.weights) options.weights.set(weight);
  return options;
}

ExitStatus generate(const GenArguments& arguments) {
  gen::Options options = generator_options(arguments.generator, configured({}, arguments));
  check_outputs({arguments, {}, {}, {}}, capture_files(arguments.directory));
  const auto seed = to_number<std::uint64_t>(arguments.seed);
  if (!seed) {
    throw InputError(
        fmt::format("--seed: {} is no decimal number from 0 to 2^64 - 1", excerpt(arguments.seed)));
  }
  options.seed = *seed;
  const gen::Generated generated = gen::generate(options);
  gen::confirm_legal(generated, arguments.options.step_limit);
  save_unless_taken(
      arguments.directory, generated.capture, arguments.force, [&](const Capture& old) {
        return old.about == generated.capture.about && old.machine == generated.capture.machine;
      });
  if (arguments.quiet) return kClean;

  std::size_t rounds = 0;
  std::size_t instructions = 0;
  for (const Op& op : generated.capture.ops) {
    if (const auto* round = std::get_if<Artifact>(&op)) {
      ++rounds;
      instructions += round->slots.size();
    }
  }
  print(fmt::format("{}: {} instructions in {} rounds{}\n", arguments.directory.string(),
                    instructions, rounds,
                    options.faults ? fmt::format(", of which {} fault", generated.faults) : ""));
  return kClean;
}

}  // namespace ktsim::cli
