// Hooks each stage's statements, and copies their registers into its dump.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "isa/ptx/block.h"
#include "isa/ptx/lexer.h"
#include "testbench/io/input_file.h"
#include "testbench/io/text.h"
#include "testbench/ptx/stages.h"

namespace ktsim::ptx {
namespace {

/// The names in one operand, or nothing if the statement does not start with `opcode`.
std::vector<std::string> names_in(const Statement& statement, std::string_view opcode,
                                  std::size_t operand) {
  Lexer lexer("", statement.text);
  if (lexer.take("@")) {
    lexer.take("!");
    lexer.next();
  }
  std::vector<std::string> names;
  if (!lexer.next().starts_with(opcode)) return names;
  std::size_t index = 0;
  for (int depth = 0; !lexer.peek().empty(); lexer.next()) {
    const std::string_view token = lexer.peek();
    depth += token == "{" || token == "[" ? 1 : token == "}" || token == "]" ? -1 : 0;
    if (token == "," && depth == 0) ++index;
    if (index == operand && lexer.at_name()) names.emplace_back(token);
  }
  return names;
}

class Recorder {
 public:
  Recorder(const Kernel& kernel, const Launch& launch, Options& options)
      : kernel_(kernel),
        launch_(launch),
        options_(options),
        blocks_(options.blocks.empty() ? launch.grid.volume() : options.blocks.size()) {}

  /// The dump must stay where it is until the run is over.
  void watch(const Stage& stage, StageDump& dump) {
    const std::uint64_t threads = std::min(stage.threads, launch_.block.volume());
    for (const Stage::Pick& pick : stage.registers) {
      const std::size_t before = dump.registers.size();
      for (const Function& function : kernel_.functions) watch(pick, function, threads, dump);
      if (dump.registers.size() == before)
        throw InputError(
            fmt::format("no statement on lines {} to {} fits it", pick.first_line, pick.last_line));
    }
    dump.block_bytes = threads * dump.thread_bytes;
    if (dump.block_bytes == 0 || blocks_ > kMaxFileBytes / dump.block_bytes)
      throw InputError("its dump would be empty, or over 4 GiB: run fewer blocks");
    if (dump.thread_bytes % stage.type.bytes() != 0)
      throw InputError("its registers are not whole elements");
    dump.bytes.resize(blocks_ * dump.block_bytes);
  }

  [[nodiscard]] std::span<const std::byte> bytes_of(const Stage& stage) const {
    const auto [index, offset, size] = *stage.region;
    const auto allocation = std::ranges::find(launch_.allocations, index, &Allocation::index);
    if (allocation == launch_.allocations.end())
      throw InputError(fmt::format("there is no allocation {}", index));
    const std::span<const std::byte> all = allocation->bytes;
    if (offset >= all.size() || size.value_or(0) > all.size() - offset)
      throw InputError(
          fmt::format("it runs past the {} bytes of allocation {}", all.size(), index));
    const auto bytes = all.subspan(offset, size.value_or(all.size() - offset));
    if (bytes.size() % stage.type.bytes() != 0)
      throw InputError("its bytes are not whole elements");
    if (!options_.blocks.empty() && !divides(stage, bytes.size()))
      throw InputError("its bytes do not divide among the blocks, so the whole grid must run");
    return bytes;
  }

  void copy_region(const Stage& stage, StageDump& dump) const {
    const std::span<const std::byte> bytes = bytes_of(stage);
    const Dim3 grid = launch_.grid;
    dump.block_bytes = bytes.size() / (divides(stage, bytes.size()) ? grid.volume() : 1);
    if (dump.blocks.empty()) dump.bytes.assign(bytes.begin(), bytes.end());
    for (const auto [x, y, z] : dump.blocks) {
      const std::uint64_t number = (std::uint64_t{z} * grid.y + y) * grid.x + x;
      const auto part = bytes.subspan(number * dump.block_bytes, dump.block_bytes);
      dump.bytes.insert(dump.bytes.end(), part.begin(), part.end());
    }
  }

 private:
  [[nodiscard]] bool divides(const Stage& stage, std::size_t bytes) const {
    return bytes % (launch_.grid.volume() * stage.type.bytes()) == 0;
  }

  void watch(const Stage::Pick& pick, const Function& function, std::uint64_t threads,
             StageDump& dump) {
    const Statement* last = nullptr;
    // The last statement is the return that the text need not have.
    for (const Statement& statement :
         std::span(function.statements).first(function.statements.size() - 1)) {
      if (statement.line < pick.first_line || statement.line > pick.last_line) continue;
      last = &statement;
      if (pick.opcode.empty()) continue;
      for (const std::string& name : names_in(statement, pick.opcode, pick.operand))
        add(function, statement, name, pick.operand != 0, threads, dump);
    }
    if (last == nullptr) return;
    for (const std::string& name : pick.names) add(function, *last, name, false, threads, dump);
  }

  void add(const Function& function, const Statement& at, const std::string& name, bool is_before,
           std::uint64_t threads, StageDump& dump) {
    const Function::Register* found = function.register_at(name, at.line);
    if (found == nullptr)
      throw InputError(fmt::format("{} uses no register {}", function.name, excerpt(name)));
    const auto [row, type] = *found;
    const auto copy = [&dump, &at, threads, row = row, size = type.bytes(), mask = type.mask(),
                       offset = dump.thread_bytes](Warp& warp, const Statement& statement) {
      for_each_lane(&statement == &at ? warp.active() : 0, [&](int lane) {
        const std::uint64_t thread = warp.index() * kWarpSize + lane;
        const std::uint64_t value = warp[row][lane] & mask;
        if (thread < threads)
          std::memcpy(&dump.bytes[warp.block().number() * dump.block_bytes +
                                  thread * dump.thread_bytes + offset],
                      &value, size);
      });
    };
    Hook& hook = options_.hooks.emplace_back(Hook{at.line, at.line});
    (is_before ? hook.before : hook.after) = copy;
    dump.registers.push_back({name, at.line, type.bytes()});
    dump.thread_bytes += type.bytes();
  }

  const Kernel& kernel_;
  const Launch& launch_;
  Options& options_;
  std::uint64_t blocks_;
};

}  // namespace

StageRun run_stages(const Kernel& kernel, Launch& launch, const std::vector<Stage>& stages,
                    Options options) {
  StageRun run;
  run.dumps.reserve(stages.size());
  Recorder recorder(kernel, launch, options);
  for (const Stage& stage : stages) {
    StageDump& dump = run.dumps.emplace_back(StageDump{stage.name, stage.type});
    dump.grid = launch.grid;
    dump.blocks = options.blocks;
    within("the stage " + stage.name, [&] {
      stage.region ? static_cast<void>(recorder.bytes_of(stage)) : recorder.watch(stage, dump);
    });
  }
  run.result = ptx::run(kernel, launch, options);
  for (std::size_t index = 0; index < stages.size(); ++index) {
    if (stages[index].region) recorder.copy_region(stages[index], run.dumps[index]);
  }
  return run;
}

}  // namespace ktsim::ptx
