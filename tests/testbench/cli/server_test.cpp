// The server, with good clients and bad ones on loopback.
#include "testbench/server/server.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "isa/base/error.h"
#include "testbench/io/text.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"
#include "tests/testbench/engine/loader.h"

namespace ktsim::test {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;
using namespace std::chrono_literals;

class Client {
 public:
  explicit Client(int port) : socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
    const timeval limit{60, 0};
    ::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { ::close(socket_); }

  static std::string length(std::size_t bytes) {
    const std::uint32_t value = htonl(bytes);
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }
  void send(const std::string& bytes) const {
    ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  void send_frame(const std::string& text) const { send(length(text.size()) + text); }
  void stop_sending() const { ::shutdown(socket_, SHUT_WR); }

  /// Null once the server has closed the connection.
  [[nodiscard]] Json receive() const {
    std::uint32_t size = 0;
    if (::recv(socket_, &size, sizeof size, MSG_WAITALL) != sizeof size) return nullptr;
    std::string text(ntohl(size), ' ');
    ::recv(socket_, text.data(), text.size(), MSG_WAITALL);
    return Json::parse(text);
  }
  /// The value, or throws the error.
  Json call(const char* op, Json request = Json::object()) {
    request.update({{"op", op}, {"id", ++id_}});
    send_frame(request.dump());
    const Json reply = receive();
    EXPECT_EQ(reply.at("id"), id_);
    if (reply.at("ok") != true) throw std::runtime_error(reply.at("error").get<std::string>());
    return reply.at("value");
  }

  std::uint64_t read64(std::uint64_t address) { return call("read64", {{"addr", address}}); }
  void write64(std::uint64_t address, std::uint64_t value) {
    call("write64", {{"addr", address}, {"data", value}});
  }
  void write_block(std::uint64_t address, std::span<const std::byte> bytes) {
    std::string hex;
    for (const std::byte byte : bytes) hex += fmt::format("{:02x}", std::to_integer<int>(byte));
    call("write_block", {{"addr", address}, {"data", hex}});
  }
  void read_block(std::uint64_t address, std::span<std::byte> out) {
    const std::string hex = call("read_block", {{"addr", address}, {"nbytes", out.size()}});
    for (std::size_t at = 0; at < out.size(); ++at)
      out[at] = std::byte{*to_number<std::uint8_t>(hex.substr(2 * at, 2), 16)};
  }

 private:
  int socket_;
  int id_ = 0;
};

auto fails_with(const char* cause) {
  return testing::ThrowsMessage<std::runtime_error>(HasSubstr(cause));
}

class Server : public testing::Test {
 protected:
  explicit Server(std::chrono::milliseconds patience = 60s) : port_(start(patience)) {}
  ~Server() override { stop_ = true; }

  int start(std::chrono::milliseconds patience) {
    thread_ = std::jthread([this, patience] {
      serve(daemon_, {0,
                      patience,
                      [this](int port) { listening_.set_value(port); },
                      {},
                      [this] { return stop_.load(); }});
    });
    return listening_.get_future().get();
  }

  void expect_refusal(const Client& client, const char* cause) {
    EXPECT_THAT(client.receive().value("error", ""), HasSubstr(cause));
    EXPECT_EQ(client.receive(), nullptr);
    EXPECT_EQ(good_.read64(0x4'0080'0010) & 0xFFFF, 288);
  }

