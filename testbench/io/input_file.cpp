// Whole-file input over POSIX descriptors.
#include "testbench/io/input_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <new>
#include <optional>
#include <string>
#include <system_error>
#include <tuple>
#include <utility>

#include "isa/base/error.h"
#include "isa/base/huge_pages.h"
#include "isa/base/lines.h"
#include "testbench/io/rapid_buffer.h"

namespace ktsim {
namespace {

constexpr std::size_t kLargeBytes = 32 << 20;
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
    if (descriptor_ < 0 || ::fstat(descriptor_, &opened_) != 0) fail(errno);
  }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() { ::close(descriptor_); }

  /// Maps a copy that has no name, since the file itself may change under a mapping. Nothing if the
  /// file is small, or there is no room for the copy.
  [[nodiscard]] std::optional<FileView> map_copy() const {
    const std::size_t size = known_size();
    if (size < kLargeBytes) return std::nullopt;
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> copy(std::tmpfile(), std::fclose);
    if (!copy) return std::nullopt;
    for (off_t done = 0; std::cmp_less(done, size);) {
      if (::sendfile(::fileno(copy.get()), descriptor_, &done, size) <= 0) return std::nullopt;
    }
    check_unchanged();
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, ::fileno(copy.get()), 0);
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
    const std::size_t room = known_size() != 0 ? known_size() + 1 : kFirstPipeRead;
    std::vector<std::byte> bytes;
    bytes.reserve(room);
    prefer_huge_pages({bytes.data(), room});
    bytes.resize(room);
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
    check_unchanged();
    bytes.resize(size);
    return bytes;
  }

  /// 0 for a pipe or a device.
  [[nodiscard]] std::size_t known_size() const {
    const auto size = S_ISREG(opened_.st_mode) ? static_cast<std::size_t>(opened_.st_size) : 0;
    check_size(size);
    return size;
  }

  void check_unchanged() const {
    struct stat now {};
    if (::fstat(descriptor_, &now) != 0) fail(errno);
    const auto stamp = [](const struct stat& status) {
      return std::tuple(status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    };
    if (known_size() != 0 && stamp(now) != stamp(opened_))
      throw InputError(path_.string() + ": it changed while it was read; wait for its writer");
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
  struct stat opened_ {};
};

}  // namespace

std::vector<std::byte> read_bytes(const std::filesystem::path& path) {
  return InputFile(path, kMaxFileBytes).read();
}

void FileView::release(std::span<const std::byte> part) const {
  if (!mapped || !holds(part)) return;
  const auto offset = static_cast<std::size_t>(part.data() - bytes.data());
  const std::size_t into_page = offset % static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  ::madvise(const_cast<std::byte*>(part.data()) - into_page, into_page + part.size(),
            MADV_DONTNEED);
}

FileView view_file(const std::filesystem::path& path, std::uint64_t max_bytes) {
  const InputFile file(path, max_bytes);
  if (auto mapped = file.map_copy()) return *std::move(mapped);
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
