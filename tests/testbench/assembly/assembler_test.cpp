// What assembly means, what it refuses, and that disassembly gives every bit back.
#include "testbench/assembly/assembler.h"

#include <gmock/gmock.h>

#include "isa/base/error.h"
#include "testbench/input/capture_writer.h"
#include "tests/support/program.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string text_of(const Capture& capture) {
  std::string text;
  disassemble(capture, [&](std::string_view piece) { text += piece; });
  return text;
}

/// The files of a capture, which hold its machine, flits, steps and data, without its names.
std::string files_of(Capture capture) {
  for (Op& op : capture.ops) set_names(op, nullptr);
  const Sandbox sandbox;
  save_capture(sandbox.path("job"), capture);
  return sandbox.read("job/capture.json") + sandbox.read("job/data.bin");
}

Capture on_min(const std::string& text) {
  return assemble("machine min\n" + text, "t.kasm").capture;
}

std::string refusal(const std::string& text) {
  try {
    on_min(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "none";
}

std::vector<std::string> kernel_text(const std::string& lines) {
  const Capture capture =
      on_min("kernel it\n" + lines + "\nend\nround\nkick (1,0)\nupload it\nend");
  std::vector<std::string> words;
  for (const Artifact::Slot& slot : std::get<Artifact>(capture.ops.back()).slots)
    words.push_back(to_string(VectorInstruction::unpack(decode<VectorCommand>(slot.payload).word)));
  return words;
}

std::uint64_t value_of(const std::string& expression, const std::string& before = "") {
  return std::get<SetOp>(on_min(before + "\nset 0, " + expression).ops.back()).value;
}

TEST(Disassembly, AssemblesToEveryRecording) {
  for (const Recording& recording : recordings()) {
    const Capture capture = load_capture(recording.directory);
    EXPECT_TRUE(files_of(assemble(text_of(capture), "t.kasm").capture) == files_of(capture))
        << recording;
  }
}

TEST(Disassembly, AssemblesToRandomFlitsAndSteps) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    gen::Random random(seed);
    Capture capture = Program("2x2").capture();
    capture.about = "\"quoted\" \\x41 # é\n";
    capture.machine.clock_mhz = 1 + seed / 7.0;
    capture.machine.errata.exp2_wraps = seed % 2 == 0;
    Artifact round{.name = capture.about, .mesh = random.below(4)};
    for (int slot = 0; slot < 140; ++slot) {
      const VectorCommand upload{
          .op = CommandOp::kImem,
          .addr = slot + 512 - 140,
          .word = static_cast<std::uint32_t>(random.bits() >> random.pick({32, 32, 40}))};
      round.slots.push_back({random.one_in(3) ? random.word() : encode(upload),
                             static_cast<std::uint32_t>(random.one_in(9) ? random.bits() : 0)});
    }
    for (int next = 0, step = 0; step < 20; ++step) {
      const NodeId node = NodeId::unpack(random.below(4) << 4 | random.below(5));
      const int base = random.one_in(4) ? random.below(129) : next;
      const int count = std::min(random.below(24), 128 - base);
      round.steps.push_back(random.pick<Step>({Seed{count}, Await{node, count}, Barrier{}}));
      round.steps.emplace_back(Kick{node, base, count});
      next = base + count;
    }
    capture.add_write(Address::unpack(random.bits() >> 25),
                      Bytes(random.below(70), std::byte(seed)));
    capture.ops.insert(capture.ops.end(),
                       {round, SetOp{1, 0x800, random.bits()},
                        PollOp{2, 0x78, ~0ULL, random.bits()}, ReadOp{{5}, seed}});
    EXPECT_EQ(files_of(assemble(text_of(capture), "t.kasm").capture), files_of(capture));
  }
}

