// Whole-file input from files and pipes.
#include "testbench/io/input_file.h"

#include <unistd.h>

#include <array>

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

TEST_F(InputFileTest, DropsAByteOrderMarkAndRefusesUtf16) {
  EXPECT_EQ(view_text(put("marked", "\xEF\xBB\xBFtext")).text, "text");
  EXPECT_THAT([&] { view_text(put("wide", "\xFF\xFE{")); }, refuses_with("wide", "UTF-16"));
}

TEST_F(InputFileTest, NamesWhatCannotBeRead) {
  EXPECT_THAT([&] { read_bytes(directory() / "absent"); }, refuses_with("absent", "No such file"));
  EXPECT_THAT([&] { view_file(directory()); }, refuses_with("ktsim tést", "Is a directory"));
}

TEST_F(InputFileTest, StopsAtTheLimit) {
  EXPECT_EQ(view_file(put("four", "1234"), 4).bytes.size(), 4U);
  EXPECT_THAT([&] { view_file(put("five", "12345"), 4); }, refuses_with("five", "limit of 4"));
  EXPECT_THAT([] { view_file("/dev/zero", 300000); }, refuses_with("limit of 300000"));
}

}  // namespace
}  // namespace ktsim
