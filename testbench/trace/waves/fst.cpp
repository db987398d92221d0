// GTKWave's compressed format. No library is used, since the writer in Verilator 5.052 lacks text.
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <numbers>
#include <utility>
#include <vector>

#include "isa/base/error.h"
#include "testbench/io/output_file.h"
#include "testbench/trace/waves/wave_format.h"

namespace ktsim {
namespace {

enum class FstBlock : char { kHeader = 0, kGeometry = 3, kHierarchy = 4, kChanges = 8 };

/// Seven bits a byte, the lowest first. A signed one ends only where its sign is clear.
void put_varint(std::string& to, std::uint64_t value, bool is_signed = false) {
  for (; value >= (is_signed ? 0x40 : 0x80); value >>= 7) to += static_cast<char>(value | 0x80);
  to += static_cast<char>(value);
}

std::string big_endian(std::initializer_list<std::uint64_t> values) {
  std::string bytes;
  for (const std::uint64_t value : values) {
    for (int low = 56; low >= 0; low -= 8) bytes += static_cast<char>(value >> low);
  }
  return bytes;
}

std::string block(FstBlock type, const std::string& body) {
  return static_cast<char>(type) + big_endian({body.size() + 8}) + body;
}

std::string deflated(std::string& plain, bool as_gzip) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + (as_gzip ? 16 : 0), 8,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string packed(deflateBound(&stream, plain.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

/// A reader takes what has not become shorter for plain.
std::string shortest(std::string plain) {
  std::string packed = plain.size() > 32 ? deflated(plain, false) : plain;
  return packed.size() < plain.size() ? packed : plain;
}

class Fst final : public WaveFormat {
 public:
  explicit Fst(const std::filesystem::path& path) : file_(path) {
    if (!blocks_) fail();
  }

  void enter_scope(const std::string& name) override {
    hierarchy_ += fmt::format("\xFE{1}{0}{1}{1}", name, '\0');
    ++scopes_;
  }
  void leave_scope() override { hierarchy_ += '\xFF'; }

  void declare(std::size_t signal, const SignalSpec& spec, const std::string& name) override {
    constexpr char kWire = 16;
    constexpr char kString = 21;
    if (signal >= handles_.size()) handles_.resize(signal + 1);
    const bool is_text = spec.bits == SignalSpec::kText;
    hierarchy_ += {is_text ? kString : kWire, '\0'};
    hierarchy_ += (spec.bits > 1 ? name + " " + range_of(spec) : name) + '\0';
    put_varint(hierarchy_, static_cast<std::uint64_t>(spec.bits));
    put_varint(hierarchy_, handles_[signal]);
    ++names_;
    if (handles_[signal] != 0) return;
    waves_.push_back({spec.bits});
    handles_[signal] = waves_.size();
    put_varint(geometry_, is_text ? UINT32_MAX : static_cast<std::uint32_t>(spec.bits));
    frame_.append(static_cast<std::size_t>(spec.bits), 'x');
  }

  void end_declarations() override {}

  void set_time(std::uint64_t time) override {
    constexpr std::size_t kBlockBytes = 16 << 20;
    if (buffered_ >= kBlockBytes) write_block();
    if (times_ == 0) block_start_ = time;
    if (times_ == 0 && block_count_ == 0) start_ = time;
    put_varint(time_table_, time - (times_++ == 0 ? 0 : time_));
    time_ = time;
    buffered_ += sizeof time;
  }

  void change(std::size_t signal, const SignalSpec& spec,
              const SignalSchedule::Value& value) override {
    Wave& wave = waves_[handles_[signal] - 1];
    const std::size_t before = wave.changes.size();
    const std::uint64_t steps = times_ - 1 - std::exchange(wave.last_time, times_ - 1);
    put_varint(wave.changes, spec.bits == 1 ? steps << 2 | (value.number & 1) << 1 : steps << 1);
    if (spec.bits == SignalSpec::kText) {
      put_varint(wave.changes, value.text.size());
      wave.changes += value.text;
    } else {
      // The top bit comes first, so a last byte that is not full has its low bits spare.
      wave.packed.assign(static_cast<std::size_t>(spec.bits + 7) / 8, '\0');
      for (int bit = 0; bit < spec.bits; ++bit) {
        const bool set = spec.is_number() ? (value.number >> (spec.bits - 1 - bit) & 1) != 0
                                          : value.text[bit] == '1';
        wave.packed[bit / 8] = static_cast<char>(wave.packed[bit / 8] | int{set} << (7 - bit % 8));
      }
      if (spec.bits != 1) wave.changes += wave.packed;
    }
    buffered_ += wave.changes.size() - before;
  }

  void commit() override {
    constexpr char kPicoseconds = -12;
    write_block();
    // The order of this number's bytes tells a reader that of doubles.
    const auto probe = std::bit_cast<std::array<char, 8>>(std::numbers::e);
    std::string header = big_endian({start_, time_}) + std::string(probe.begin(), probe.end()) +
                         big_endian({0, scopes_, names_, waves_.size(), block_count_}) +
                         kPicoseconds;
    // The writer's name, a date that keeps runs alike, the kind of file, and time zero.
    header += std::string("ktsim").append(123, '\0') + std::string("-").append(118 + 1 + 8, '\0');
    file_.write(block(FstBlock::kHeader, header));
    if (std::fflush(blocks_.get()) != 0 || std::fseek(blocks_.get(), 0, SEEK_SET) != 0) fail();
    std::vector<char> piece(1 << 16);
    while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), blocks_.get()))
      file_.write(std::string_view(piece.data(), size));
    if (std::ferror(blocks_.get()) != 0) fail();
    file_.write(block(FstBlock::kGeometry,
                      big_endian({geometry_.size(), waves_.size()}) + shortest(geometry_)));
    file_.write(
        block(FstBlock::kHierarchy, big_endian({hierarchy_.size()}) + deflated(hierarchy_, true)));
    file_.commit();
  }

