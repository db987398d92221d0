// GTKWave's compressed format, through its own writer.
#include "isa/base/error.h"
#include "testbench/waves/wave_format.h"

#ifdef KTSIM_HAS_FST
#include <fstapi.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <vector>

#include "testbench/io/output_file.h"
#endif

namespace ktsim {

#ifdef KTSIM_HAS_FST
namespace {

namespace fs = std::filesystem;

/// The writer seeks in a file that it opens by name, and makes a second beside it.
class ScratchDirectory {
 public:
  explicit ScratchDirectory(const fs::path& target) {
    std::error_code error;
    for (const fs::path& parent :
         {fs::absolute(target, error).parent_path(), fs::temp_directory_path(error)}) {
      std::string name = (parent / ".ktsim-fst-XXXXXX").string();
      if (mkdtemp(name.data()) == nullptr) continue;
      path_ = name;
      return;
    }
    throw InputError(fmt::format("{}: cannot make a scratch directory: {}", target.string(),
                                 std::strerror(errno)));
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] fs::path file() const { return path_ / "waves.fst"; }

 private:
  fs::path path_;
};

class Fst final : public WaveFormat {
 public:
  explicit Fst(const fs::path& path)
      : file_(path),
        scratch_(path),
        writer_(fstWriterCreate(scratch_.file().c_str(), 1), fstWriterClose) {
    if (!writer_) fail();
    fstWriterSetVersion(writer_.get(), "ktsim");
    // The same run gives the same file.
    fstWriterSetDate(writer_.get(), "-");
    fstWriterSetTimescaleFromString(writer_.get(), "1ps");
    fstWriterSetPackType(writer_.get(), FST_WR_PT_LZ4);
  }

  void enter_scope(const std::string& name) override {
    fstWriterSetScope(writer_.get(), FST_ST_VCD_MODULE, name.c_str(), nullptr);
  }
  void leave_scope() override { fstWriterSetUpscope(writer_.get()); }

  void declare(std::size_t signal, const SignalSpec& spec, const std::string& name) override {
    if (signal >= handles_.size()) handles_.resize(signal + 1);
    const std::string full = spec.bits > 1 ? fmt::format("{} {}", name, range_of(spec)) : name;
    handles_[signal] = fstWriterCreateVar(
        writer_.get(), spec.bits == SignalSpec::kText ? FST_VT_GEN_STRING : FST_VT_VCD_WIRE,
        FST_VD_IMPLICIT, static_cast<std::uint32_t>(spec.bits), full.c_str(), handles_[signal]);
  }

  void end_declarations() override {}

  void set_time(std::uint64_t time) override {
    // Left alone, the writer holds hundreds of megabytes before it writes a block.
    constexpr std::size_t kBlockBytes = 16 << 20;
    const bool ends_block = buffered_ >= kBlockBytes;
    if (ends_block) fstWriterFlushContext(writer_.get());
    errno = 0;
    fstWriterEmitTimeChange(writer_.get(), time_ = time);
    if (ends_block) buffered_ = 0;
    check_disk();
  }

  void change(std::size_t signal, const SignalSpec& spec,
              const SignalSchedule::Value& value) override {
    constexpr std::size_t kBytesAChange = 8;
    buffered_ += kBytesAChange + std::max(static_cast<std::size_t>(spec.bits), value.text.size());
    if (spec.is_number()) {
      fstWriterEmitValueChange64(writer_.get(), handles_[signal],
                                 static_cast<std::uint32_t>(spec.bits), value.number);
    } else if (spec.bits == SignalSpec::kText) {
      fstWriterEmitVariableLengthValueChange(writer_.get(), handles_[signal], value.text.data(),
                                             static_cast<std::uint32_t>(value.text.size()));
    } else {
      fstWriterEmitValueChange(writer_.get(), handles_[signal], value.text.c_str());
    }
  }

  void commit() override {
    errno = 0;
    writer_.reset();
    check_disk();
    const std::unique_ptr<void, void (*)(void*)> reader(fstReaderOpen(scratch_.file().c_str()),
                                                        fstReaderClose);
    if (!reader || fstReaderGetEndTime(reader.get()) != time_) fail();
    std::ifstream written(scratch_.file(), std::ios::binary);
    std::vector<char> piece(1 << 16);
    while (written.read(piece.data(), std::ssize(piece)).gcount() > 0) {
      file_.write(std::string_view(piece.data(), static_cast<std::size_t>(written.gcount())));
    }
    if (written.bad()) fail();
    file_.commit();
  }

 private:
  /// The writer reports no failed write, but leaves its trace in `errno`.
  void check_disk() const {
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO) fail();
  }

  [[noreturn]] void fail() const {
    throw InputError(fmt::format("{}: cannot write: {}", file_.path().string(),
                                 std::strerror(errno != 0 ? errno : EIO)));
  }

  OutputFile file_;
  ScratchDirectory scratch_;
  std::unique_ptr<void, void (*)(void*)> writer_;
  std::vector<fstHandle> handles_;
  std::uint64_t time_ = 0;
  std::size_t buffered_ = 0;
};

}  // namespace

std::unique_ptr<WaveFormat> open_fst(const std::filesystem::path& path) {
  return std::make_unique<Fst>(path);
}

#else

std::unique_ptr<WaveFormat> open_fst(const std::filesystem::path& path) {
  throw InputError(
      path.string() +
      ": this ktsim was built without the FST writer, which comes with Verilator; use .vcd");
}

#endif

}  // namespace ktsim
