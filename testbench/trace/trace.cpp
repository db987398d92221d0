// The trace formats, by extension.
#include "testbench/trace/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "isa/base/error.h"
#include "testbench/timeline/html_page.h"
#include "testbench/timeline/perfetto_trace.h"
#include "testbench/trace/bank_map.h"
#include "testbench/trace/flit_log.h"
#include "testbench/trace/instruction_log.h"
#include "testbench/waves/waveform.h"

namespace ktsim {
namespace {

struct Format {
  std::string_view extension;
  std::string_view content;
  bool needs_cycles;
  std::unique_ptr<Trace> (*open)(const std::filesystem::path&, Context&, const TraceScope&);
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
    Format{".vcd", "waveforms", true, open_waves<open_vcd>},
    Format{".fst", "waveforms", true, open_waves<open_fst>},
    Format{".json", "Perfetto events", true, open<PerfettoTrace>},
    Format{".html", "everything on one page", true, open<HtmlPage>},
    Format{".log", "flits", true, open<FlitLog>},
    Format{".svg", "L1 banks", true, open<BankMap>},
    Format{".txt", "instructions", false, open<InstructionLog>},
};

}  // namespace

std::unique_ptr<Trace> open_trace(const std::filesystem::path& path, Context& context,
                                  const TraceScope& scope, Timing timing) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  const auto* format = std::ranges::find(kFormats, extension, &Format::extension);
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
