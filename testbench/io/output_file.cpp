// Buffered output over POSIX descriptors, renamed into place when it is complete.
#include "testbench/io/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "isa/base/error.h"

namespace ktsim {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{64} << 10;
constexpr int kMaxLinks = 40;  // As the kernel has it.

/// The standard stream that is open on this file, or -1.
int standard_stream_on(const struct stat& file) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat status {};
    if (::fstat(stream, &status) != 0) continue;
    if (status.st_dev == file.st_dev && status.st_ino == file.st_ino) return stream;
  }
  return -1;
}

std::string link_to(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

/// A file that `linkat` can name later, or -1.
int open_unnamed([[maybe_unused]] const std::filesystem::path& directory) {
#ifdef O_TMPFILE
  const int descriptor = ::open((directory / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0 || ::access(link_to(descriptor).c_str(), F_OK) == 0) return descriptor;
  ::close(descriptor);
#endif
  return -1;
}

}  // namespace

std::filesystem::path output_target(std::filesystem::path path) {
  for (int hop = 0; hop < kMaxLinks; ++hop) {
    std::error_code no_link;
    const std::filesystem::path next = std::filesystem::read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

OutputFile::OutputFile(std::filesystem::path path) : path_(std::move(path)) {
  struct stat status {};
  if (::stat(path_.c_str(), &status) != 0) {
    if (errno != ENOENT || path_.empty()) fail(errno);
    open_temporary(path_);
  } else if (const int stream = standard_stream_on(status); stream >= 0) {
    // /dev/stdout may be a redirected file, whose position the process's other output shares.
    descriptor_ = ::fcntl(stream, F_DUPFD_CLOEXEC, 0);
  } else if (!S_ISREG(status.st_mode)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    open_replacement(path_);
  }
  if (descriptor_ < 0) fail(errno);
}

OutputFile::OutputFile(std::filesystem::path path, const std::filesystem::path& target)
    : path_(std::move(path)) {
  open_replacement(target);
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      target_(std::move(other.target_)),
      temporary_(std::exchange(other.temporary_, {})),
      descriptor_(std::exchange(other.descriptor_, -1)),
      buffer_(std::move(other.buffer_)),
      owner_(other.owner_) {}

OutputFile::~OutputFile() { discard(); }

void OutputFile::write(std::string_view text) {
  check_open();
  if (buffer_.size() + text.size() > kBufferBytes) flush();
  if (text.size() >= kBufferBytes) {
    write_through(text);
  } else {
    buffer_ += text;
  }
}

void OutputFile::write(std::span<const std::byte> bytes) {
  write(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

template <class Create>
void OutputFile::name_temporary(const Create& create) {
  // The name leaves out the target's, which may already be as long as a name can be.
  for (int attempt = 0; temporary_.empty(); ++attempt) {
    auto name = target_.parent_path() / fmt::format(".ktsim-{}-{}.tmp", ::getpid(), attempt);
    if (create(name.c_str()) >= 0) {
      temporary_ = std::move(name);
    } else if (errno != EEXIST) {
      fail(errno);
    }
  }
}

void OutputFile::commit() {
  check_open();
  if (!owner_.is_here()) return discard();
  flush();
  // A link cannot replace a file, as a rename can.
  if (!target_.empty()) {
    name_temporary([link = link_to(descriptor_)](const char* name) {
      return ::linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW);
    });
  }
  if (::close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

void OutputFile::open_replacement(const std::filesystem::path& target) {
  struct stat old {};
  const bool exists = ::stat(path_.c_str(), &old) == 0;
  // A rename would replace a read-only file too.
  if (exists && ::access(path_.c_str(), W_OK) != 0) fail(errno);
  open_temporary(target);
  // Best effort: some file systems have no permissions to keep.
  if (exists) ::fchmod(descriptor_, old.st_mode & 0777);
}

void OutputFile::open_temporary(const std::filesystem::path& target) {
  target_ = output_target(target);
  descriptor_ = open_unnamed(target_.parent_path());
  if (descriptor_ >= 0) return;
  name_temporary([this](const char* name) {
    return descriptor_ = ::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  });
}

void OutputFile::check_open() const {
  if (descriptor_ >= 0) return;
  throw InternalError(fmt::format("{}: used after a commit or a failure", path_.string()));
}

void OutputFile::flush() {
  write_through(buffer_);
  buffer_.clear();
}

void OutputFile::write_through(std::string_view text) {
  while (!text.empty() && owner_.is_here()) {
    const ssize_t count = ::write(descriptor_, text.data(), text.size());
    if (count < 0 && errno != EINTR) fail(errno);
    if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
  }
}

void OutputFile::fail(int error) {
  discard();
  throw InputError(
      fmt::format("{}: cannot write: {}", path_.string(), std::generic_category().message(error)));
}

void OutputFile::discard() noexcept {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
  if (!temporary_.empty() && owner_.is_here()) ::unlink(temporary_.c_str());
  temporary_.clear();
}

}  // namespace ktsim
