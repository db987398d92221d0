// Holds the programs of firmware/ to float64, to the hazard checks, and to their page.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include "testbench/assembly/tensor_files.h"
#include "testbench/input/machine_file.h"
#include "testbench/run.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;
using Values = std::vector<double>;
using Tensors = std::map<std::string, NpyArray>;
using Constants = std::map<std::string, std::string>;

const std::filesystem::path kFirmware = std::filesystem::path(KTSIM_SOURCE_DIR) / "firmware";

Values matmul(const Tensors& in) {
  const auto& [shape, a] = in.at("a");
  const Values& b = in.at("b").values;
  const std::int64_t depth = shape.back();
  Values c;
  for (auto row = a.begin(); row != a.end(); row += depth) {
    for (auto column = b.begin(); column != b.end(); column += depth)
      c.push_back(std::inner_product(row, row + depth, column, 0.0));
  }
  return c;
}

Values matmul_swish(const Tensors& in) {
  Values y = matmul(in);
  for (double& x : y) x /= 1 + std::exp(-x);
  return y;
}

Values each_row(NpyArray x, const std::function<void(std::span<double>)>& change) {
  for (std::size_t at = 0; at < x.values.size(); at += x.shape.back())
    change(std::span(x.values).subspan(at, x.shape.back()));
  return x.values;
}

double sum(std::span<double> row) { return std::accumulate(row.begin(), row.end(), 0.0); }

Values softmax(const Tensors& in) {
  return each_row(in.at("x"), [](std::span<double> row) {
    for (double& x : row) x = std::exp(x);
    const double total = sum(row);
    for (double& x : row) x /= total;
  });
}

Values layer_norm(const Tensors& in) {
  return each_row(in.at("x"), [&](std::span<double> row) {
    const auto count = static_cast<double>(row.size());
    const double mean = sum(row) / count;
    for (double& x : row) x -= mean;
    const double variance = std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / count;
    for (std::size_t at = 0; at < row.size(); ++at) {
      row[at] = row[at] / std::sqrt(variance + 1e-5) * in.at("gain").values[at] +
                in.at("bias").values[at];
    }
  });
}

Values softplus(const Tensors& in) {
  Values y = in.at("x").values;
  for (double& x : y) x = std::log1p(std::exp(x));
  return y;
}

struct Kernel {
  std::string name;
  Values (*exact)(const Tensors&);
  /// An element may be off by `absolute`, plus `relative` of its exact value.
  std::string absolute;
  std::string relative;
  /// Presets and sizes. These are ragged, take several rounds, or leave units without work.
  std::vector<std::pair<std::string, Constants>> others;

  [[nodiscard]] std::filesystem::path file() const { return kFirmware / (name + ".kasm"); }
};

void PrintTo(const Kernel& kernel, std::ostream* out) { *out << kernel.name; }

NpyArray parse_program(const std::string& file) {
  return parse_npy(std::as_bytes(std::span(file)));
}

Tensors inputs_of(const Assembled& program) {
  Tensors inputs;
  for (const auto& [op, tensor] : program.tensors) {
    if (const auto* write = std::get_if<WriteOp>(&program.capture.ops[op]))
      inputs[tensor.name] = parse_program(tensor.to_npy(write->bytes));
  }
  return inputs;
}

/// The `.npy` file of the one tensor that it reads, from a run with no hazard but of performance.
std::string clean_result(const Assembled& program, Timing timing) {
  TensorFiles outputs(program);
  const Report report = run_capture(
      program.capture,
      {.timing = timing, .output = [&](std::span<const std::byte> bytes) { outputs.take(bytes); }});
  EXPECT_EQ(report.outcome(), Outcome::kOk);
  EXPECT_TRUE(report.checked);
  for (const Finding& finding : report.hazards)
    EXPECT_EQ(finding.hazard_class, HazardClass::kPerformance) << finding.message;
  return outputs.files().size() == 1 ? outputs.files().begin()->second : "";
}

void expect_right(const Kernel& kernel, const AssemblyOptions& options) {
  const Assembled program = assemble_file(kernel.file(), options);
  const std::string timed = clean_result(program, Timing::kTimed);
  EXPECT_TRUE(timed == clean_result(program, Timing::kFast));
  const Values result = parse_program(timed).values;
  const Values exact = kernel.exact(inputs_of(program));
  ASSERT_EQ(result.size(), exact.size());
  const double absolute = std::stod(kernel.absolute);
  const double relative = std::stod(kernel.relative);
  for (std::size_t at = 0; at < exact.size(); ++at)
    ASSERT_NEAR(result[at], exact[at], absolute + relative * std::abs(exact[at])) << "at " << at;
}

