// The trace formats, by extension.
#include "testbench/engine/trace_formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "isa/base/error.h"
#include "testbench/io/text.h"
#include "testbench/trace/bank_map.h"
#include "testbench/trace/flit_log.h"
#include "testbench/trace/instruction_log.h"
#include "testbench/trace/timeline/html_page.h"
#include "testbench/trace/timeline/perfetto_trace.h"
#include "testbench/trace/waves/waveform.h"

namespace ktsim {
namespace {

struct Format {
  std::string_view extension;
  std::string_view content;
  bool needs_cycles;
  bool holds_card;
  std::unique_ptr<Trace> (*open)(const std::filesystem::path&, Context&, const TraceScope&);
  std::string_view companion{};  ///< What the name of a second file adds, if there is one.
};

template <class Writer>
std::unique_ptr<Trace> open(const std::filesystem::path& path, Context& context,
                            const TraceScope& scope) {
  return std::make_unique<Writer>(path, context, scope);
}

template <auto OpenFormat>
std::unique_ptr<Trace> open_waves(const std::filesystem::path& path, Context& context,
                                  const TraceScope& scope) {
  return std::make_unique<Waveform>(OpenFormat(path), path, context, scope);
}

constexpr std::array kFormats{
    Format{".vcd", "waveforms", true, true, open_waves<open_vcd>, Waveform::kSaveFileSuffix},
    Format{".fst", "waveforms", true, true, open_waves<open_fst>, Waveform::kSaveFileSuffix},
    Format{".json", "Perfetto events", true, true, open<PerfettoTrace>},
    Format{".html", "everything on one page", true, true, open<HtmlPage>},
    Format{".log", "flits", true, false, open<FlitLog>},
    Format{".svg", "L1 banks", true, false, open<BankMap>},
    Format{".txt", "instructions", false, false, open<InstructionLog>},
};

/// The table's end if there is none.
const Format* format_of(const std::filesystem::path& path) {
  const std::string extension = path.extension().string();
  return std::ranges::find_if(
      kFormats, [&](const Format& each) { return same_name(each.extension, extension); });
}

}  // namespace

bool holds_card(const std::filesystem::path& path) {
  const Format* format = format_of(path);
  return format != kFormats.end() && format->holds_card;
}

std::filesystem::path trace_of_mesh(int mesh, std::filesystem::path path) {
  if (mesh == 0) return path;
  return path.replace_extension("mesh" + std::to_string(mesh) + path.extension().string());
}

std::vector<std::filesystem::path> trace_files(const std::vector<std::filesystem::path>& traces,
                                               int meshes) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& trace : traces) {
    const Format* format = format_of(trace);
    for (int mesh = 0; mesh < (holds_card(trace) ? 1 : meshes); ++mesh) {
      files.push_back(trace_of_mesh(mesh, trace));
      if (format != kFormats.end() && !format->companion.empty())
        files.push_back(trace_of_mesh(mesh, trace) += format->companion);
    }
  }
  return files;
}

std::unique_ptr<Trace> open_trace(const std::filesystem::path& path, Context& context,
                                  const TraceScope& scope, Timing timing) {
  const Format* format = format_of(path);
  if (format == kFormats.end()) {
    std::string known;
    for (const Format& each : kFormats) {
      known += fmt::format("{}{} ({})", known.empty() ? "" : ", ", each.extension, each.content);
    }
    throw InputError(
        fmt::format("{}: a trace's extension picks its format, one of {}", path.string(), known));
  }
  if (format->needs_cycles && timing == Timing::kFast) {
    throw InputError(
        fmt::format("{}: a trace of {} needs cycles, which the fast mode does not have",
                    path.string(), format->content));
  }
  return format->open(path, context, scope);
}

}  // namespace ktsim
