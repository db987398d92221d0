// Reads each request's arguments, performs it, and words its reply.
#include "testbench/server/daemon.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "isa/base/error.h"
#include "testbench/input/presets.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

using Json = nlohmann::ordered_json;

/// Two digits a byte, and room for the rest of the reply.
constexpr std::size_t kMaxBlockBytes = kMaxFrameBytes / 2 - 1024;
constexpr std::size_t kMaxLeases = 4096;
constexpr std::size_t kMaxIdBytes = 256;

std::uint64_t number(const JsonValue& request, std::string_view key,
                     std::uint64_t max = UINT64_MAX) {
  return request.at(key).as_unsigned(fmt::format("'{}'", key), max);
}

Json id_of(const JsonValue& request) {
  const JsonValue* id = request.find("id");
  if (id == nullptr || id->text.size() > kMaxIdBytes) return nullptr;
  if (id->kind == JsonValue::Kind::kString) return id->text;
  return id->kind == JsonValue::Kind::kNumber ? Json::parse(id->text) : Json();
}

std::string text_of(const Json& reply) {
  return reply.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string board_name(const Machine& machine) {
  std::string card(card_name(machine));
  std::erase(card, '.');
  return card.empty() ? "ktsim" : "multimesh_" + card;
}

Daemon::Client Daemon::connect() {
  return clients_.try_emplace(++last_client_, card_, windows_).first->first;
}

void Daemon::disconnect(Client client) {
  clients_.erase(client);
  governor_.end_runs_of(client, std::chrono::steady_clock::now());
  std::erase_if(leases_, [client](const auto& lease) { return lease.second.client == client; });
}

std::string Daemon::refusal(std::string_view cause) {
  return text_of(
      {{"id", nullptr}, {"ok", false}, {"error", fmt::format("ProtocolError: {}", cause)}});
}

std::string Daemon::answer(Client client, std::string_view request) {
  const JsonValue root = parse_json(request);
  Json reply{{"id", nullptr}, {"ok", false}};
  try {
    root.require(JsonValue::Kind::kObject, "a request");
    reply["id"] = id_of(root);
    Json value = perform(client, root);
    reply["ok"] = true;
    reply["value"] = std::move(value);
  } catch (const InputError& error) {
    reply["error"] = fmt::format("ValueError: {}", error.what());
  } catch (const HangError& error) {
    reply["error"] = fmt::format("TimeoutError: {}", error.what());
  } catch (const MismatchError& error) {
    reply["error"] = fmt::format("RuntimeError: {}", error.what());
  } catch (const std::bad_alloc&) {
    reply["error"] = "MemoryError: the server is out of memory";
  } catch (const InternalError& error) {
    reply["error"] = fmt::format("RuntimeError: a bug in ktsim: {}", error.what());
  }
  return text_of(reply);
}

Json Daemon::perform(Client client, const JsonValue& request) {
  const std::string& op = request.at("op").as_string("'op'");
  HostBus& bus = clients_.at(client);
  const Governor::Time now = std::chrono::steady_clock::now();
  governor_.tick(now);
  if (op.starts_with("write") && request.find("addr") != nullptr) {
    if (const auto mesh = bus.controls(number(request, "addr"))) governor_.prepare(*mesh);
  }
  if (op == "read64") return bus.read64(number(request, "addr"));
  if (op == "read_block") {
    std::vector<std::byte> bytes(number(request, "nbytes", kMaxBlockBytes));
    bus.read_block(number(request, "addr"), bytes);
    return hex_from_bytes(bytes);
  }
  if (op == "write64") {
    bus.write64(number(request, "addr"), number(request, "data"));
  } else if (op == "write_block") {
    bus.write_block(number(request, "addr"),
                    bytes_from_hex(request.at("data").as_string("'data'")));
  } else if (op == "read32" || op == "write32") {
    const std::uint64_t address = number(request, "addr");
    if (address % 4 != 0) throw InputError(fmt::format("{:#x} is not a multiple of 4", address));
    const int low = address % 8 == 0 ? 0 : 32;
    const std::uint64_t data = op == "read32" ? 0 : number(request, "data", UINT32_MAX);
    Word word{{bus.read64(address & ~7ULL)}};
    if (op == "read32") return word.get({low + 31, low});
    word.set({low + 31, low}, data);
    bus.write64(address & ~7ULL, word.limbs[0]);
  } else if (op == "hello") {
    // With a number for `beat_bytes`, the driver would ask for what only JTAG has.
    return {{"board", board_},
            {"meshes", card_.context().machine().meshes},
            {"backend", "ktsim"},
            {"beat_bytes", nullptr},
            {"governor", governor_.exists()}};
  } else if (op == "claim") {
    const std::uint64_t base = number(request, "base", kAddressSpace);
    return claim({client, number(request, "mesh", card_.context().machine().meshes - 1), base,
                  base + number(request, "size", kAddressSpace)});
  } else if (op == "release") {
    const auto lease = leases_.find(number(request, "lease"));
    if (lease != leases_.end() && lease->second.client == client) leases_.erase(lease);
  } else if (op == "status") {
    return status();
  } else if (op == "clocks") {
    return governor_.clocks();
  } else if (op == "shutdown") {
    shut_down_ = true;
  } else if (op == "run_begin") {
    std::vector<std::uint64_t> meshes;
    for (const JsonValue& mesh : request.at("meshes").as_array("'meshes'"))
      meshes.push_back(mesh.as_unsigned("a mesh", card_.context().machine().meshes - 1));
    return governor_.begin(client, meshes, request.at("level").as_string("'level'"));
  } else if (op == "run_end") {
    governor_.end(number(request, "token"), now);
  } else if (op == "program" || op == "reset_core") {
    throw InputError(op + " is not modelled: there is no bitstream and no JTAG core");
  } else {
    throw InputError("unknown op " + excerpt(op));
  }
  return nullptr;
}

std::uint64_t Daemon::claim(const Lease& wanted) {
  for (const auto& [id, held] : leases_) {
    if (held.mesh == wanted.mesh && wanted.base < held.end && held.base < wanted.end) {
      throw InputError(fmt::format("client {} holds {:#x} to {:#x} of mesh {}, which overlaps that",
                                   held.client, held.base, held.end, held.mesh));
    }
  }
  if (leases_.size() == kMaxLeases)
    throw InputError(fmt::format("{} leases are held, which is the limit", kMaxLeases));
  leases_[++last_lease_] = wanted;
  return last_lease_;
}

Json Daemon::status() const {
  Json leases = Json::object();
  for (const auto& [id, held] : leases_) {
    leases[std::to_string(id)] = {
        {"client", held.client}, {"mesh", held.mesh}, {"base", held.base}, {"end", held.end}};
  }
  return {{"clients", clients_.size()}, {"leases", leases}, {"governor", governor_.status()}};
}

}  // namespace ktsim