class Library : public testing::TestWithParam<Kernel> {};

TEST_P(Library, IsCleanAndWithinThePagesTolerance) {
  const Kernel& kernel = GetParam();
  expect_right(kernel, {});
  EXPECT_THAT(
      read_text(kFirmware / "README.md"),
      HasSubstr(kernel.name + ".kasm) | " + kernel.absolute + " | " + kernel.relative + " |"));
}

TEST_P(Library, IsSoAtOtherSizesAndOnOtherMeshes) {
  for (const auto& [preset, constants] : GetParam().others) {
    SCOPED_TRACE(preset);
    const auto configure = [name = preset](const Machine&) { return load_machine(name); };
    expect_right(GetParam(), {.constants = constants, .configure = configure});
  }
}

TEST_P(Library, GivesTheSameBytesUnderRandomStalls) {
  const CommandResult result = Sandbox().ktsim({"shake", GetParam().file(), "--seeds", "8"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

const std::vector<Kernel> kKernels{
    {"matmul",
     matmul,
     "0.1",
     "0",
     {{"2x2_7c2v", {{"M", "50"}, {"K", "200"}, {"N", "70"}}},
      {"min", {{"M", "260"}, {"K", "32"}, {"N", "260"}}},
      {"ktpu_ship_3x2_pump", {{"M", "4"}, {"K", "576"}, {"N", "8"}}}}},
    {"matmul_swish",
     matmul_swish,
     "0.1",
     "0",
     {{"2x2_6c2v", {{"M", "70"}, {"K", "64"}, {"N", "30"}}}, {"4x4", {{"M", "128"}}}}},
    {"softmax", softmax, "1e-7", "0.001", {{"2x3", {{"ROWS", "175"}, {"COLUMNS", "48"}}}}},
    {"layer_norm", layer_norm, "1e-4", "0.001", {{"4x5", {{"ROWS", "10"}, {"COLUMNS", "112"}}}}},
    {"softplus", softplus, "1e-4", "0.001", {{"min", {{"N", "1000"}}}}}};

INSTANTIATE_TEST_SUITE_P(Firmware, Library, testing::ValuesIn(kKernels),
                         testing::PrintToStringParamName());

TEST(LibraryInputs, FarFromZeroTheyDoNotWrapAnExponent) {
  const Sandbox sandbox;
  std::vector<float> x(16);
  std::ranges::generate(x, [next = -210.0F]() mutable { return next += 23; });
  const std::string data(reinterpret_cast<const char*>(x.data()), x.size() * sizeof(float));
  sandbox.write("row.npy", npy_header(std::vector<std::int64_t>{1, 16}, 4) + data);
  sandbox.write("flat.npy", npy_header(std::vector<std::int64_t>{16}, 4) + data);
  expect_right(kKernels[2], {{{"ROWS", "1"}, {"COLUMNS", "16"}}, {{"x", sandbox.path("row.npy")}}});
  expect_right(kKernels[4], {{{"N", "16"}}, {{"x", sandbox.path("flat.npy")}}});
}

TEST(LibraryPage, IsRightThatASharedFillNeedsItsSpareEntry) {
  const CommandResult result =
      Sandbox().ktsim({"shake", kFirmware / "matmul.kasm", "-D", "SPARE=0", "--seeds", "8"});
  EXPECT_THAT(result.out, HasSubstr("the result changes"));
  EXPECT_THAT(result.out, HasSubstr("hazards: multicast-fill-race"));
}

TEST(LibraryPage, GivesTheMeasuredCycles) {
  std::size_t rows = 0;
  for (const std::string& line : lines_of(read_text(kFirmware / "README.md"))) {
    if (!line.starts_with("| `") || line.find(".kasm") == std::string::npos) continue;
    std::istringstream row(line.substr(3));
    std::string arguments;
    std::string bar;
    std::string cycles;
    std::string plus;
    std::string settle;
    std::getline(row, arguments, '`') >> bar >> cycles >> plus >> settle;
    EXPECT_THAT(
        Sandbox().shell("$ktsim run --no-check '" + kFirmware.string() + "'/" + arguments).out,
        testing::AllOf(HasSubstr(" " + cycles + " ("), HasSubstr("and " + settle + " for")))
        << line;
    ++rows;
  }
  EXPECT_GE(rows, kKernels.size());
}

}  // namespace
}  // namespace ktsim::test
