// Files that list each statement that a warp runs, in the order in which ktsim issues them.
#pragma once

#include <memory>

#include "isa/ptx/launch.h"
#include "testbench/io/output_file.h"

namespace ktsim::ptx {

class IssueTrace {
 public:
  /// An instruction log for `.txt`, a Perfetto timeline for `.json`, or else `InputError`.
  static std::unique_ptr<IssueTrace> open(const std::filesystem::path& path);
  IssueTrace(const IssueTrace&) = delete;
  IssueTrace& operator=(const IssueTrace&) = delete;
  virtual ~IssueTrace() = default;

  /// It refers to this object.
  virtual Hook hook() = 0;
  /// Without this no file appears.
  virtual void commit() = 0;

 protected:
  IssueTrace() = default;
};

}  // namespace ktsim::ptx
