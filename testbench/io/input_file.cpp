// Whole-file input over POSIX descriptors.
#include "testbench/io/input_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "isa/base/error.h"
#include "isa/base/lines.h"
#include "testbench/io/rapid_buffer.h"

namespace ktsim {
namespace {

constexpr std::size_t kFirstPipeRead = std::size_t{64} << 10;
/// For a named pipe to be opened at its other end. A writer may then take as long as it likes.
constexpr int kWriterMilliseconds = 3000;

std::string size_text(std::uint64_t bytes) {
  if (bytes >> 30 != 0 && bytes % (1 << 30) == 0) return fmt::format("{} GiB", bytes >> 30);
  if (bytes >> 20 != 0 && bytes % (1 << 20) == 0) return fmt::format("{} MiB", bytes >> 20);
  return fmt::format("{} bytes", bytes);
}

class InputFile {
 public:
  InputFile(std::filesystem::path path, std::uint64_t max_bytes)
      : path_(std::move(path)),
        max_bytes_(max_bytes),
        // Or else it would wait for ever at a named pipe that has no writer.
        descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) fail(errno);
  }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() { ::close(descriptor_); }

  [[nodiscard]] std::optional<FileView> map() const {
    const std::size_t size = known_size();
    if (size == 0) return std::nullopt;
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor_, 0);
    if (start == MAP_FAILED) return std::nullopt;
    return FileView{{static_cast<const std::byte*>(start), size},
                    std::shared_ptr<void>(start, [size](void* mapped) { ::munmap(mapped, size); }),
                    true};
  }

  [[nodiscard]] std::vector<std::byte> read() const {
    pollfd events{descriptor_, POLLIN, 0};
    const bool is_silent = ::poll(&events, 1, kWriterMilliseconds) == 0;
    // From here on a read waits for a writer that is there, and ends at once if there is none.
    if (::fcntl(descriptor_, F_SETFL, 0) != 0) fail(errno);
    try {
      std::vector<std::byte> bytes = read_to_end();
      if (!is_silent || !bytes.empty()) return bytes;
    } catch (const std::bad_alloc&) {
      fail(ENOMEM);
    }
    throw InputError(path_.string() + ": nothing writes to this pipe; start its writer first");
  }

 private:
  [[nodiscard]] std::vector<std::byte> read_to_end() const {
    // The spare byte lets the read that finds the end do so without growing the vector.
    std::vector<std::byte> bytes(std::max(known_size() + 1, kFirstPipeRead));
    std::size_t size = 0;
    while (true) {
      const ssize_t count = ::read(descriptor_, bytes.data() + size, bytes.size() - size);
      if (count == 0) break;
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail(errno);
      size += static_cast<std::size_t>(count);
      check_size(size);
      if (size == bytes.size()) bytes.resize(std::min<std::uint64_t>(2 * size, max_bytes_ + 1));
    }
    bytes.resize(size);
    return bytes;
  }

  /// 0 for a pipe or a device.
  [[nodiscard]] std::size_t known_size() const {
    struct stat status {};
    if (::fstat(descriptor_, &status) != 0) fail(errno);
    const auto size = S_ISREG(status.st_mode) ? static_cast<std::size_t>(status.st_size) : 0;
    check_size(size);
    return size;
  }

  void check_size(std::uint64_t size) const {
    if (size <= max_bytes_) return;
    throw InputError(
        fmt::format("{}: larger than the limit of {}", path_.string(), size_text(max_bytes_)));
  }

  [[noreturn]] void fail(int error) const {
    throw InputError(
        fmt::format("{}: cannot read: {}", path_.string(), std::generic_category().message(error)));
  }

  std::filesystem::path path_;
  std::uint64_t max_bytes_;
  int descriptor_;
};

}  // namespace

std::vector<std::byte> read_bytes(const std::filesystem::path& path) {
  return InputFile(path, kMaxFileBytes).read();
}

void FileView::release(std::span<const std::byte> part) const {
  constexpr std::size_t kLargeBytes = 8 << 20;
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(part.data()) -
                                reinterpret_cast<std::uintptr_t>(bytes.data());
  if (!mapped || bytes.size() < kLargeBytes || offset >= bytes.size()) return;
  const std::size_t into_page = offset % static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  ::madvise(const_cast<std::byte*>(part.data()) - into_page, into_page + part.size(),
            MADV_DONTNEED);
}

FileView view_file(const std::filesystem::path& path, std::uint64_t max_bytes) {
  const InputFile file(path, max_bytes);
  if (auto mapped = file.map()) return *std::move(mapped);
  const auto bytes = std::make_shared<const std::vector<std::byte>>(file.read());
  return {*bytes, bytes};
}

TextView view_text(const std::filesystem::path& path, std::uint64_t max_bytes) {
  FileView file = view_file(path, max_bytes);
  const std::string_view text(reinterpret_cast<const char*>(file.bytes.data()), file.bytes.size());
  rapidjson::MemoryStream bytes(text.data(), text.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> wide(bytes);
  if (!wide.HasBOM() || wide.GetType() == rapidjson::kUTF8)
    return {without_utf8_mark(text), std::move(file.owner)};
  const auto utf8 = std::make_shared<RapidBuffer>();
  while (wide.Peek() != 0 || bytes.Tell() < text.size()) {
    if (!rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(wide,
                                                                                           *utf8))
      throw InputError(fmt::format("{}: this UTF-16 or UTF-32 text is damaged near byte {}",
                                   path.string(), bytes.Tell()));
  }
  return {{utf8->GetString(), utf8->GetSize()}, utf8};
}

}  // namespace ktsim
