// Whole-file input from files and pipes.
#include "testbench/io/input_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "tests/testbench/io/file_test.h"

namespace ktsim {
namespace {

using InputFileTest = FileTest;

TEST_F(InputFileTest, ReadsEveryByte) {
  for (const std::size_t size : {0, 1, 65536, 200000}) {
    std::string text(size, '\0');
    for (std::size_t i = 0; i < size; ++i) text[i] = static_cast<char>(i * 7);
    const std::string path = put("bytes", text);
    EXPECT_TRUE(std::ranges::equal(read_bytes(path), std::as_bytes(std::span(text)))) << size;
    EXPECT_TRUE(std::ranges::equal(view_file(path).bytes, std::as_bytes(std::span(text)))) << size;
  }
}

TEST_F(InputFileTest, AViewOutlivesItsFile) {
  const TextView view = view_text(put("gone", "still here"));
  std::filesystem::remove(directory() / "gone");
  EXPECT_EQ(view.text, "still here");
}

TEST_F(InputFileTest, ReadsAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  ASSERT_EQ(::write(ends[1], "piped", 5), 5);
  ::close(ends[1]);
  EXPECT_EQ(view_text("/dev/fd/" + std::to_string(ends[0])).text, "piped");
  ::close(ends[0]);
}

TEST_F(InputFileTest, ANamedPipeIsReadIfAWriterComesAndRefusedIfNot) {
  const std::filesystem::path pipe = directory() / "pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  std::jthread writer([&] { put("pipe", std::string(200000, 'x')); });
  EXPECT_EQ(view_text(pipe).text, std::string(200000, 'x'));
  writer.join();
  EXPECT_THAT([&] { view_text(pipe); }, refuses_with("pipe: nothing writes to this pipe"));
}

TEST_F(InputFileTest, AByteOrderMarkChoosesTheEncoding) {
  using namespace std::string_view_literals;
  for (const std::string_view text :
       {"\xEF\xBB\xBFt\xE2\x82\xAC"sv, "\xFF\xFEt\0\xAC\x20"sv, "\xFE\xFF\0t\x20\xAC"sv,
        "\xFF\xFE\0\0t\0\0\0\xAC\x20\0\0"sv, "\0\0\xFE\xFF\0\0\0t\0\0\x20\xAC"sv}) {
    EXPECT_EQ(view_text(put("marked", text)).text, "t€");
  }
  EXPECT_THAT([&] { view_text(put("cut", "\xFF\xFE{\x01\x3D\xD8")); },
              refuses_with("cut", "UTF-16"));
}

TEST_F(InputFileTest, NamesWhatCannotBeRead) {
  EXPECT_THAT([&] { read_bytes(directory() / "absent"); }, refuses_with("absent", "No such file"));
  EXPECT_THAT([&] { view_file(directory()); }, refuses_with("ktsim tést", "Is a directory"));
}

TEST_F(InputFileTest, StopsAtTheLimit) {
  EXPECT_EQ(view_file(put("four", "1234"), 4).bytes.size(), 4U);
  EXPECT_THAT([&] { view_file(put("five", "12345"), 4); }, refuses_with("five", "limit of 4"));
  EXPECT_THAT([] { view_file("/dev/zero", 300000); }, refuses_with("limit of 300000"));
  std::filesystem::resize_file(put("sparse", ""), kMaxFileBytes + 1);
  EXPECT_THAT([&] { read_bytes(directory() / "sparse"); }, refuses_with("limit of 4 GiB"));
}

}  // namespace
}  // namespace ktsim
