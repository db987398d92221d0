// Value change dumps, with GTKWave's extension for text.
#include <bit>
#include <cctype>

#include "sc_models/signals/declarer.h"
#include "testbench/io/output_file.h"
#include "testbench/trace/waves/wave_format.h"

namespace ktsim {
namespace {

/// A signal's short name, in the printable characters from `!` to `~`.
void append_code(std::string& line, std::size_t signal) {
  constexpr std::size_t kDigits = '~' - '!' + 1;
  do {
    line += static_cast<char>('!' + signal % kDigits);
    signal /= kDigits;
  } while (signal != 0);
}

class Vcd final : public WaveFormat {
 public:
  explicit Vcd(const std::filesystem::path& path) : file_(path) {
    file_.write("$version ktsim $end\n$timescale 1ps $end\n");
  }

  void enter_scope(const std::string& name) override {
    file_.write(fmt::format("$scope module {} $end\n", name));
  }
  void leave_scope() override { file_.write("$upscope $end\n"); }

  void declare(std::size_t signal, const SignalSpec& spec, const std::string& name) override {
    std::string code;
    append_code(code, signal);
    const bool text = spec.bits == SignalSpec::kText;
    file_.write(fmt::format("$var {} {} {} {}{}{} $end\n", text ? "string" : "wire",
                            text ? 1 : spec.bits, code, name, spec.bits > 1 ? " " : "",
                            range_of(spec)));
  }

  void end_declarations() override { file_.write("$enddefinitions $end\n"); }

  void set_time(std::uint64_t time) override {
    line_ = '#';
    file_.write(line_.append(std::to_string(time)) += '\n');
  }

  void change(std::size_t signal, const SignalSpec& spec,
              const SignalSchedule::Value& value) override {
    if (spec.bits == 1) {
      line_ = value.number != 0 ? '1' : '0';
    } else if (spec.bits == SignalSpec::kText) {
      line_ = 's';
      // White space would end the value.
      for (const char c : value.text) {
        if (std::isgraph(static_cast<unsigned char>(c)) != 0 && c != '\\') {
          line_ += c;
        } else {
          line_ += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
        }
      }
      line_ += ' ';
    } else {
      line_ = 'b';
      if (spec.is_number())
        append_binary(line_, value.number,
                      std::max(static_cast<int>(std::bit_width(value.number)), 1));
      line_.append(value.text) += ' ';
    }
    append_code(line_, signal);
    file_.write(line_ += '\n');
  }

  void commit() override { file_.commit(); }

 private:
  OutputFile file_;
  std::string line_;
};

}  // namespace

std::unique_ptr<WaveFormat> open_vcd(const std::filesystem::path& path) {
  return std::make_unique<Vcd>(path);
}

}  // namespace ktsim
