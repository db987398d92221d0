// The `.svg` trace: a picture of each L1 bank, entries against time.
#pragma once

#include "testbench/io/output_file.h"
#include "testbench/trace/bank_history.h"
#include "testbench/trace/trace.h"

namespace ktsim {

/// An `svg` element of at most about a megabyte. The history is coarsened until it fits.
std::string bank_map_svg(BankHistory& history);

class BankMap final : public Trace {
 public:
  BankMap(const std::filesystem::path& path, Context& context, const TraceScope& scope)
      : file_(path), history_(context, scope) {}

  void finish(const Report& report) override;

 private:
  OutputFile file_;
  BankHistory history_;
};

}  // namespace ktsim
