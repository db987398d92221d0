// Outputs appear whole or not at all.
#include "testbench/io/output_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "testbench/io/output_directory.h"
#include "tests/testbench/io/file_test.h"

namespace ktsim {
namespace {

namespace fs = std::filesystem;

class OutputFileTest : public FileTest {
 protected:
  [[nodiscard]] auto files() const {
    return std::distance(fs::directory_iterator(directory()), {});
  }

  static void save(const fs::path& path, std::string_view text) {
    OutputFile file(path);
    file.write(text);
    file.commit();
  }
};

TEST_F(OutputFileTest, AppearsOnCommitWithWritesOfEverySizeInOrder) {
  OutputFile file(directory() / "out");
  std::string all;
  for (const std::size_t size : {3, 0, 65533, 1, 200000, 40000, 40000}) {
    const std::string part(size, static_cast<char>('a' + all.size() % 26));
    file.write(std::as_bytes(std::span(part)));
    all += part;
  }
  EXPECT_FALSE(fs::exists(directory() / "out"));
  file.commit();
  EXPECT_TRUE(contents(directory() / "out") == all);
  EXPECT_EQ(files(), 1);
  EXPECT_THROW(file.write("late"), InternalError);
}

TEST_F(OutputFileTest, LeavesTheOldFileIfNeverCommitted) {
  const std::string path = put("out", "old");
  OutputFile(path).write(std::string(100000, 'n'));
  EXPECT_EQ(contents(path), "old");
  EXPECT_EQ(files(), 1);
}

TEST_F(OutputFileTest, SeveralAreOpenAtOnceAndCanBeMoved) {
  std::vector<OutputFile> outputs;
  for (const char* name : {"a", "b", "c"}) outputs.emplace_back(directory() / name).write(name);
  for (OutputFile& output : outputs) output.commit();
  for (const char* name : {"a", "b", "c"}) EXPECT_EQ(contents(directory() / name), name);
}

TEST_F(OutputFileTest, KeepsLinksAndPermissions) {
  const std::string real = put("real", "old");
  const auto permissions = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(real, permissions);
  fs::create_symlink("real", directory() / "link");
  save(directory() / "link", "new");
  EXPECT_TRUE(fs::is_symlink(directory() / "link"));
  EXPECT_EQ(contents(real), "new");
  EXPECT_EQ(fs::status(real).permissions(), permissions);
}

TEST_F(OutputFileTest, AFileOfADirectoryKeepsItsPermissions) {
  const std::string old = put("old", "old");
  const auto permissions = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(old, permissions);
  OutputDirectory out(directory());
  out.write("old", {});
  out.commit();
  EXPECT_EQ(contents(old), "");
  EXPECT_EQ(fs::status(old).permissions(), permissions);
}

TEST_F(OutputFileTest, WritesAPipeDirectly) {
  const fs::path path = directory() / "pipe";
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  const int reader = ::open(path.c_str(), O_RDONLY | O_NONBLOCK);
  save(path, "piped");
  std::array<char, 8> text{};
  EXPECT_EQ(::read(reader, text.data(), text.size()), 5);
  EXPECT_STREQ(text.data(), "piped");
  EXPECT_TRUE(fs::is_fifo(path));
  ::close(reader);
}

TEST_F(OutputFileTest, SharesThePositionOfARedirectedStandardOutput) {
  ::testing::internal::CaptureStdout();
  std::fputs("before ", stdout);
  std::fflush(stdout);
  save("/dev/fd/1", "file");
  std::fputs(" after", stdout);
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "before file after");
}

TEST_F(OutputFileTest, NamesATargetThatCannotBeOpened) {
  EXPECT_THAT([&] { save(directory() / "none/out", ""); },
              refuses_with("none/out", "No such file"));
  EXPECT_THAT([&] { save(directory(), ""); }, refuses_with("ktsim tést", "Is a directory"));
  EXPECT_THAT([] { save("", ""); }, refuses_with("cannot write"));
}

TEST_F(OutputFileTest, AFailedWriteIsAnErrorAndLeavesTheOldFile) {
  const std::string path = put("out", "old");
  // A size limit stands in for a full disk.
  rlimit before{};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small{16, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &small), 0);
  std::string message;
  try {
    save(path, std::string(100, 'n'));
  } catch (const InputError& error) {
    message = error.what();
  }
  ::setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(message, path + ": cannot write: File too large");
  EXPECT_EQ(contents(path), "old");
  EXPECT_EQ(files(), 1);
}

}  // namespace
}  // namespace ktsim
