// The subcommands' arguments and what they do. The parser is not included here.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "testbench/engine/job.h"
#include "testbench/gen/options.h"
#include "testbench/run.h"
#include "testbench/sweep/shake.h"

namespace ktsim::cli {

enum ExitStatus : std::uint8_t { kClean = 0, kProgramIsWrong = 1, kBadInput = 2, kBug = 70 };

struct ConvertArguments : CaptureArguments {
  std::filesystem::path out;
  bool force = false;
};

struct RunArguments : CaptureArguments {
  RunOptions options;
  std::filesystem::path out;
  std::filesystem::path tensors_out;
  std::filesystem::path firmware;
  std::filesystem::path report;
  bool quiet = false;
  TraceArguments tracing;
  bool performance = false;
  bool margins = false;
  bool check_only = false;  ///< `ktsim check`: the findings are the output.
};

struct WhyArguments : CaptureArguments {
  RunOptions options;
  std::string address;
  int depth = 12;
};

/// What the commands that run a capture many times share.
struct BatchArguments : CaptureArguments {
  std::string program;  ///< As the user called it.
  RunOptions options;
  int jobs = 0;
  bool quiet = false;
};

struct SweepArguments : BatchArguments {
  std::vector<std::string> varied;
  std::filesystem::path out;
  std::filesystem::path plot;
  std::filesystem::path job_list;
  std::size_t max_array_size = 1001;  ///< Slurm's default.
  bool plot_cost = false;
  bool part = false;
  bool merge = false;
};

struct ShakeArguments : BatchArguments {
  ShakeOptions seeds;
  std::filesystem::path report;
};

struct ProfileArguments : BatchArguments {
  std::filesystem::path report;
  std::filesystem::path roofline;
  std::size_t rows = 8;
  bool what_ifs = true;
};

struct DiffArguments {
  std::filesystem::path before;
  std::filesystem::path after;
  std::size_t rows = 8;
};

struct CompareArguments : CaptureArguments {
  std::filesystem::path log;
};

struct ExportArguments : CaptureArguments {
  RunOptions options;
  std::string node;
  std::filesystem::path directory;
};

struct GeneratorFlags {
  gen::Options options;
  std::vector<std::string> opcodes;
  std::vector<std::string> weights;
};

struct GenArguments : MachineArguments {
  GeneratorFlags generator;
  RunOptions options;
  std::string seed = "1";
  std::filesystem::path directory;
  bool quiet = false;
  bool force = false;
};

struct ShrinkArguments : CaptureArguments {
  RunOptions options;
  std::filesystem::path directory;
  std::vector<std::string> command;
  bool force = false;
  bool quiet = false;
};

struct RegressArguments : BatchArguments {
  std::vector<std::filesystem::path> captures;
  std::string seeds;
  GeneratorFlags generator;
  bool steers = true;
  std::size_t most_shrunk = 3;
  std::filesystem::path directory = "failures";
  std::filesystem::path junit;
  std::filesystem::path coverage;

  std::function<std::vector<Seat>(std::uint32_t back_pressure)> seats;
  bool takes_back_pressure = false;
  std::optional<std::uint32_t> back_pressure;
  std::vector<std::string> seat_words;  ///< What a replay needs to seat the same.
};

struct CoverageArguments : MachineArguments {
  std::vector<std::filesystem::path> captures;
  RunOptions options;
  std::filesystem::path report;
  bool all = false;
};

struct ServeArguments : MachineArguments {
  RunOptions options;
  std::uint16_t port = 0;
  std::filesystem::path board;
  std::filesystem::path record;
  std::filesystem::path report;
};

ExitStatus run(const RunArguments& arguments);
ExitStatus why(const WhyArguments& arguments);
/// It returns only by an exception.
ExitStatus debug(const std::vector<std::string>& words);
ExitStatus assemble(const ConvertArguments& arguments);
ExitStatus disassemble(const ConvertArguments& arguments);
ExitStatus sweep(const SweepArguments& arguments);
ExitStatus shake(const ShakeArguments& arguments);
ExitStatus profile(const ProfileArguments& arguments);
ExitStatus diff(const DiffArguments& arguments);
ExitStatus compare(const CompareArguments& arguments);
ExitStatus export_vectors(const ExportArguments& arguments);
ExitStatus generate(const GenArguments& arguments);
ExitStatus shrink(const ShrinkArguments& arguments);
ExitStatus regress(const RegressArguments& arguments);
ExitStatus coverage(const CoverageArguments& arguments);
ExitStatus serve(const ServeArguments& arguments);
/// Without an id it lists them all.
ExitStatus explain(const std::string& id);
ExitStatus show_machine(const MachineArguments& arguments);
ExitStatus list_machine_keys();

gen::Options generator_options(const GeneratorFlags& flags, const Machine& machine);

/// Runs a command, and turns what it throws into a message and an exit status.
int exit_status_of(const std::function<int()>& command);

constexpr ExitStatus status_of(Verdict verdict) {
  return verdict == Verdict::kWrong ? kProgramIsWrong : kClean;
}
/// In lockstep the status is about the design alone. Throws `InputError` if that has passed with no
/// flit compared.
ExitStatus status_in_lockstep(const Report& report, bool design_fails);
/// For a wrong run, a line that says why, and one that says how to accept it. Else empty.
std::string verdict_text(const Report& report);

/// Saves a capture. Unless `force` is set, it throws `InputError` if another one is there that
/// `is_spare` does not vouch for.
void save_unless_taken(const std::filesystem::path& directory, const Capture& capture, bool force,
                       const std::function<bool(const Capture& old)>& is_spare);

/// These two show control characters as `?`. The first throws `InputError` if standard output
/// cannot take it.
void print(const std::string& text);
void print_error(const std::string& text);
/// For what a program on the device prints, which is its own affair.
void print_raw(const std::string& text);

}  // namespace ktsim::cli
