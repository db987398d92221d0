// The bins of counts, lengths and offsets, and of the distances between dependent words.
#pragma once

#include "isa/vector/step.h"
#include "testbench/gen/cover_bins.h"

namespace ktsim {

class RangeSampler {
 public:
  RangeSampler(Coverage& coverage, CoverBins& bins) : coverage_(coverage), bins_(bins) {}

  void declare();
  void on(const InstructionBegan& event);
  void on(const KernelStepBegan& event);

 private:
  struct Register {
    std::uint32_t written = 0;  ///< In which step. Zero if in none of this RUN.
    std::uint32_t read = 0;
    std::string_view writer;
  };

  void range(const std::string& point, std::int64_t value);
  void distance(const std::string& point, std::uint32_t steps);
  void dependencies(const KernelStepBegan& event);

  Coverage& coverage_;
  CoverBins& bins_;
  std::map<NodeId, Indexed<Register, kVectorRegisters>> registers_;
};

}  // namespace ktsim