TEST(Assembly, ARoundSeedsAndAwaitsByItself) {
  const Capture capture = on_min(R"(
    tensor a shape=(8,64) layout=entries
    round
      kick cores[0]
      kick clusters[0]
        fill addr=a[4,32] n=1 sel=B peers=((1,2),(2,3))   # Letter case does not matter.
        GEMM gm=2
      kick (1,0)
        describe 1, 7, (-1, 8)
        describe 1, 9, (-1, 8)
      await (1,0) acks=2
    end)");
  EXPECT_THAT(text_of(capture), testing::EndsWith(R"(round exact
  seed 512
  kick (1,1)
    FILL addr=0x80100300 n=1 sel=1 npeer=2 peers=0x3221
    GEMM gm=2 anchor=40
  kick (1,0)
    DESC ad=1 value=0x7
    DESC ad=1 fld=1 value=0x3ffff0008
    DESC ad=1 fld=2
    DESC ad=1 fld=3
    DESC ad=1 fld=4
    DESC ad=1 value=0x9
  await (1,0) acks=2
  await (1,1)
end
)"));
}

TEST(Assembly, AKickOfAListStagesItsFlitsOnce) {
  const Capture capture = on_min(R"(machine 1x1_2c2v
    round
      kick cores[0]
        describe 1, 7
      kick clusters
      kick cores
        describe 1, 7   # The second core lacks it.
        describe 1, 7
        RUN
      kick cores base=10 count=1
    end)");
  const auto& round = std::get<Artifact>(capture.ops[0]);
  EXPECT_EQ(round.slots.size(), 11);
  std::vector<std::pair<int, int>> kicks;
  std::vector<int> awaits;
  for (const Step& step : round.steps) {
    if (const auto* kick = std::get_if<Kick>(&step)) kicks.emplace_back(kick->base, kick->count);
    if (const auto* await = std::get_if<Await>(&step)) awaits.push_back(await->count);
  }
  EXPECT_EQ(kicks, (decltype(kicks){{0, 5}, {5, 6}, {5, 6}, {10, 1}, {10, 1}}));
  EXPECT_THAT(awaits, ElementsAre(12, 7));
}

TEST(Assembly, OperandsGoToTheFieldsThatTheOpcodeReads) {
  EXPECT_THAT(
      kernel_text(R"(
      const x = v3
      VADD v1, x, s2
      VEXP2 v[2+2], chain pm=1
      VCMPLT p2, v1, k1
      VRED DOT, s1, v2, v3
      VLD v5 ad=1 off=-8
      VBCAST v1, s2
      VSETMODE d2
      for i in 0..2
        VLOOP s14, done
        VMOV v[i], v1
        done:
      end
      last: VHALT)"),
      ElementsAre("VADD vd=1 va=3 vc=2 sc=scalar",
                  "VEXP2 vd=4 sa=chain sb=constant sc=constant pm=1",
                  "VCMPLT va=1 vb=1 sb=constant pr=2", "VRED kind=DOT vd=1 va=2 vb=3",
                  "VLD dt=fp16 vd=5 ad=1 off=-8", "VBCAST vd=1 va=2 sa=scalar", "VSETMODE mode=D2",
                  "VLOOP va=14 vb=1", "VMOV va=1", "VLOOP va=14 vb=1", "VMOV vd=1 va=1", "VHALT"));
  EXPECT_THAT(text_of(on_min("kernel k at=4\nVSETI k3, -1.5\ntwo: VSETI s1, 64\nend\n"
                             "round\nkick (1,0)\nupload k\nRUN addr=k.two\nend")),
              testing::AllOf(
                  HasSubstr("kernel kernel0 at=4\n  VSETI vd=3 sa=constant value=0xbfc000  # -1.5\n"
                            "  VSETI vd=1 value=0x40\n"),
                  HasSubstr("RUN addr=6")));
}

TEST(Assembly, ExpressionsFollowArithmetic) {
  EXPECT_EQ(value_of("1 + 2 * 3 << 1 | 1"), 15);
  EXPECT_EQ(value_of("10 - 3 - 2"), 5);
  EXPECT_EQ(value_of("-7 / 2 + 10"), 6);
  EXPECT_EQ(value_of("-7 % 4"), 1);
  EXPECT_EQ(value_of("ceil_div(7, 2) + ceil_div(8, 2) + ceil_div(-7, 2)", "assert 1, \"no\""), 5);
  EXPECT_EQ(value_of("(sqrt(2) * 1e1 > 14.1) + (2 <= 1)"), 1);
  EXPECT_EQ(value_of("min(0x1_0, 20) + max(1, len(cores)) + agent[1]"), 18);
  EXPECT_EQ(value_of("t[5, 9] - t", "tensor t shape=(8,16) layout=tiles block=(8,8)"),
            2 * (64 + 2 * 16 + 4 + 1));
  const Capture loops =
      on_min("for i in 0..7 step 3\nif i == 3\nset 8, i\nelse\nset 0, i\nend\nend");
  EXPECT_THAT(text_of(loops), testing::EndsWith("set 0x0, 0x0\nset 0x8, 0x3\nset 0x0, 0x6\n"));
}

TEST(Assembly, OptionsReplaceConstantsAndTheMachine) {
  AssemblyOptions options{.constants = {{"N", "2 + 1"}},
                          .configure = [](const Machine&) { return Machine{}; }};
  const std::string text = "machine min\nconst N = 1\nset 0, N * len(clusters)";
  EXPECT_EQ(std::get<SetOp>(assemble(text, "t", options).capture.ops[0]).value, 18);
  options.constants["M"] = "1";
  EXPECT_THAT([&] { assemble(text, "t", options); },
              testing::ThrowsMessage<InputError>(HasSubstr("named 'M'")));
}

TEST(Assembly, AnErrorShowsItsLineWithACaret) {
  EXPECT_EQ(refusal("round \"é\"\nkick (1,1)\n\tFILL adr=1\nend"),
            "t.kasm:4:7: 'adr' is no key of FILL; the nearest is 'addr'\n   FILL adr=1\n        ^");
  const std::string kick = "round\nkick (1,1)\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {kick + "FILL n=65536\nend", "4:8: this is 65536, and should be from 0 to 65535"},
      {kick + "FILL n=1 n=2\nend", "4:10: this key is given twice"},
      {kick + "RUN\nend", "4:1: cluster (1,1) cannot take this"},
      {kick + "DRAIN dst=3\nend", "4:11: this is an integer, and should be two numbers"},
      {kick + "for i in 0..129\nGEMM\nend\nend", "5:1: a round has 128 staging slots"},
      {"round\nGEMM\nend", "3:1: a `kick` must say"},
      {"round\nkick (1,1) base=0 count=1\nend", "runs past the slots"},
      {"round\nkick ()\nend", "3:6: this list has no node"},
      {"round\nkick ((1,1), (1,0))\nend", "not all of one kind"},
      {"round\nkick ((1,1), (1,1))\nend", "has a node twice"},
      {"assert len(cores) > 1, \"too few\"", "2:8: too few"},
      {"const x = ceil_div(1, 0)", "divisor must be positive"},
      {"round", "2:1: this block has no `end`"},
      {"end", "2:1: no block is open"},
      {"kernel k\nVADD s1, v1, v2\nend", "3:6: vd of VADD cannot be such a register"},
      {"kernel k\nVFMA v1, v2\nend", "VFMA takes 4 operands"},
      {"kernel k\nVMOV v16, v1\nend", "the last such register is v15"},
      {"kernel k\nVLOOP s1, far\nend", "3:11: no such label"},
      {"kernel k\nVLOOP s1, far\nfor i in 0..16\nVBAR\nend\nfar:\nend", "this one has 16"},
      {"kernel k at=511\nVSETI s1, 1\nend", "512 words"},
      {"const size = 1\nconst y = sise",
       "3:11: 'sise' is no name that is defined here; the nearest is 'size'"},
      {"const x = 1\nconst x = 2", "'x' is defined already"},
      {"const x = 1 / 0", "2:13: an integer's divisor"},
      {"const x = 0x7fffffffffffffff * 2", "does not fit"},
      {"const x = " + std::string(10'000, '('), "nests at most"},
      {"const x = 1\nmachine 2x2", "must come before"},
      {"machine pumpd=1", "2:9: unknown machine key"},
      {"tensor t shape=(1 << 20, 1 << 20)", "at most 268435456 elements"},
      {"tensor t shape=(2,2) values=(1,2,3)", "4 elements, and 3 are given"},
      {"tensor t shape=(8,8) layout=entries block=(4,8)", "multiples of (4,32)"},
      {"tensor t file=\"none.npy\"", "none.npy"},
      {"write 0\n0g\nend", "3:1: byte 0 is not hex"},
      {"read 0xffffffffff, 2", "40-bit"},
      {"about \u201copen\u201d", "2:7: this character is not ASCII"},
      {"const x = ((1,),)\nconst y = (x,)", "lists nest at most 2 deep"},
      {"tensor t shape=2 values=(1, v1)", "2:1: this is a register"},
      {"round\nkick (1,1)\nGEMM\nfor i in 0..65535\nkick (1,1) base=0 count=1\nend\nend",
       "2:1: an await counts at most 65535 signals, and that of (1,1) has 65536"},
      {"for i in 0..1 << 60\nend", "2:1: the loops come to more than 2000000 statements"},
      {"for i in 0..9\ntensor t shape=1 << 28 random=i\nend", "3:1: the writes add up to more"},
      {"#" + std::string(1 << 20, ' '), "2:1: a line has at most 1048576 bytes"},
      {"about \"open", "2:7: this quote is never closed"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal(text), HasSubstr(message)) << text;
}

TEST(Assembly, LineEndsTabsAndLetterCaseChangeNothing) {
  const std::string clean = R"(# A comment.
    machine min
    tensor t shape=(2,3) values=((1,2), (), 3, (4,5,6)) scale=2
    round
      kick clusters[min(0, len(cores))]
      fill addr=t sel=b n=ceil_div(0x1f, 4) rest=0xf
      await agent
    end
    read t)";
  const auto with = [&](const auto& changed) {
    std::string text;
    for (const char c : clean) text += changed(c);
    return files_of(assemble(text, "t.kasm").capture);
  };
  const std::string wanted = with(std::identity());
  EXPECT_THAT(text_of(assemble(clean, "t").capture), HasSubstr("0040004400460048"
                                                               "0049004a\n"));
  for (const std::string end : {"\r\n", "\r", " \t\n\n"})
    EXPECT_EQ(with([&](char c) { return c == '\n' ? end : std::string{c}; }), wanted);
  EXPECT_EQ(with([](char c) { return c == ' ' ? '\t' : c; }), wanted);
  EXPECT_EQ(with([](char c) { return static_cast<char>(std::toupper(c)); }), wanted);
  EXPECT_THAT(refusal("\r\n\rrond"), HasSubstr("t.kasm:4:1"));
}

TEST(Assembly, TheLimitOnLoopsSparesTheLinesBetweenThem) {
  const AssemblyOptions options{.limits = {.loop_statements = 100}};
  const std::string loop = "for i in 0..4\nfor j in 0..i + 3\nread i, j\nend\nend\n";
  const std::string text = loop + std::string(200, '\n') + loop;
  EXPECT_EQ(assemble(text, "t", options).capture.ops.size(), 36U);
  EXPECT_THROW(assemble(text + loop, "t", options), InputError);
}

TEST(Assembly, AllThatTakesTimeOrMemoryCountsTowardsTheLimit) {
  const auto fits = [](const std::string& text) {
    try {
      assemble("machine min\n" + text, "t", {.limits = {.statements = 500}});
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("more than 500 statements"));
      return false;
    }
    return true;
  };
  for (const std::string& body :
       {std::string(10, '\n'), "const x = 1" + std::string(1000, ' ') + "\n",
        "write 0\n" + std::string(10, '\n') + "end\n",
        std::string("round\nstage (1,0)\ndescribe 0, 0\nend\n")}) {
    EXPECT_TRUE(fits("for i in 0..30\n" + body + "end")) << body;
    EXPECT_FALSE(fits("for i in 0..60\n" + body + "end")) << body;
  }
}

TEST(Assembly, AnyEditOfAProgramGivesACaptureOrAnInputError) {
  const std::string good =
      text_of(load_capture(example("recordings/fault_4_opcode"))) +
      "tensor t shape=(4,8) layout=tiles random=1\nfor i in 0..2\nread t[i], 2*i\nend\n";
  gen::Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text = good;
    text[random.below(std::ssize(text))] =
        random.one_in(4) ? static_cast<char>(random.bits()) : random.pick(good);
    text.erase(random.below(std::ssize(text)), random.below(3));
    refused += refusal(text) != "none" ? 1 : 0;
  }
  EXPECT_GT(refused, 500);
  EXPECT_LT(refused, 1000);
}

}  // namespace
}  // namespace ktsim::test
