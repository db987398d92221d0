// The `.svg` trace: a picture of each L1 bank, entries against time.
#pragma once

#include "testbench/io/output_file.h"
#include "testbench/trace/bank_history.h"
#include "testbench/trace/trace.h"

namespace ktsim {

class BankMap final : public Trace {
 public:
  BankMap(const std::filesystem::path& path, Context& context) : file_(path), history_(context) {}

  void finish() override;

 private:
  OutputFile file_;
  BankHistory history_;
};

}  // namespace ktsim
