// Joins the memory agent's timing to the mesh, to DRAM and to its neighbours.
#include "sc_models/memory_agent.h"

#include <array>
#include <optional>
#include <utility>

#include "sc_models/core/interlink_timing.h"
#include "sc_models/escaped_exception.h"
#include "sc_models/interlink_port.h"

namespace ktsim {

class MemoryAgent::Links final : public InterlinkWires {
 public:
  explicit Links(MemoryAgent& agent) : agent_(agent) {
    for (const LinkSide side : kLinkSides) {
      if (!neighbour(agent.context_, side)) continue;
      ports_[index_of(side)].emplace(side == LinkSide::kUp ? "link_up" : "link_down",
                                     agent.context_,
                                     [this, side](const InterlinkExtension& message, Cycle cycle) {
                                       receive(side, message, cycle);
                                     });
    }
  }

  void renew() { timing_ = &agent_.timing_->add_interlink(*this); }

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
      timing_->link(side).receive(*message.packet, cycle);
    } else {
      timing_->link(side).receive_credit(message.passing, message.credit, cycle);
    }
    agent_.schedule();
  }

  MemoryAgent& agent_;
  InterlinkTiming* timing_ = nullptr;
  std::array<std::optional<InterlinkPort>, kLinkSides.size()> ports_;
};

MemoryAgent::MemoryAgent(const sc_core::sc_module_name& name, const Context& context,
                         std::function<void(Interrupt)> changed)
    : FlitModule(name, Clock(context, Domain::kAgent)),
      dram_reads("dram_reads", context,
                 [this](std::size_t requester, Cycle cycle) {
                   timing_->dram_port().read_returned(requester, cycle);
                   schedule();
                 }),
      dram_writes("dram_writes", context,
                  [this](std::size_t requester, Cycle cycle) {
                    timing_->dram_port().write_answered(requester, cycle);
                    schedule();
                  }),
      context_(context),
      changed_(std::move(changed)) {
  for (std::size_t index = 0; index < context.machine().map.memory_ports().size(); ++index)
    ports_.push_back(&add_port("port" + std::to_string(index), index));
  ports_.push_back(&add_port("dispatch", ports_.size()));
  if (context.machine().meshes != 1) links_ = std::make_unique<Links>(*this);
  renew();
  SC_METHOD(send_waiting);
  sensitive << dram_reads.may_send() << dram_writes.may_send() << dram_writes.unblocked();
  dont_initialize();
}

void MemoryAgent::renew() {
  const std::vector<Wire*> wires(ports_.begin(), ports_.end());
  DramChannels& channels = *this;
  const auto old =
      std::exchange(timing_, std::make_unique<MemoryAgentTiming>(context_, wires, channels));
  if (old) std::swap(staging_store(), old->dram_port().staging_store());
  if (links_) links_->renew();
  dram_reads.reset();
  dram_writes.reset();
  drive(*timing_);
}

MemoryAgent::~MemoryAgent() = default;

void MemoryAgent::join(MemoryAgent& above) {
  links_->port(LinkSide::kUp).bind(above.links_->port(LinkSide::kDown));
}

void MemoryAgent::command(Register offset, std::uint64_t value, const sc_core::sc_time& delay) {
  timing_->command(offset, value, clock().after(delay));
  schedule();
}

void MemoryAgent::after_advance() {
  const unsigned changes = timing_->take_changes();
  if (changes != 0) changed_(static_cast<Interrupt>(changes));
}

void MemoryAgent::read(std::size_t requester, Address address, std::span<std::byte> into,
                       Cycle cycle) {
  dram_reads.read(requester, address, into, cycle);
}

void MemoryAgent::write(std::size_t requester, Address address, std::span<const std::byte> bytes,
                        Cycle cycle, Cycle sent) {
  dram_writes.write(requester, address, bytes, cycle, sent);
}

void MemoryAgent::send_waiting() {
  keeping_exception([this] {
    dram_reads.send_waiting();
    dram_writes.send_waiting();
  });
}

}  // namespace ktsim
