// Forks the children, and collects what they write to their pipes.
#include "testbench/io/processes.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sched.h>
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>
#include <thread>
#include <utility>
#include <vector>

#include "isa/base/error.h"

namespace ktsim {
namespace {

constexpr int kWatchMilliseconds = 100;
/// A child's exit status when its text is the message of an exception.
constexpr int kThrew = 70;

[[noreturn]] void fail_to_start(int error) {
  throw InputError(
      fmt::format("cannot start a process: {}; try fewer jobs at a time", std::strerror(error)));
}

/// `_exit` skips the destructors and buffers, which are the parent's.
[[noreturn]] void be_child(const std::function<std::string()>& task, int pipe,
                           [[maybe_unused]] pid_t parent) noexcept {
  // Ctrl-C reaches the whole group. The parent decides, so that it never looks like a crash.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_DFL);
#ifdef __linux__
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(1);
#endif
  int status = 0;
  std::string text;
  try {
    text = task();
  } catch (const std::exception& error) {
    text = error.what();
    status = kThrew;
  }
  // What the task has printed, such as a design's own messages.
  std::fflush(stdout);
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t count = ::write(pipe, rest.data(), rest.size());
    if (count < 0 && errno != EINTR) ::_exit(1);
    if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
  }
  ::_exit(status);
}

class Child {
 public:
  Child(std::size_t index, const std::function<std::string()>& task) : index_(index) {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) fail_to_start(errno);
    const pid_t parent = ::getpid();
    std::fflush(stdout);
    pid_ = ::fork();
    if (pid_ == 0) be_child(task, ends[1], parent);
    const int error = errno;
    ::close(ends[1]);
    pipe_ = ends[0];
    if (pid_ > 0) return;
    ::close(pipe_);
    fail_to_start(error);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    ::close(pipe_);
    if (pid_ == 0) return;
    ::kill(pid_, SIGKILL);
    reap();
  }

  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] int pipe() const { return pipe_; }

  /// False once the child has closed its end.
  bool read_more() {
    std::array<char, 4096> piece{};
    const ssize_t count = ::read(pipe_, piece.data(), piece.size());
    if (count > 0) text_.append(piece.data(), static_cast<std::size_t>(count));
    return count > 0 || (count < 0 && errno == EINTR);
  }

  TaskResult result() {
    const int status = reap();
    if (WIFSIGNALED(status)) {
      return {true, fmt::format("ended by signal {} ({})", WTERMSIG(status),
                                ::strsignal(WTERMSIG(status)))};
    }
    const int code = WEXITSTATUS(status);
    if (code == 0 || code == kThrew) return {code == kThrew, std::move(text_)};
    return {true, fmt::format("ended with status {}", code)};
  }

 private:
  int reap() {
    const pid_t pid = std::exchange(pid_, 0);
    int status = 0;
    while (::waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
  }

  std::size_t index_;
  pid_t pid_ = 0;
  int pipe_ = -1;
  std::string text_;
};

}  // namespace

int usable_cores() {
#ifdef __linux__
  // A batch system gives a job only some of the machine's cores.
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

void run_in_processes(std::size_t tasks, const std::function<std::string(std::size_t)>& task,
                      const std::function<void(std::size_t, TaskResult)>& done,
                      const PoolOptions& options) {
  const auto jobs = static_cast<std::size_t>(
      std::clamp(options.jobs > 0 ? options.jobs : usable_cores(), 1, kMaxJobs));
  std::list<Child> children;
  std::vector<pollfd> pipes;
  for (std::size_t started = 0, ended = 0; ended < tasks;) {
    for (; started < tasks && children.size() < jobs; ++started) {
      children.emplace_back(started, [&] { return task(started); });
    }
    pipes.clear();
    for (const Child& child : children) pipes.push_back({child.pipe(), POLLIN, 0});
    if (::poll(pipes.data(), pipes.size(), kWatchMilliseconds) < 0 && errno != EINTR) {
      throw InternalError(fmt::format("cannot wait for a process: {}", std::strerror(errno)));
    }
    auto child = children.begin();
    for (const pollfd& pipe : pipes) {
      if (pipe.revents == 0 || child->read_more()) {
        ++child;
        continue;
      }
      done(child->index(), child->result());
      child = children.erase(child);
      ++ended;
    }
    if (options.watch) options.watch(ended, tasks);
  }
}

std::optional<int> run_quietly(std::vector<std::string> command,
                               const std::function<bool()>& gives_up) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawnattr_init(&attributes);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, words.front(), &files, &attributes, words.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw InputError(fmt::format("{}: cannot run it: {}", command.front(), std::strerror(error)));

  int status = 0;
  bool is_killed = false;
  while (::waitpid(pid, &status, WNOHANG) == 0) {
    if (!is_killed && gives_up()) is_killed = ::kill(-pid, SIGKILL) == 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (is_killed) return std::nullopt;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace ktsim
