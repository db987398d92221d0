// What holds of every flag that writes, and of every command's help. A new flag needs one row.
#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "testbench/io/npy.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

struct Writer {
  std::string command;  ///< It ends with the flag.
  std::string value;
  std::string file = value;  ///< One that it then writes.

  [[nodiscard]] std::string line(const std::string& folder = "") const {
    return fmt::format("{} {}{} --machine machine.json", command, folder, value);
  }
  friend std::ostream& operator<<(std::ostream& out, const Writer& writer) {
    return out << writer.line();
  }
};

const std::vector<Writer> kWriters{
    {"run p.kasm --out", "o.bin"},
    {"run p.kasm --report", "o.json"},
    {"run p.kasm --tensors-out", "o", "o/y.npy"},
    {"run p.kasm --trace", "o.vcd", "o.vcd.gtkw"},
    {"run p.kasm --trace", "o.json"},
    {"run p.kasm --trace", "o.html"},
    {"run p.kasm --trace", "o.svg"},
    {"run p.kasm --trace", "o.log"},
    {"run p.kasm --set meshes=2 --trace", "o.txt", "o.mesh1.txt"},
    {"run p.kasm --stop-after-round 0 --checkpoint", "o.ck"},
    {"check p.kasm --report", "o.json"},
    {"profile p.kasm -j $jobs --report", "o.json"},
    {"profile p.kasm --no-what-ifs --roofline", "o.svg"},
    {"sweep p.kasm -j $jobs --vary dram_read_latency=900,9,90 --out", "o.csv", "o.svg"},
    {"sweep p.kasm --vary pumped=true --out /dev/null --plot", "o.svg"},
    {"sweep p.kasm --vary pumped=true --out o.csv --emit-jobs", "jobs"},
    {"shake p.kasm -j $jobs --seeds 3 --report", "o.json"},
    {"asm p.kasm --force --out", "o", "o/data.bin"},
    {"disasm p.kasm --out", "o.kasm"},
    {"export p.kasm --node 1,0 --out", "o", "o/counts.hex"},
    {"gen --rounds 1 --force --out", "o", "o/capture.json"},
    {"coverage p.kasm --report", "o.json"},
    {"shrink p.kasm false {} --force --out", "o", "o/program.kasm"},
    {"serve --record", "o", "o/capture.json"},
    {"serve --report", "o.json"},
    {"serve --trace", "o.txt"},
};

constexpr const char* kCopy = R"(machine map="mesh.map"
tensor x file="x.npy"
tensor y shape=16
kernel copy
  VFILL ad=0
  VBAR
  VDRAIN ad=1
  VHALT
end
round
  kick cores[0]
    describe 0, x, (32, 1)
    describe 1, y, (32, 1)
    upload copy
    RUN
end
read y
)";

/// It runs until the step limit.
constexpr const char* kEndless = R"(machine min
kernel spin
  VSETI s0, 0xffffff
  VLOOP s0, done
  VBAR
done:
  VHALT
end
round
  kick cores[0]
    upload spin
    RUN
end
)";

/// `call` runs a command, and ends a server as soon as it listens.
constexpr const char* kCall = R"(jobs=1
call() {
  [ "$1" = serve ] || { "$ktsim" "$@"; return; }
  mkfifo said
  "$ktsim" "$@" --port 0 >said &
  { read -r line && kill $!; cat; } <said
  rm said
  wait $!
}
)";

class Inputs : public Sandbox {
 public:
  Inputs() {
    write("p.kasm", kCopy);
    write("x.npy", npy_header(std::array<std::int64_t, 1>{16}, 2) + std::string(32, '<'));
    write("mesh.map", "xxx vec xxx\nmag mat nul\nxxx nul xxx\n");
    write("machine.json", "{}");
  }

  [[nodiscard]] CommandResult call(const std::string& line, const std::string& first = ":") const {
    return shell(fmt::format("{}{}; call {}", kCall, first, line));
  }

  /// All files and directories, the hidden ones too.
  [[nodiscard]] std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> all;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path())) {
      all[entry.path().lexically_relative(path())] =
          entry.is_regular_file() ? read_text(entry) : "";
    }
    return all;
  }
};

class EveryWriter : public testing::TestWithParam<Writer> {
 protected:
  const Writer& writer_ = GetParam();
  const Inputs box_;
};

TEST_P(EveryWriter, GivesTheSameBytesInAnyDirectoryAndWithAnyCountOfJobs) {
  const CommandResult result = box_.call(writer_.line());
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(box_.has(writer_.file));
  const Inputs other;
  EXPECT_EQ(other.call(writer_.line(), "jobs=3").out, result.out);
  auto contents = other.contents();
  // A job has to say where it runs.
  if (contents.contains("jobs")) contents["jobs"] = box_.read("jobs");
  EXPECT_TRUE(contents == box_.contents());
}

