// Binds captures, their replay, and reports.
#include "testbench/python/runs.h"

#include <pybind11/stl.h>

#include "testbench/assembly/tensor_files.h"
#include "testbench/engine/job.h"
#include "testbench/input/artifact_reader.h"
#include "testbench/io/text.h"
#include "testbench/report/breakdown.h"
#include "testbench/report/diff.h"
#include "testbench/sweep/what_if.h"

namespace ktsim::python {
namespace {

/// With `machine`, assembly is made for that in place of the one that it names.
Assembled load_with(const std::string& path, const std::vector<std::string>& constants,
                    const std::optional<Machine>& machine) {
  CaptureArguments job;
  job.capture = path;
  job.constants = constants;
  job.fixed_machine = machine;
  return load_program(job);
}

py::tuple replay_program(const Assembled& program, RunOptions options, bool what_ifs) {
  std::string output;
  options.output = append_to(output);
  Report report;
  without_gil([&] {
    report = run_capture(program.capture, options);
    if (what_ifs) add_machine_advice(report, program.capture, options, std::nullopt);
  });
  TensorFiles tensors(program);
  if (!program.tensors.empty() && !report.stopped) tensors.take(std::as_bytes(std::span(output)));
  py::dict files;
  for (const auto& [name, bytes] : tensors.files()) files[py::str(name)] = py::bytes(bytes);
  const News all{.faults = problems_text(report),
                 .failures = findings_text(report, HazardClass::kError),
                 .warnings = {},
                 .saturation = saturation_text(report)};
  return py::make_tuple(py::bytes(output), files, std::move(report), describe(all));
}

void bind_captures(py::module_& module) {
  py::class_<Assembled>(module, "Capture")
      .def_static("load", load_with)
      .def_static("of_artifact",
                  [](const std::string& json, int mesh) {
                    Artifact artifact = read_artifact(parse_json(json));
                    artifact.mesh = mesh;
                    Assembled program;
                    program.capture.ops.emplace_back(std::move(artifact));
                    return program;
                  })
      .def_static("is_assembly", [](const std::string& path) { return is_assembly_file(path); })
      .def_property_readonly("manner",
                             [](const Assembled& program) {
                               return std::pair(program.capture.timing == Timing::kFast,
                                                program.capture.numerics == Numerics::kReference);
                             })
      .def_property_readonly("clamped",
                             [](const Assembled& program) {
                               const auto& inputs = program.capture.clamped_inputs;
                               std::vector<std::string> texts(inputs.size());
                               std::ranges::transform(inputs, texts.begin(), clamped_text);
                               return texts;
                             })
      .def_property_readonly("machine",
                             [](Assembled& program) -> Machine& { return program.capture.machine; })
      .def("run", replay_program);
}

void bind_reports(py::module_& module) {
  py::class_<Report>(module, "Report")
      .def_property_readonly("stopped",
                             [](const Report& report) { return report.stopped && !report.paused; })
      .def("json", to_json_text)
      .def("to_allow", ids_to_allow)
      .def("problems",
           [](const Report& report) {
             return shown(findings_text(report, HazardClass::kWarning) + problems_text(report));
           })
      .def("summary", [](const Report& report) { return shown(summary_text(report)); })
      .def("shadow", [](const Report& report) { return shown(shadow_text(report)); })
      .def("cause", [](const Report& report) { return shown(cause_text(report)); })
      .def("profile",
           [](const Report& report, std::size_t rows) { return shown(profile_text(report, rows)); })
      .def("roofline", roofline_svg);
  py::class_<SavedRun>(module, "SavedRun")
      .def(py::init<std::string, std::string_view>())
      .def_static("load",
                  [](const std::string& path) {
                    return SavedRun(path, view_text(path, kMaxFileBytes).text);
                  })
      .def("diff", [](const SavedRun& before, const SavedRun& after, std::size_t rows) {
        return shown(diff_text(before, after, rows));
      });
}

}  // namespace

py::str shown(const std::string& text) { return valid_utf8(printable(text)); }

py::object describe(const News& news) {
  if (news.faults.empty() && news.failures.empty() && news.saturation.empty()) return py::none();
  return py::make_tuple(shown(news.faults), shown(news.failures), shown(news.saturation));
}

OutputSink append_to(std::string& output) {
  return [&output](std::span<const std::byte> bytes) {
    if (interrupted()) throw Stopped();
    output.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
}

void bind_runs(py::module_& module) {
  bind_reports(module);
  bind_captures(module);
}

}  // namespace ktsim::python
