// A PTX launch's manifest: as people save it, wrong, and past its limits.
#include "testbench/ptx/capture.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "isa/base/error.h"
#include "testbench/io/output_directory.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

class PtxCapture : public testing::Test {
 protected:
  PtxCapture() {
    sandbox_.write("args.bin", std::string("\5\0\0\0\0\0\0\0\6\0\0\0\0\0\0\0", 16));
    sandbox_.write("alloc-0.bin", "four");
    sandbox_.write("alloc-7.bin", std::string(24, 't'));
  }

  /// All that a manifest gives, or else its refusal.
  [[nodiscard]] std::string read(const std::string& manifest) const {
    sandbox_.write("manifest.txt", manifest);
    try {
      return describe(ptx::load_capture(sandbox_.path()));
    } catch (const InputError& error) {
      return error.what();
    }
  }

  static std::string describe(const ptx::Capture& capture) {
    const ptx::Launch& launch = capture.launch;
    std::string text = fmt::format("{} {} {} {}", capture.entry, to_string(launch.grid),
                                   to_string(launch.block), launch.dynamic_shared_bytes);
    for (const auto& [index, base, bytes] : launch.allocations)
      text += fmt::format("; {} at {:x} of {}", index, base, bytes.size());
    for (const auto& images : {launch.textures, launch.surfaces}) {
      for (const auto& [handle, one] : images) {
        text += fmt::format("; #{} at {:x} {}x{}x{}x{} {}", handle, one.address, one.width,
                            one.height, one.channels, one.bits, one.is_linear);
      }
    }
    return text;
  }

  /// It takes no room on the disk.
  void write_sparse(const std::string& name, std::uint64_t size) const {
    sandbox_.write(name, "");
    resize_file(sandbox_.path(name), size);
  }

  Sandbox sandbox_;
};

const std::string kLaunch = "launch 1 1 1 1 1 1\n";

TEST_F(PtxCapture, IsTheSameHoweverItWasSaved) {
  const std::string wanted =
      "Copy (2,3,4) (5,6,7) 64; 0 at abc0 of 4; 7 at 100 of 24; #5 at 100 3x2x2x16 true; "
      "#6 at abc0 1x1x4x9 false";
  for (const char* manifest :
       {"replay_version 2\nkernel Copy\nlaunch 2 3 4 5 6 7 64\nargs 16\nalloc 0 0xabc0 4\n"
        "alloc 7 0x100 24\npointer 0 0 0\ntexture 0 7 3 2 2 16 linear\nsurface 8 0 1 1 4 9\n",
        "\xEF\xBB\xBFKERNEL Copy\r\n\r\nLaunch\t2 3 4  5 6 7 64 \r\n  Alloc 0 0XABC0 4\r\n"
        "ALLOC 7 100 24\r\nTexture 0 7 3 2 2 16 LINEAR\r\nSurface 8 0 1 1 4 9",
        "launch 2 3 4 5 6 7 64\rkernel Copy\ralloc 0 abc0 4\ralloc 7 100 24\r"
        "texture 0 7 3 2 2 16 linear\rsurface 8 0 1 1 4 9\r",
        "# café\nsurface 8 0 1 1 4 9\ntexture 0 7 3 2 2 16 linear\ntexture 8\nsurface 0\n"
        "texture 0 7 3 2 2 16 linear\nalloc 7 100 24 # texels\nalloc 0 abc0 4\ndriver 580.1\n"
        "launch 2 3 4 5 6 7 64\nlaunch 1 1 1 1 1 1\nkernel Copy\n#"}) {
    EXPECT_EQ(read(manifest), wanted) << manifest;
  }
  EXPECT_EQ(describe(ptx::load_capture(sandbox_.path("manifest.txt"))), wanted);
}