TEST_P(EveryWriter, AFailedWriteIsAnErrorAndChangesNoFile) {
  // With nothing to record, a server leaves an older recording alone.
  if (writer_.command != "serve --record") box_.write(writer_.file, "old");
  const auto before = box_.contents();
  // The limit makes writes fail as a full disk does. It spares a pipe.
  const CommandResult full = box_.shell(fmt::format(
      "{}(ulimit -f 0; call {}; echo \"status $?\") 2>&1 | cat", kCall, writer_.line()));
  EXPECT_THAT(full.out, testing::EndsWith("File too large\nstatus 2\n"));
  EXPECT_THAT(full.out, Not(HasSubstr(".ktsim-")));
  const CommandResult nowhere = box_.call(writer_.line("x.npy/"));
  EXPECT_EQ(nowhere.status, 2);
  EXPECT_THAT(nowhere.err, StartsWith("error: x.npy/" + writer_.value));
  EXPECT_EQ(box_.call(writer_.command + " ''").status, 2);
  EXPECT_TRUE(box_.contents() == before) << box_.shell("find").out;
}

TEST_P(EveryWriter, OverwritesNoInputUnderAnotherName) {
  const auto expect_refusal = [&](const std::string& link) {
    box_.write(writer_.file, "");
    ASSERT_EQ(box_.shell(link + " " + writer_.file).status, 0);
    const auto before = box_.contents();
    const CommandResult result = box_.call(writer_.line());
    EXPECT_EQ(result.status, 2) << link;
    EXPECT_THAT(result.err, HasSubstr(writer_.file + ": this is an input"));
    EXPECT_TRUE(box_.contents() == before) << link;
    remove(box_.path(writer_.file));
  };
  expect_refusal("ln -f machine.json");
  if (writer_.command.find("p.kasm") != std::string::npos) expect_refusal("ln -sf \"$PWD/x.npy\"");
}

INSTANTIATE_TEST_SUITE_P(All, EveryWriter, testing::ValuesIn(kWriters));

TEST(Outputs, NoneTakesThePlaceOfAnotherOrOfWhatAssemblyNames) {
  const Inputs box;
  box.write("wrong.kasm", std::string("rond\n") + kCopy);
  std::filesystem::create_symlink("later", box.path("link"));
  const auto before = box.contents();
  for (const auto& [line, message] : std::vector<std::pair<std::string, std::string>>{
           {"run p.kasm --out ./p.kasm", "an input"},
           {"run p.kasm --report mesh.map", "an input"},
           {"run wrong.kasm --report x.npy", "'rond' is no statement"},
           {"run p.kasm --out link --report later", "another output"},
           {"run p.kasm --out o.vcd.gtkw --trace o.vcd", "another output"},
           {"run p.kasm --trace o.txt --trace ./o.txt", "another output"},
           {"run p.kasm --tensors-out . --out y.npy", "another output"},
           {"run p.kasm --tensors-out o --report o", "another output"},
           {"sweep p.kasm --vary pumped=true --out o.svg", "another output"},
           {"serve --record . --report capture.json", "another output"}}) {
    const CommandResult result = box.call(line);
    EXPECT_EQ(result.status, 2) << line;
    EXPECT_THAT(result.err, HasSubstr(message)) << line;
    EXPECT_TRUE(box.contents() == before) << line;
  }
}

TEST(Outputs, StandardOutputThatIsFullOrClosedIsAnError) {
  const Inputs box;
  for (const std::string line : {"--help", "--version", "run p.kasm", "disasm p.kasm", "explain"}) {
    for (const char* stream : {" >/dev/full", " >&-"}) {
      const CommandResult result = box.call(line + stream);
      EXPECT_EQ(result.status, 2) << line << stream;
      EXPECT_THAT(result.err, StartsWith("error: ")) << line << stream;
    }
  }
  EXPECT_EQ(box.call("run p.kasm -q --out /dev/null >&-").status, 0);
}

TEST(Outputs, NoFileGetsWhatWasMeantForAClosedStream) {
  const Inputs box;
  const std::string line = "sweep p.kasm --vary dram_read_latency=9 --out o.csv";
  ASSERT_EQ(box.call(line + " --part").status, 0);
  // It says on standard error that it resumes, while the table is open.
  EXPECT_EQ(box.call(line + " 2>&-").status, 0);
  EXPECT_THAT(box.read("o.csv"), StartsWith("dram_read_latency,"));
}

