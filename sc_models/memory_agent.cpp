// Joins the memory agent's timing to the mesh, to DRAM and to its neighbours.
#include "sc_models/memory_agent.h"

#include <fmt/format.h>

#include <array>
#include <optional>

#include "isa/base/error.h"
#include "sc_models/core/interlink_timing.h"
#include "sc_models/escaped_exception.h"
#include "sc_models/interlink_port.h"

namespace ktsim {

class MemoryAgent::Links final : public InterlinkWires {
 public:
  explicit Links(MemoryAgent& agent) : agent_(agent), timing_(agent.timing_.add_interlink(*this)) {
    for (const LinkSide side : kLinkSides) {
      if (!neighbour(agent.context_, side)) continue;
      ports_[index_of(side)].emplace(side == LinkSide::kUp ? "link_up" : "link_down",
                                     agent.context_,
                                     [this, side](const InterlinkExtension& message, Cycle cycle) {
                                       receive(side, message, cycle);
                                     });
    }
  }

  InterlinkPort& port(LinkSide side) { return ports_[index_of(side)].value(); }

  void send(LinkSide side, const Packet& packet, Cycle cycle) override {
    InterlinkExtension message;
    message.packet = &packet;
    send(side, message, cycle);
  }
  void return_credit(LinkSide side, bool passing, int beats, Cycle cycle) override {
    InterlinkExtension message;
    message.passing = passing;
    message.credit = beats;
    send(side, message, cycle);
  }

 private:
  /// The link at the end of the line may be wired to nothing.
  void send(LinkSide side, const InterlinkExtension& message, Cycle cycle) {
    if (auto& wired = ports_[index_of(side)]) wired->send(message, cycle);
  }
  void receive(LinkSide side, const InterlinkExtension& message, Cycle cycle) {
    if (message.packet != nullptr) {
      timing_.link(side).receive(*message.packet, cycle);
    } else {
      timing_.link(side).receive_credit(message.passing, message.credit, cycle);
    }
    agent_.schedule();
  }

  MemoryAgent& agent_;
  InterlinkTiming& timing_;
  std::array<std::optional<InterlinkPort>, kLinkSides.size()> ports_;
};

MemoryAgent::MemoryAgent(const sc_core::sc_module_name& name, const Context& context,
                         sc_core::sc_event& status_changed)
    : FlitModule(name, Clock(context, Domain::kAgent)),
      dram_reads(
          "dram_reads", context, tlm::TLM_READ_COMMAND,
          [this](std::size_t requester, Cycle cycle) {
            timing_.dram_port().read_returned(requester, cycle);
            schedule();
          },
          dram_released_),
      dram_writes(
          "dram_writes", context, tlm::TLM_WRITE_COMMAND,
          [this](std::size_t requester, Cycle cycle) {
            timing_.dram_port().write_answered(requester, cycle);
            schedule();
          },
          dram_released_),
      context_(context),
      status_changed_(status_changed),
      timing_(context, add_ports(context.machine().map), *this) {
  drive(timing_);
  SC_METHOD(send_waiting);
  sensitive << dram_released_;
  dont_initialize();
  if (context.machine().meshes != 1) links_ = std::make_unique<Links>(*this);
}

MemoryAgent::~MemoryAgent() = default;

void MemoryAgent::join(MemoryAgent& above) {
  if (neighbour(context_, LinkSide::kUp) != above.context_.mesh() ||
      neighbour(above.context_, LinkSide::kDown) != context_.mesh()) {
    throw InputError(fmt::format("mesh {} does not follow mesh {} in the line of a machine of {}",
                                 above.context_.mesh(), context_.mesh(),
                                 context_.machine().meshes));
  }
  links_->port(LinkSide::kUp).bind(above.links_->port(LinkSide::kDown));
}

void MemoryAgent::command(Register offset, std::uint64_t value, Cycle cycle) {
  timing_.command(offset, value, cycle);
  schedule();
}

void MemoryAgent::after_advance() {
  if (changes_announced_ == timing_.changes()) return;
  changes_announced_ = timing_.changes();
  status_changed_.notify();
}

std::vector<Wire*> MemoryAgent::add_ports(const MeshMap& map) {
  for (std::size_t index = 0; index < map.memory_ports().size(); ++index) {
    ports_.push_back(&add_port("port" + std::to_string(index), index));
  }
  ports_.push_back(&add_port("dispatch", ports_.size()));
  return {ports_.begin(), ports_.end()};
}

void MemoryAgent::read(std::size_t requester, Address address, std::span<std::byte> into,
                       Cycle cycle) {
  dram_reads.request(requester, address, into, cycle);
}

void MemoryAgent::write(std::size_t requester, Address address, std::span<const std::byte> bytes,
                        Cycle cycle, Cycle sent) {
  dram_writes.request(requester, address, bytes, cycle, sent);
}

void MemoryAgent::send_waiting() {
  keeping_exception([this] {
    dram_reads.send_waiting();
    dram_writes.send_waiting();
  });
}

}  // namespace ktsim