TEST_F(PtxCapture, AWrongLineIsRefusedWithItsNumberAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"replay_version 3", "replay_version 3 is newer than this ktsim, which reads version 2"},
      {"args 20", "args.bin has 16 bytes, not 20"},
      {"kernel other", "an earlier line names the kernel 'k'"},
      {"alloc,0,10,4", "'alloc,0,10,4' is no keyword"},
      {"alloc\u00A00 10 4", "'alloc\u00A00' is no keyword"},
      {"aloc 0 10 4", "'aloc' is no keyword: write `alloc`"},
      {"Symbols a alloc-0.bin", "'Symbols' is no keyword: write `symbol`"},
      {"textrue 8", "'textrue' is no keyword: write `texture`"},
      {"texture 8 7 1 1 1 8 linear unormalised", "'unormalised' is not `unnormalised`"},
      {"symbol a", "the form is `symbol NAME FILE`"},
      {"alloc 0 10", "the form is `alloc IDX BASE SIZE`"},
      {"alloc -1 10 4", "IDX is '-1', and must be a decimal number"},
      {"alloc 0 0xg 4", "BASE is '0xg'"},
      {"alloc 0 fffffffffffffffe 4", "BASE is 'fffffffffffffffe'"},
      {"alloc 0 10 4.0", "SIZE is '4.0'"},
      {"alloc 0 10 5", "alloc-0.bin has 4 bytes, not 5"},
      {"alloc 1 10 4", "alloc-1.bin: cannot read: No such file"},
      {"alloc 7 10 24", "allocation 7 comes twice"},
      {"alloc 0 117 4", "allocation 0 overlaps allocation 7"},
      {"texture 8 7 1 1 1 8", "the form is `texture OFFSET"},
      {"texture 8 7 1 1 1 8 cubic", "the filter is 'cubic'"},
      {"texture 0 7 2 1 1 8 linear", "an earlier line gives the handle 0x5 another image"},
      {"surface 9 7 1 1 1 8", "args.bin has 16 bytes, so no handle lies at offset 9"},
      {"surface 8 1 1 1 1 8", "there is no allocation 1"},
      {"surface 8 7 0 1 1 8", "W is '0'"},
      {"surface 8 7 1 1 5 8", "CHANNELS is '5', and must be a decimal number from 1 to 4"},
      {"surface 8 7 1 1 1 24", "BITS is 24, and must be 8, 9, 16 or 32"},
      {"surface 8 7 5 5 1 8", "the image takes 25 bytes, and allocation 7 has 24"}};
  const std::string good = kLaunch + "kernel k\r\nalloc 7 100 24\rtexture 0 7 1 1 1 8 linear\n";
  for (const auto& [line, cause] : cases)
    EXPECT_THAT(read(good + line), HasSubstr("manifest.txt:5: " + cause));
  EXPECT_THAT(read(""), HasSubstr("manifest.txt: there is no `launch` line"));
  EXPECT_THAT(read("launch 1 1 1 1 0 1"), HasSubstr("manifest.txt:1: BY is '0'"));
  EXPECT_THAT(read("launch: new\nreplay_version 9"), HasSubstr("replay_version 9 is newer"));
}

TEST_F(PtxCapture, IsWrittenAsItWasRead) {
  const std::string wanted = read(
      "kernel k\nlaunch 2 3 4 5 6 7 64\nalloc 0 abc0 4\nalloc 7 100 24\nallocs 2\nsymbol ns::a "
      "alloc-0.bin\n"
      "texture 0 7 3 2 2 16 linear UNNORMALIZED\nsurface 8 0 1 1 4 9\n");
  OutputDirectory directory(sandbox_.path("copy"));
  write_capture(directory, ptx::load_launch(sandbox_.path()), "k");
  directory.commit();
  const ptx::Capture copy = ptx::load_capture(sandbox_.path("copy"));
  EXPECT_EQ(describe(copy), wanted);
  EXPECT_FALSE(copy.launch.textures.at(5).is_normalised);
  EXPECT_EQ(copy.launch.symbols.at("ns::a"), copy.launch.allocations.at(0).bytes);
}

TEST_F(PtxCapture, ALimitIsMetBeforeAnyAllocationIsRead) {
  EXPECT_THAT(read("launch 1024 1024 1024 1 32 32"), HasSubstr("(1024,1024,1024) (1,32,32)"));
  EXPECT_THAT(read("launch 1 1 1 5 5 41"), HasSubstr(":1: (5,5,41) is past the limit of 1024 t"));
  EXPECT_THAT(read("launch 2147483648 2147483648 4 1 1 1"), HasSubstr("of 1073741824 blocks"));
  EXPECT_THAT(read("launch 1 1 1 1 1 1 1048577"), HasSubstr("from 0 to 1048576"));
  EXPECT_THAT(read(kLaunch + "alloc 0 0 4294967297"), HasSubstr("from 0 to 4294967296"));
  EXPECT_THAT(read(std::string((1 << 20) + 1, '\n')), HasSubstr("manifest.txt: larger than"));

  const auto allocations = [&](std::uint64_t count, std::uint64_t size) {
    std::string manifest = kLaunch;
    for (std::uint64_t index = 0; index < count; ++index) {
      write_sparse(fmt::format("alloc-{}.bin", index), size);
      manifest += fmt::format("alloc {} {:x} {}\n", index, index * size, size);
    }
    return manifest;
  };
  EXPECT_THAT(read(allocations(513, 1)), HasSubstr(":514: a launch has at most 512 allocations"));
  EXPECT_THAT(read(allocations(5, std::uint64_t{1} << 32)),
              HasSubstr(":6: a launch has at most 512 allocations, of 17179869184 bytes"));
  EXPECT_THAT(read(kLaunch + "alloc 0 0 4"), HasSubstr("has 4294967296 bytes, not 4"));
  EXPECT_THAT(read(kLaunch + "alloc 0 0 4294967296\nsurface 0 0 1048577 1 1 8"),
              HasSubstr("from 1 to 1048576"));
  write_sparse("args.bin", 65537);
  EXPECT_THAT(read(kLaunch), HasSubstr("args.bin: larger than"));
}

}  // namespace
}  // namespace ktsim::test