TEST(Outputs, ARunThatIsEndedLeavesTheOldFiles) {
  const Inputs box;
  box.write("p.kasm", kEndless);
  box.write("o.bin", "old");
  const auto before = box.contents();
  const int unnamed = ::open(box.path().c_str(), O_TMPFILE | O_WRONLY, 0600);
  ::close(unnamed);
  // The run has begun once its trace comes through the pipe.
  for (const auto& [ending, signal] : {std::pair{"kill $!; cat >/dev/null", SIGTERM},
                                       {":", SIGPIPE},
                                       {"kill -KILL $!; cat >/dev/null", SIGKILL}}) {
    // A test's runner may have set it to be ignored.
    const auto handler = std::signal(SIGPIPE, SIG_DFL);
    const CommandResult result = box.shell(fmt::format(R"(mkfifo pipe.txt
        "$ktsim" run p.kasm --out o.bin --report o.json --trace pipe.txt &
        {{ read -r line; {}; }} <pipe.txt
        rm pipe.txt; wait $!)",
                                                       ending));
    std::signal(SIGPIPE, handler);
    EXPECT_EQ(result.status, 128 + signal) << result.err;
    auto after = box.contents();
    if (signal == SIGKILL && unnamed < 0)
      std::erase_if(after, [](const auto& file) { return file.first.starts_with(".ktsim-"); });
    EXPECT_TRUE(after == before) << box.shell("find").out;
  }
}

TEST(Outputs, UsersTextStaysText) {
  const Inputs box;
  const std::string odd = "=<b>&\"',$(touch hit)\xFF";
  const std::string name = odd + "\n</script>.kasm";
  box.write(name, "machine min\nround \"</script><b>\\x0a\\xff\"\nkick (1,1)\nGEMM\nend\n");
  box.write("-" + odd + "\n.kasm", box.read(name));
  box.write("-" + odd + ".kasm", box.read(name));
  for (const std::string& program : {name, "-" + odd + "\n.kasm"}) {
    const CommandResult result =
        box.ktsim({"run", "--report", "r.json", "--trace", "o.json", "--trace", "o.html", "--trace",
                   "o.svg", "--trace", "o.txt", "--", program});
    ASSERT_LE(result.status, 1) << result.err;
    for (const char* json : {"r.json", "o.json"})
      EXPECT_TRUE(nlohmann::json::accept(box.read(json))) << json;
    for (const char* markup : {"o.html", "o.svg"})
      EXPECT_THAT(box.read(markup),
                  Not(testing::AnyOf(HasSubstr("<b>&"), HasSubstr("><b>\\"), HasSubstr("\xFF"))));
    EXPECT_EQ(lines_of(box.read("o.txt")).size(), 2) << box.read("o.txt");
  }

  const auto sweep = [&](const char* flag) {
    return box.ktsim({"sweep", "--vary", "map=min,=<b>\"\xFF", "--out", "o.csv", flag, "--",
                      "-" + odd + ".kasm"});
  };
  ASSERT_EQ(sweep("--emit-jobs=jobs").status, 0);
  ASSERT_EQ(box.shell("sh -e jobs").status, 0);
  ASSERT_EQ(sweep("--merge").status, 0);
  EXPECT_FALSE(box.has("hit"));
  EXPECT_THAT(lines_of(box.read("o.csv")).at(2), StartsWith(R"("'=<b>""?",,refused,)"));
  EXPECT_THAT(box.read("o.svg"), HasSubstr("-=&lt;b&gt;&amp;&quot;',$(touch hit)?.kasm"));
}

TEST(Help, EveryCommandHasAnExampleAndEveryFlagThatWritesARow) {
  const Sandbox box;
  EXPECT_THAT(box.ktsim({"--version"}).out, testing::MatchesRegex("ktsim [0-9.]+\n"));
  const std::vector<std::string> commands = lines_of(
      box.shell(R"sh("$ktsim" --help | sed -n '/^Subcommands/I,$s/^  \([a-z]\+\) .*/\1/p')sh").out);
  ASSERT_THAT(commands, testing::IsSupersetOf({"run", "machine"}));
  for (const std::string& command : commands) {
    // Its help is the Python package's, which a build may lack.
    if (command == "debug") continue;
    const CommandResult help = box.ktsim({command, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, testing::ContainsRegex("Examples?[^\n]*:\n.*ktsim " + command + " "));
    // The commands of the PTX unit have inputs, and tests, of their own.
    if (command == "ptx" || command == "stages" || command == "swin") continue;
    std::istringstream words(help.out);
    for (std::string before, word; words >> word; before = word) {
      const std::string flag = before.substr(before.find(',') + 1);
      if ((word != "FILE" && word != "DIR") || !flag.starts_with("--") || flag == "--machine" ||
          flag == "--board" || flag == "--resume") {
        continue;
      }
      EXPECT_TRUE(std::ranges::any_of(kWriters,
                                      [&](const Writer& writer) {
                                        return writer.command.starts_with(command) &&
                                               writer.command.ends_with(flag);
                                      }))
          << command << " " << flag;
    }
  }
}

}  // namespace
}  // namespace ktsim::test
