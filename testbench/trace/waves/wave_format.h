// A file format for waveforms.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "sc_models/signals/schedule.h"

namespace ktsim {

/// Declarations come first, then times in rising order, each with its changes. Times are
/// picoseconds.
class WaveFormat {
 public:
  virtual ~WaveFormat() = default;

  virtual void enter_scope(const std::string& name) = 0;
  virtual void leave_scope() = 0;
  /// A signal that is declared again gets a second name.
  virtual void declare(std::size_t signal, const SignalSpec& spec, const std::string& name) = 0;
  virtual void end_declarations() = 0;

  virtual void set_time(std::uint64_t time) = 0;
  virtual void change(std::size_t signal, const SignalSpec& spec,
                      const SignalSchedule::Value& value) = 0;
  virtual void commit() = 0;
};

std::unique_ptr<WaveFormat> open_vcd(const std::filesystem::path& path);
std::unique_ptr<WaveFormat> open_fst(const std::filesystem::path& path);

/// As in `[31:0]`. Empty for one bit, and for text.
inline std::string range_of(const SignalSpec& spec) {
  return spec.bits <= 1 ? "" : fmt::format("[{}:{}]", spec.low_bit + spec.bits - 1, spec.low_bit);
}

}  // namespace ktsim
