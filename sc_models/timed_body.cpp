// Builds and binds the modules of a mesh.
#include <algorithm>
#include <map>

#include "isa/agent/mover_registers.h"
#include "isa/base/archive.h"
#include "isa/base/error.h"
#include "sc_models/accelerator_body.h"
#include "sc_models/core/module_names.h"
#include "sc_models/dispatch_agent.h"
#include "sc_models/foreign_unit.h"
#include "sc_models/memory_agent.h"
#include "sc_models/mesh_link.h"
#include "sc_models/port_parts.h"
#include "sc_models/router.h"
#include "sc_models/unit_module.h"

namespace ktsim {
namespace {

void for_each_flit_module(const sc_core::sc_object& parent, void (FlitModule::*step)()) {
  for (sc_core::sc_object* child : parent.get_child_objects()) {
    if (auto* module = dynamic_cast<FlitModule*>(child)) (module->*step)();
    for_each_flit_module(*child, step);
  }
}

class TimedBody final : public AcceleratorBody {
 public:
  TimedBody(sc_core::sc_module& owner, const Context& context, StatusLines& status,
            const std::vector<Seat>& seats, const MakeBank& make_bank)
      : owner_(owner),
        context_(context),
        memory_agent_("memory_agent", context,
                      [this](Interrupt cause) {
                        dispatch_agent_.raise(cause);
                        dispatch_agent_.announce();
                      }),
        dispatch_agent_("dispatch_agent", context, status) {
    dispatch_agent_.mesh.out.bind(memory_agent_.dispatch_port().in);
    memory_agent_.dispatch_port().out.bind(dispatch_agent_.mesh.in);
    context.set_peek([this](Address from, std::span<std::byte> out) { peek_memory(from, out); });

    const std::vector<Link> links = mesh_links(context.machine().map);
    add_routers(links);
    add_units(seats, make_bank);
    for (const Link& link : links) add_link(link);
    for (std::size_t index = 0; const NodeId node : context.machine().map.memory_ports())
      port_parts_.show_crossing(node, memory_agent_.port(index++));
  }

  [[nodiscard]] bool runs_ahead() const override { return false; }
  std::uint64_t read(Register offset, const sc_core::sc_time& /*delay*/) override {
    return is_auxiliary_status(offset) ? memory_agent_.status(offset)
                                       : dispatch_agent_.read(offset);
  }
  void write(Register offset, std::uint64_t value, const sc_core::sc_time& delay) override {
    is_command(offset) ? memory_agent_.command(offset, value, delay)
                       : dispatch_agent_.write(offset, value, delay);
  }
  std::uint64_t peek(Register offset) override {
    return is_auxiliary_status(offset) ? memory_agent_.status(offset)
                                       : dispatch_agent_.state().read(offset);
  }

  DramSocket& dram_reads() override { return memory_agent_.dram_reads.socket; }
  DramSocket& dram_writes() override { return memory_agent_.dram_writes.socket; }
  void join(AcceleratorBody& above) override {
    memory_agent_.join(static_cast<TimedBody&>(above).memory_agent_);
  }

  AliasedMemory& staging_store() override { return memory_agent_.staging_store(); }
  [[nodiscard]] bool memory_busy() const override { return memory_agent_.busy(); }
  [[nodiscard]] bool at_rest() const override {
    return !memory_busy() && memory_agent_.at_rest() && dispatch_agent_.at_rest() &&
           port_parts_.at_rest() &&
           std::ranges::all_of(routers_, [](const auto& each) { return each.second->at_rest(); }) &&
           std::ranges::all_of(units_,
                               [](const auto& each) { return each.second->port.at_rest(); });
  }
  [[nodiscard]] std::vector<Blockage> blockages() const override {
    std::vector<Blockage> all;
    memory_agent_.add_blockages(all);
    for (const auto& [node, unit] : units_) {
      if (const auto blockage = unit->blockage()) all.push_back(*blockage);
    }
    port_parts_.add_blockages(all);
    if (const auto blockage = dispatch_agent_.state().blockage()) all.push_back(*blockage);
    return all;
  }
  [[nodiscard]] L2Window l2_window(NodeId unit) const override {
    return port_parts_.l2_window(unit);
  }
  UnitView view(NodeId unit) override {
    const auto found = units_.find(unit);
    return found != units_.end() ? found->second->view() : UnitView{};
  }
  bool is_idle() override {
    return at_rest() && blockages().empty() && memory_agent_.is_idle() &&
           std::ranges::none_of(
               units_, [](const auto& each) { return each.second->timing().owes_words(); });
  }