  Card card_{Program().machine(), {}};
  Daemon daemon_{card_, {}, "test"};
  std::atomic<bool> stop_ = false;
  std::promise<int> listening_;
  std::jthread thread_;
  int port_;
  Client good_{port_};
};

class ImpatientServer : public Server {
 protected:
  ImpatientServer() : Server(1s) {}
};

TEST_F(Server, SpeaksEachOperation) {
  EXPECT_EQ(good_.call("hello"), Json({{"board", "test"},
                                       {"meshes", 1},
                                       {"backend", "ktsim"},
                                       {"beat_bytes", nullptr},
                                       {"governor", false}}));
  good_.write64(0x100, UINT64_MAX);
  good_.call("write32", {{"addr", 0x104}, {"data", 0x1234'5678}});
  EXPECT_EQ(good_.read64(0x100), 0x1234'5678'FFFF'FFFF);
  EXPECT_EQ(good_.call("read32", {{"addr", 0x104}}), 0x1234'5678);
  EXPECT_EQ(good_.call("read_block", {{"addr", 0x100}, {"nbytes", 8}}), "ffffffff78563412");
  EXPECT_EQ(good_.call("clocks")["0"]["noc"], 300);
  EXPECT_THAT(([&] {
                good_.call("run_begin", {{"meshes", {0}}, {"level", "mid"}});
              }),
              fails_with("clocks are fixed"));
  EXPECT_THAT([&] { good_.call("program"); }, fails_with("program is not modelled"));
}

TEST_F(Server, AnswersAWrongRequestWithAnErrorAndGoesOn) {
  EXPECT_THAT([&] { good_.call("dance"); }, fails_with("unknown op 'dance'"));
  EXPECT_THAT([&] { good_.call("read64"); }, fails_with("addr"));
  EXPECT_THAT([&] { good_.call("read64", {{"addr", -1}}); }, fails_with("addr"));
  EXPECT_THAT([&] { good_.read64(1ULL << 50); }, fails_with("in no window"));
  EXPECT_THAT(
      [&] {
        good_.call("read_block", {{"addr", 0}, {"nbytes", 1 << 30}});
      },
      fails_with("nbytes"));
  EXPECT_THAT(
      [&] {
        good_.call("write_block", {{"addr", 0}, {"data", "00zz"}});
      },
      fails_with("byte 1"));
  good_.send_frame("[1]");
  EXPECT_EQ(good_.receive()["ok"], false);
  EXPECT_EQ(good_.read64(0), 0);
}

TEST_F(Server, TakesFramesInPiecesAndInBatches) {
  const std::string request = R"({"id":"a","op":"status"})";
  const std::string frame = Client::length(request.size()) + request;
  good_.send(frame + frame + frame.substr(0, 2));
  EXPECT_EQ(good_.receive()["id"], "a");
  good_.send(frame.substr(2));
  EXPECT_EQ(good_.receive()["ok"], true);
  EXPECT_EQ(good_.receive()["ok"], true);
}

TEST_F(ImpatientServer, DropsAClientThatBreaksTheFramingAndHarmsNoOther) {
  const Client garbled(port_);
  garbled.send_frame("{\"op\": \xff");
  expect_refusal(garbled, "not JSON");
  const Client oversized(port_);
  oversized.send(Client::length(kMaxFrameBytes + 1) + std::string(100'000, 'x'));
  expect_refusal(oversized, "over the limit");
  const Client cut_short(port_);
  cut_short.send(Client::length(10) + "{");
  cut_short.stop_sending();
  expect_refusal(cut_short, "ends within a frame");
  const Client stalled(port_);
  stalled.send(Client::length(10) + "{");
  EXPECT_EQ(good_.read64(0), 0);
  expect_refusal(stalled, "in time");
}

TEST_F(ImpatientServer, EndsTheLeasesOfAClientThatDiesOrNeverReads) {
  const Json arena{{"mesh", 0}, {"base", 0x1000}, {"size", 0x1000}};
  for (const bool dies : {true, false}) {
    std::optional<Client> other(port_);
    other->call("claim", arena);
    EXPECT_THAT([&] { good_.call("claim", arena); }, fails_with("overlaps"));
    other->send_frame(R"({"op":"read_block","addr":0,"nbytes":8000000})");
    if (dies) other.reset();
    for (int tries = 0; tries < 6000 && good_.call("status")["clients"] != 1; ++tries)
      std::this_thread::sleep_for(10ms);
    good_.call("release", {{"lease", good_.call("claim", arena)}});
  }
  EXPECT_EQ(good_.call("status")["leases"], Json::object());
}

TEST_F(Server, RefusesAClientTooManyAndAPortThatIsTaken) {
  std::deque<Client> others;
  while (others.size() < kMaxClients - 1) others.emplace_back(port_);
  expect_refusal(Client(port_), "the limit");
  EXPECT_THAT([&] { serve(daemon_, {static_cast<std::uint16_t>(port_)}); },
              testing::ThrowsMessage<InputError>(HasSubstr("cannot listen")));
}

TEST(ServeCommand, RecordsARunThatReplaysToTheSameBytesAndCycles) {
  const Sandbox sandbox;
  auto command = std::async(std::launch::async, [&] {
    return sandbox.shell(
        "timeout 100 \"$ktsim\" serve --port 0 --machine min --set pumped=false --record job "
        "--report report.json >banner");
  });
  for (int tries = 0; tries < 6000 && (!sandbox.has("banner") || sandbox.read("banner").empty());
       ++tries)
    std::this_thread::sleep_for(10ms);
  const std::string banner = sandbox.read("banner");
  ASSERT_THAT(banner, testing::StartsWith("listening on 127.0.0.1:"));
  Client client(std::stoi(banner.substr(banner.find(':') + 1)));

  const Capture capture = load_capture(example("recordings/matmul_32x128x32"));
  const Replay replay = run(capture);
  EXPECT_EQ(Loader(client).run(capture), replay.bytes);
  client.call("shutdown");
  EXPECT_EQ(command.get().status, 0);
  EXPECT_EQ(Json::parse(sandbox.read("report.json"))["cycles"], replay.report.cycles());
  EXPECT_EQ(run(load_capture(sandbox.path("job"))).bytes, replay.bytes);
}

}  // namespace
}  // namespace ktsim::test
