// The operations of KohakuTPU's daemon, on a virtual card.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "testbench/engine/host_bus.h"
#include "testbench/io/json.h"
#include "testbench/server/governor.h"

namespace ktsim {

inline constexpr std::size_t kMaxFrameBytes = 64 << 20;

/// What `hello` calls a machine that no board file describes.
std::string board_name(const Machine& machine);

class Daemon {
 public:
  using Client = std::uint64_t;

  /// `board` is the name that `hello` gives.
  Daemon(Card& card, const Windows& windows, std::string board)
      : card_(card), windows_(windows), governor_(card), board_(std::move(board)) {}

  Client connect();
  /// Ends the client's leases and runs.
  void disconnect(Client client);
  [[nodiscard]] std::size_t clients() const { return clients_.size(); }
  [[nodiscard]] bool shut_down() const { return shut_down_; }

  /// A frame's JSON to its reply's. An operation that fails is an error reply, but a request that
  /// is no JSON throws `InputError`.
  std::string answer(Client client, std::string_view request);
  /// The reply to a frame that could not be read.
  static std::string refusal(std::string_view cause);

 private:
  using Json = nlohmann::ordered_json;
  struct Lease {
    Client client = 0;
    std::uint64_t mesh = 0;
    std::uint64_t base = 0;
    std::uint64_t end = 0;
  };

  Json perform(Client client, const JsonValue& request);
  std::uint64_t claim(const Lease& wanted);
  [[nodiscard]] Json status() const;

  Card& card_;
  Windows windows_;
  Governor governor_;
  std::string board_;
  std::map<Client, HostBus> clients_;
  std::map<std::uint64_t, Lease> leases_;
  Client last_client_ = 0;
  std::uint64_t last_lease_ = 0;
  bool shut_down_ = false;
};

}  // namespace ktsim