  void persist(Archive& archive) override {
    archive(dispatch_agent_, memory_agent_);
    for (const NodeId node : context_.machine().map.units()) {
      port_parts_.persist(archive, node);
      units_.at(node)->timing().persist_with_port(archive);
      if (archive.keeps_pages()) view(node).persist(archive);
    }
  }
  void persist_timing(Archive& archive) override {
    memory_agent_.persist_timing(archive);
    for (const auto& [node, unit] : units_) unit->timing().persist_timing(archive);
    for (const auto& link : links_) archive(link->jitter());
  }
  std::vector<Turn*> turns() override { return memory_agent_.turns(); }
  UnitTiming* timing_of(NodeId unit) override { return &units_.at(unit)->timing(); }

 private:
  void reset() override {
    if (!foreign_.empty()) throw InputError("a mesh with a foreign unit cannot be reset");
    for (const auto step : {&FlitModule::halt, &FlitModule::drop_flits, &FlitModule::restart})
      for_each_flit_module(owner_, step);
  }

  void peek_memory(Address from, std::span<std::byte> out) {
    if (is_staged(context_, from)) return staging_store().read(from, out);
    tlm::tlm_generic_payload transaction;
    prepare(transaction, tlm::TLM_READ_COMMAND, from.value, out);
    if (dram_reads()->transport_dbg(transaction) != out.size())
      throw InputError("a unit's model needs a memory that answers transport_dbg");
  }

  void add_routers(const std::vector<Link>& all) {
    std::map<NodeId, std::vector<Direction>> attached;
    for (const Link& link : all) {
      if (link.from.is_router) attached[link.from.at].push_back(link.from.port);
    }
    for (const auto& [at, ports] : attached) {
      const std::string name = module_name({at, NodeKind::kEmpty, true});
      routers_[at] = std::make_unique<Router>(name.c_str(), context_, at, ports);
    }
  }

  void add_units(const std::vector<Seat>& seats, const MakeBank& make_bank) {
    const MeshMap& map = context_.machine().map;
    const auto name_at = [&](NodeId node) { return module_name({node, map.kind(node)}); };
    for (const Seat& seat : seats) {
      if (!is_unit(map.kind(seat.node))) {
        throw InputError("no unit can be seated at " + to_string(seat.node) +
                         ": the machine's map has no unit there");
      }
      if (!context_.clocks().same_rate(context_.domain_of(seat.node), Domain::kMesh)) {
        throw InputError("a foreign unit runs on the mesh's clock, so the one at " +
                         to_string(seat.node) + " needs its kind's rate to equal clock_mhz");
      }
      if (foreign_.contains(seat.node))
        throw InputError("two units are seated at " + to_string(seat.node));
      foreign_[seat.node] = seat.make(name_at(seat.node).c_str(), context_, seat.node);
    }
    for (const NodeId node : map.units()) {
      if (!foreign_.contains(node))
        units_[node] =
            std::make_unique<UnitModule>(name_at(node).c_str(), context_, node, make_bank);
    }
  }

  void add_link(const Link& link) {
    const std::string name = module_name(link.from) + "_to_" + module_name(link.to);
    ForeignUnit* sender = foreign_at(link.from);
    ForeignUnit* receiver = foreign_at(link.to);
    const bool is_foreign = sender != nullptr || receiver != nullptr;
    MeshLink& wires =
        *links_.emplace_back(std::make_unique<MeshLink>(name.c_str(), context_, link, !is_foreign));
    port_parts_.connect(link, is_foreign, sender != nullptr ? sender->out : port_at(link.from).out,
                        wires, receiver != nullptr ? receiver->in : port_at(link.to).in);
  }

  ForeignUnit* foreign_at(const LinkEnd& end) {
    const auto found = foreign_.find(end.at);
    return end.is_router || found == foreign_.end() ? nullptr : found->second.get();
  }

  FlitPort& port_at(const LinkEnd& end) {
    if (end.is_router) return routers_.at(end.at)->port(end.port);
    if (end.is_unit()) return units_.at(end.at)->port.mesh;
    const std::vector<NodeId>& ports = context_.machine().map.memory_ports();
    return memory_agent_.port(
        static_cast<std::size_t>(std::ranges::find(ports, end.at) - ports.begin()));
  }

  sc_core::sc_module& owner_;
  const Context& context_;
  MemoryAgent memory_agent_;
  DispatchAgent dispatch_agent_;
  std::map<NodeId, std::unique_ptr<Router>> routers_;
  std::map<NodeId, std::unique_ptr<UnitModule>> units_;
  std::map<NodeId, std::unique_ptr<ForeignUnit>> foreign_;
  std::vector<std::unique_ptr<MeshLink>> links_;
  PortParts port_parts_{context_};
};

}  // namespace

std::unique_ptr<AcceleratorBody> make_timed_body(sc_core::sc_module& owner, const Context& context,
                                                 StatusLines& status,
                                                 const std::vector<Seat>& seats,
                                                 const MakeBank& make_bank) {
  return std::make_unique<TimedBody>(owner, context, status, seats, make_bank);
}

}  // namespace ktsim
