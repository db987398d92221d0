// The `.txt` trace: each instruction and each word of a kernel, with its start and its end.
#pragma once

#include <map>
#include <optional>

#include "testbench/trace/ordered_lines.h"

namespace ktsim {

/// A line goes out when its instruction ends, so the words of a kernel come before their RUN.
class InstructionLog final : public OrderedLines {
 public:
  InstructionLog(const std::filesystem::path& path, Context& context, const TraceScope& scope);

  void on(const InstructionBegan& event);
  void on(const KernelStepBegan& event);
  void on(const InstructionEnded& event);
  void on(const ValueWritten& event);
  void on(const FirmwareStepped& event);
  void finish(const Report& report) override;

 private:
  struct Running {
    Cycle began;
    std::string text;
  };
  struct UnitState {
    std::optional<Running> instruction;
    std::optional<Running> word;
  };

  [[nodiscard]] std::string prefix(const Line& line) const override;
  void end(std::optional<Running>& running, NodeId node, Cycle last_cycle);

  const SourceLines& sources_;
  std::map<NodeId, UnitState> units_;
};

}  // namespace ktsim
