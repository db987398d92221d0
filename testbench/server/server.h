// Frames on TCP connections, to and from a `Daemon`.
#pragma once

#include <chrono>
#include <functional>

#include "testbench/server/daemon.h"

namespace ktsim {

inline constexpr std::uint16_t kDaemonPort = 47155;
inline constexpr std::size_t kMaxClients = 32;

struct ServerOptions {
  std::uint16_t port = kDaemonPort;  ///< 0 takes any that is free.
  /// How long a client may pause within a frame, or leave a reply unread.
  std::chrono::milliseconds patience{30'000};
  std::function<void(std::uint16_t port)> listening{};
  std::function<void()> last_client_left{};
  std::function<bool()> should_stop{};
  std::function<void()> answered{};  ///< Before the reply is sent.
};

/// Listens on 127.0.0.1, and performs one operation at a time, until a client asks for a shutdown
/// or `should_stop` says yes. Throws `InputError` if the port cannot be had.
void serve(Daemon& daemon, const ServerOptions& options);

}  // namespace ktsim