 private:
  struct Wave {
    int bits = 0;
    std::string packed{};   ///< Its last value.
    std::string changes{};  ///< In this block.
    std::uint64_t last_time = 0;
  };

  /// The values at its start, each signal's changes, where those lie, and the times.
  void write_block() {
    std::string body = big_endian({block_start_, time_, buffered_});
    const std::string frame = shortest(frame_);
    for (const std::size_t count : {frame_.size(), frame.size(), waves_.size()})
      put_varint(body, count);
    body += frame;
    put_varint(body, waves_.size());
    std::size_t last_start = body.size();
    body += 'Z';
    std::string places;
    std::uint64_t silent = 0;
    for (std::size_t first_bit = 0; Wave & wave : waves_) {
      for (int bit = 0; bit < wave.bits && !wave.changes.empty(); ++bit)
        frame_[first_bit + bit] = (wave.packed[bit / 8] >> (7 - bit % 8) & 1) != 0 ? '1' : '0';
      first_bit += static_cast<std::size_t>(wave.bits);
      wave.last_time = 0;
      if (wave.changes.empty()) {
        ++silent;
        continue;
      }
      if (silent != 0) put_varint(places, std::exchange(silent, 0) << 1);
      put_varint(places, (body.size() - std::exchange(last_start, body.size())) << 1 | 1, true);
      const std::size_t size = wave.changes.size();
      const std::string changes = shortest(std::exchange(wave.changes, {}));
      put_varint(body, changes.size() < size ? size : 0);
      body += changes;
    }
    if (silent != 0) put_varint(places, silent << 1);
    const std::string times = shortest(time_table_);
    body += places + big_endian({places.size()}) + times +
            big_endian({time_table_.size(), times.size(), times_});
    body = block(FstBlock::kChanges, body);
    if (std::fwrite(body.data(), 1, body.size(), blocks_.get()) != body.size()) fail();
    time_table_.clear();
    times_ = buffered_ = 0;
    ++block_count_;
  }

  [[noreturn]] void fail() const {
    throw InputError(fmt::format("{}: cannot write its temporary file: {}", file_.path().string(),
                                 std::strerror(errno)));
  }

  OutputFile file_;
  /// They wait here for the header, which counts them.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> blocks_{std::tmpfile(), std::fclose};
  std::vector<std::size_t> handles_;  ///< By signal: its place in `waves_`, from 1.
  std::vector<Wave> waves_;
  std::string hierarchy_;
  std::string geometry_;
  std::string frame_;
  std::string time_table_;
  std::uint64_t scopes_ = 0;
  std::uint64_t names_ = 0;
  std::uint64_t block_count_ = 0;
  std::uint64_t start_ = 0;
  std::uint64_t block_start_ = 0;
  std::uint64_t time_ = 0;
  std::uint64_t times_ = 0;
  std::size_t buffered_ = 0;
};

}  // namespace

std::unique_ptr<WaveFormat> open_fst(const std::filesystem::path& path) {
  return std::make_unique<Fst>(path);
}

}  // namespace ktsim
