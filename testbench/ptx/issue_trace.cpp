// The instruction log and the timeline. Both count statements, and know nothing of a GPU's cycles.
#include "testbench/ptx/issue_trace.h"

#include <fmt/format.h>

#include <set>

#include "isa/ptx/block.h"
#include "testbench/io/json.h"
#include "testbench/io/text.h"

namespace ktsim::ptx {
namespace {

namespace fs = std::filesystem;

class InstructionLog final : public IssueTrace {
 public:
  explicit InstructionLog(const fs::path& path) : file_(path) {
    file_.write("# issue, block, warp, active lanes, line, statement, then what it wrote, in hex");
  }

  /// A line is begun beforehand, so that the log ends with a statement that faults.
  Hook hook() override {
    return {.before = [this](Warp& warp, const Statement& statement) { begin(warp, statement); },
            .after = [this](Warp& warp, const Statement& statement) { end(warp, statement); }};
  }

  void commit() override {
    file_.write("\n");
    file_.commit();
  }

 private:
  void begin(const Warp& warp, const Statement& statement) {
    file_.write(fmt::format("\n{} {} {} {:08x} {} {}", issued_++, to_string(warp.block().id()),
                            warp.index(), warp.active(), statement.line, statement.text));
  }

  void end(const Warp& warp, const Statement& statement) {
    // A call or a barrier has its results only later.
    if (statement.ends_block && (statement.opcode == "call" || statement.opcode.starts_with("bar")))
      return;
    const auto [entry, is_new] = names_.try_emplace(&warp.function());
    if (is_new) {
      for (const auto& [name, one] : warp.function().registers)
        entry->second[one.row] = std::string_view(name).substr(0, name.find('@'));
    }
    for (const Row row : statement.targets) {
      if (const auto name = entry->second.find(row); name != entry->second.end())
        file_.write(fmt::format("  {}={}", name->second, values_text(warp, name->second)));
    }
  }

  /// One value if the active lanes agree, or else one for each of them.
  static std::string values_text(const Warp& warp, std::string_view name) {
    const Lanes values = warp.read(name);
    const std::uint64_t first = values[std::countr_zero(warp.active())];
    bool agree = true;
    std::string text;
    for_each_lane(warp.active(), [&](int lane) {
      agree = agree && values[lane] == first;
      text += fmt::format("{}{:x}", text.empty() ? "" : ",", values[lane]);
    });
    return agree ? fmt::format("{:x}", first) : text;
  }

  OutputFile file_;
  std::int64_t issued_ = 0;
  std::map<const Function*, std::map<Row, std::string_view>> names_;
};

/// Chrome trace events. A block is a process to the viewer, a warp a thread, and a statement takes
/// one unit of its time.
class Timeline final : public IssueTrace {
 public:
  explicit Timeline(const fs::path& path) : file_(path) {
    file_.write(R"({"otherData":{"time":"1 us is one statement in issue order, not a GPU's time"},)"
                R"("traceEvents":[)");
  }

  Hook hook() override {
    return {.before = [this](Warp& warp, const Statement& statement) { add(warp, statement); }};
  }

  void commit() override {
    file_.write("\n]}\n");
    file_.commit();
  }

 private:
  void add(const Warp& warp, const Statement& statement) {
    // The viewer keeps 0 for the idle process, and wants threads of all processes to differ.
    const std::uint64_t process = warp.block().number() + 1;
    const std::string track = fmt::format(R"("pid":{},"tid":{})", process,
                                          process * (kMaxBlockThreads / kWarpSize) + warp.index());
    if (process != process_) {
      process_ = process;
      named_warps_.clear();
      name("process", track, "block " + to_string(warp.block().id()));
    }
    if (named_warps_.insert(warp.index()).second)
      name("thread", track, fmt::format("warp {}", warp.index()));
    write(fmt::format(R"("ph":"X",{},"ts":{},"dur":1,"name":{},)"
                      R"("args":{{"line":{},"lanes":"{:08x}","statement":{}}})",
                      track, issued_++, json_string(statement.opcode), statement.line,
                      warp.active(), json_string(statement.text)));
  }

  void name(std::string_view kind, std::string_view track, std::string_view text) {
    write(fmt::format(R"("ph":"M",{},"name":"{}_name","args":{{"name":"{}"}})", track, kind, text));
  }

  void write(std::string_view members) {
    file_.write(fmt::format("{}\n{{{}}}", has_events_ ? "," : "", members));
    has_events_ = true;
  }

  OutputFile file_;
  std::int64_t issued_ = 0;
  std::uint64_t process_ = 0;
  std::set<int> named_warps_;
  bool has_events_ = false;
};

}  // namespace

std::unique_ptr<IssueTrace> IssueTrace::open(const fs::path& path) {
  const std::string extension = path.extension().string();
  if (same_name(extension, ".txt")) return std::make_unique<InstructionLog>(path);
  if (same_name(extension, ".json")) return std::make_unique<Timeline>(path);
  throw InputError(path.string() + ": a trace of PTX is a .txt or a .json file");
}

}  // namespace ktsim::ptx
