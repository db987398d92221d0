// One thread and one event loop. A connection waits for nothing but its own socket.
#include "testbench/server/server.h"

#include <fmt/format.h>

// Asio of Boost 1.74 uses std::exchange without including it.
#include <utility>
//
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include "isa/base/error.h"

namespace ktsim {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

/// A frame starts with its length, the top byte first.
constexpr std::size_t kLengthBytes = 4;
constexpr std::chrono::milliseconds kTick{50};

// Asio returns each error as well as storing it in its argument.
// NOLINTBEGIN(bugprone-unused-return-value)
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, Daemon& daemon, const ServerOptions& options)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor()),
        daemon_(daemon),
        options_(options) {}

  void start() {
    error_code ignored;
    socket_.set_option(tcp::no_delay(true), ignored);
    if (daemon_.clients() == kMaxClients)
      return refuse(fmt::format("{} clients are connected, which is the limit", kMaxClients));
    client_ = daemon_.connect();
    next_frame();
  }

 private:
  void next_frame() {
    if (in_.size() < kLengthBytes) return read();
    std::size_t length = 0;
    for (std::size_t at = 0; at < kLengthBytes; ++at)
      length = length << 8 | static_cast<unsigned char>(in_[at]);
    if (length > kMaxFrameBytes)
      return refuse(
          fmt::format("a frame of {} bytes is over the limit of {}", length, kMaxFrameBytes));
    if (in_.size() < kLengthBytes + length) return read();
    std::string reply;
    try {
      reply = daemon_.answer(*client_, std::string_view(in_).substr(kLengthBytes, length));
    } catch (const InputError& error) {
      return refuse(fmt::format("the frame is not JSON: {}", error.what()));
    }
    if (options_.answered) options_.answered();
    in_ = in_.substr(kLengthBytes + length);
    send(reply);
  }

  /// The buffer grows as bytes come, so a length alone reserves nothing.
  void read() {
    // Between frames a client may be silent for as long as it likes.
    if (!in_.empty()) start_timer();
    socket_.async_read_some(asio::buffer(piece_),
                            [self = shared_from_this()](error_code error, std::size_t size) {
                              self->stop_timer();
                              if (error == asio::error::operation_aborted)
                                return self->refuse("the rest of the frame has not come in time");
                              if (error == asio::error::eof && !self->in_.empty())
                                return self->refuse("the stream ends within a frame");
                              if (error) return self->leave();
                              self->take(size);
                            });
  }

  void take(std::size_t size) {
    try {
      in_.append(piece_.data(), size);
      next_frame();
    } catch (const std::bad_alloc&) {
      refuse("the server has no memory left for this frame");
    }
  }

  void send(const std::string& reply) {
    out_.clear();
    for (const int shift : {24, 16, 8, 0}) out_ += static_cast<char>(reply.size() >> shift);
    out_ += reply;
    write(0);
  }

  void write(std::size_t done) {
    start_timer();
    socket_.async_write_some(asio::buffer(out_) + done,
                             [self = shared_from_this(), done](error_code error, std::size_t size) {
                               self->stop_timer();
                               if (error) return self->leave();
                               if (done + size < self->out_.size()) return self->write(done + size);
                               if (self->client_) return self->take(0);
                               self->socket_.shutdown(tcp::socket::shutdown_send, error);
                               self->start_timer();
                               self->discard();
                             });
  }

  /// There is no way back to the start of a frame, so this is the last reply.
  void refuse(const std::string& cause) {
    leave();
    std::string().swap(in_);
    send(Daemon::refusal(cause));
  }

  /// Closing a socket with unread bytes would reset it, and could lose the refusal.
  void discard() {
    socket_.async_read_some(
        asio::buffer(piece_), [self = shared_from_this()](error_code error, std::size_t /*size*/) {
          if (error || self->timer_.expiry() <= asio::steady_timer::clock_type::now()) {
            self->stop_timer();
          } else {
            self->discard();
          }
        });
  }

  void start_timer() {
    timer_.expires_after(options_.patience);
    timer_.async_wait([self = shared_from_this(), timer = timers_](error_code error) {
      if (timer == self->timers_) self->socket_.cancel(error);
    });
  }

  /// A timer that has run out cannot be cancelled, so each checks that it is still the latest.
  void stop_timer() {
    ++timers_;
    timer_.cancel();
  }

  void leave() {
    if (!client_) return;
    daemon_.disconnect(*std::exchange(client_, std::nullopt));
    if (daemon_.clients() == 0 && options_.last_client_left) options_.last_client_left();
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  std::uint64_t timers_ = 0;
  Daemon& daemon_;
  const ServerOptions& options_;
  std::optional<Daemon::Client> client_;
  std::array<char, 1 << 16> piece_{};
  std::string in_;
  std::string out_;
};
// NOLINTEND(bugprone-unused-return-value)

void accept(tcp::acceptor& acceptor, bool& is_accepting, Daemon& daemon,
            const ServerOptions& options) {
  is_accepting = true;
  acceptor.async_accept([&](error_code error, tcp::socket socket) {
    // After a failure, such as too many open files, the next tick tries again.
    is_accepting = false;
    if (error) return;
    std::make_shared<Connection>(std::move(socket), daemon, options)->start();
    accept(acceptor, is_accepting, daemon, options);
  });
}

}  // namespace

void serve(Daemon& daemon, const ServerOptions& options) {
  asio::io_context loop(1);
  const auto keeps_running = asio::make_work_guard(loop);
  std::optional<tcp::acceptor> acceptor;
  try {
    acceptor.emplace(loop, tcp::endpoint(asio::ip::address_v4::loopback(), options.port));
  } catch (const boost::system::system_error& error) {
    throw InputError(
        fmt::format("cannot listen on 127.0.0.1:{}: {}", options.port, error.code().message()));
  }
  if (options.listening) options.listening(acceptor->local_endpoint().port());
  bool is_accepting = false;
  while (!daemon.shut_down() && !(options.should_stop && options.should_stop())) {
    if (!is_accepting) accept(*acceptor, is_accepting, daemon, options);
    loop.run_for(kTick);
  }
}

}  // namespace ktsim
