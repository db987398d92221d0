// Assembly through the command: tensors in and out as .npy, and source lines in what it reports.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "isa/base/error.h"
#include "testbench/io/npy.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string npy(const std::string& header, const std::string& data) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

NpyArray parse(const std::string& file) { return parse_npy(std::as_bytes(std::span(file))); }

/// Integers up to 63, with one of them in each row, are exact in MXFP7.
constexpr const char* kProduct = R"(machine min
tensor a shape=(5,2) layout=entries fill=0
tensor b shape=(6,2) layout=entries values=((63,0),(0,63),(63,1),(63,2),(63,3),(-63,4))
tensor c shape=(5,6) layout=tiles
round
  kick clusters[0]
    FILL addr=a n=2
    FILL addr=b n=2 sel=B
    GEMM gm=2 gn=2
    DRAIN addr=c n=4
end
read a, 6
read c
)";

TEST(Npy, ReadsEitherByteOrderAndEitherOrderOfAxes) {
  const NpyArray array = parse(npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
                                   std::string("\0\1\0\4\0\2\0\5\0\3\xff\xfa", 12)));
  EXPECT_THAT(array.shape, ElementsAre(2, 3));
  EXPECT_THAT(array.values, ElementsAre(1, 2, 3, 4, 5, -6));
  EXPECT_THAT(
      parse(npy_header(std::array<std::int64_t, 1>{1}, 2) + std::string("\0\xbe", 2)).values,
      ElementsAre(-1.5));
  // Version 3 gives the header's length in four bytes, and Python 2 marks its long integers.
  const std::string header = R"({"shape":(2L,),"fortran_order":False,"descr":"|u1"})";
  EXPECT_THAT(parse(std::string("\x93NUMPY\3\0", 8) + static_cast<char>(header.size()) +
                    std::string(3, '\0') + header + "AB")
                  .values,
              ElementsAre(65, 66));
}

TEST(Npy, RefusesWhatItCannotRead) {
  const auto refuses = [](const char* cause) {
    return testing::ThrowsMessage<InputError>(HasSubstr(cause));
  };
  EXPECT_THAT([] { parse("a,b\n1,2\n3,4\n5,6\n"); }, refuses("no .npy file"));
  EXPECT_THAT(
      [] { parse(npy("{'descr': '<c8', 'fortran_order': False, 'shape': (1,)}", "12345678")); },
      refuses("neither"));
  EXPECT_THAT(
      [] {
        parse(npy("{'descr': '<f4', 'fortran_order': False, 'shape': (4000000000, 4000000000)}",
                  "1234"));
      },
      refuses("cut short"));
  EXPECT_THAT([] { parse(npy("{'descr': '<f4'}", "1234")); }, refuses("no 'shape'"));
  EXPECT_THAT([] { parse("PK\3\4 and the rest"); }, refuses(".npz"));
  const std::string header = npy_header(std::array<std::int64_t, 1>{1}, 2);
  EXPECT_THAT([&] { parse(header.substr(0, 40)); }, refuses("within its header"));
  EXPECT_THAT([&] { parse(header.substr(0, header.size() - 1) + "\r\n12"); },
              refuses("copied as text"));
  EXPECT_THAT([] { parse(npy("{'descr': '<f2', 'fortran_order': 1, 'shape': ()}", "12")); },
              refuses("neither True nor False"));
}

TEST(AssemblyCommands, TensorsGoInAndComeOutInRowMajorOrder) {
  const Sandbox sandbox;
  sandbox.write("a product.KASM", "\xEF\xBB\xBF" + std::string(kProduct));
  sandbox.write("a.npy", npy("{'descr': '|i1', 'fortran_order': False, 'shape': (5, 2), }",
                             std::string("\1\0\0\1\2\0\0\2\xff\0", 10)));
  const CommandResult result =
      sandbox.ktsim({"run", "a product.KASM", "--tensor", "a=a.npy", "--tensors-out", "out"});
  ASSERT_EQ(result.status, 0) << result.err;
  const NpyArray c = load_npy(sandbox.path("out/c.npy"));
  EXPECT_THAT(c.shape, ElementsAre(5, 6));
  const std::vector<double> wanted{63, 0, 63,  63, 63,  -63, 0,   63,   1,   2,
                                   3,  4, 126, 0,  126, 126, 126, -126, 0,   126,
                                   2,  4, 6,   8,  -63, 0,   -63, -63,  -63, 63};
  for (std::size_t at = 0; at < wanted.size(); ++at)
    EXPECT_NEAR(c.values[at], wanted[at], std::abs(wanted[at]) / 60) << at;
  EXPECT_THAT(sandbox.ktsim({"run", "a product.KASM", "--tensor", "c=a.npy"}).err,
              HasSubstr("the shape (5,2), not (5,6)"));
  EXPECT_THAT(sandbox.ktsim({"run", "a product.KASM", "--tensor", "a=a.npy", "--out", "a.npy"}).err,
              HasSubstr("not overwritten"));
}

TEST(AssemblyCommands, AsmAndDisasmKeepTheResult) {
  const Sandbox sandbox;
  sandbox.write("product.txt", std::string(kProduct) + "read b\n");
  const CommandResult result = sandbox.shell(R"(set -e
    "$ktsim" asm product.txt -o job
    "$ktsim" disasm job | sed 's/$/\r/' >again.kasm
    "$ktsim" run job --out one.bin
    "$ktsim" run again.kasm --out two.bin
    cmp one.bin two.bin)");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(sandbox.read("one.bin").size(), 6 + 128 + 512);
  sandbox.write("wrong.kasm", "rond\n");
  EXPECT_EQ(sandbox.ktsim({"asm", "wrong.kasm", "-o", "none"}).status, 2);
  EXPECT_FALSE(sandbox.has("none"));
}

TEST(AssemblyCommands, FindingsFaultsAndTracesNameSourceLines) {
  const Sandbox sandbox;
  sandbox.write("race.kasm", R"(machine min
tensor x shape=128 random=1
kernel early
  VFILL ad=0
  VLD v0 ad=1
  VRED SUM, s0, v0
end
kernel other
  VHALT
end
round
  kick cores[0]
    describe 0, x, (32, 8)
    describe 1, 0, (1, 8)
    upload early
    RUN addr=early
    upload other
end
)");
  const CommandResult result = sandbox.ktsim(
      {"run", "race.kasm", "--report", "r.json", "--trace", "t.txt", "--trace", "t.json"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err,
              testing::AllOf(HasSubstr("VLD dt=fp16 ad=1  # race.kasm:5"),
                             HasSubstr("VFILL  # race.kasm:4"), HasSubstr("VRED  # race.kasm:6")));
  EXPECT_EQ(nlohmann::json::parse(sandbox.read("r.json"))["hazards"][0]["line"], 5);
  for (const char* trace : {"t.txt", "t.json"})
    EXPECT_THAT(sandbox.read(trace), testing::AllOf(HasSubstr("RUN  # race.kasm:16"),
                                                    HasSubstr("VFILL  # race.kasm:4")));
}

}  // namespace
}  // namespace ktsim::test
