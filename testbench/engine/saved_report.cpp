// What a checkpoint keeps of the host, of the report so far, and of those that add to it.
#include "isa/base/archive.h"
#include "testbench/host/driver.h"
#include "testbench/profile/accountant.h"
#include "testbench/report/profiler.h"

namespace ktsim {

void Host::persist(Archive& archive) { archive(ops_, rounds_); }

void RoundLog::persist(Archive& archive) { archive(staging_, raw_, kick_, counts_); }

void Driver::persist(Archive& archive) {
  // The regions that are open belong to the caller, who closes them.
  archive(host_, known_, watched_, names_.tensors);
  for (RoundLog& log : logs_) archive(log);
}

void Report::persist(Archive& archive) {
  archive(rounds, used_links, saturated, saturations, transfers);
  archive.each(names, [&](OpNamed& named) {
    archive(named.op);
    Names own = archive.pass(or_none(named.names));
    if (archive.loads()) named.names = std::make_shared<const Names>(std::move(own));
  });
}

void Profiler::persist(Archive& archive) {
  archive(profile_.macs, profile_.bytes_read, profile_.bytes_written, starved_);
  for (UnitProfile& unit : profile_.units) archive(unit.instructions, unit.cycles);
  for (LinkProfile& link : profile_.links) archive(link.flits);
  for (BankProfile& bank : profile_.banks) archive(bank.reads, bank.writes);
  for (RamProfile& ram : profile_.rams) archive(ram.conflicts);
  for (UnitState& unit : units_) archive(unit.would_wait_until, unit.changes, unit.activity);
}

void Accountant::persist(Archive& archive) {
  archive(advisor_);
  for (Mesh& mesh : meshes_) archive(mesh);
}

void Accountant::Mesh::persist(Archive& archive) {
  archive(signals_, signalled_at_, mover_from_, writers_, fetched_);
  units_.persist(archive, [&](Unit& unit) {
    archive(unit.spent, unit.activity, unit.since, unit.own_end, unit.port_left_at, unit.written_at,
            unit.kernel);
  });
}

void LastWriters::persist(Archive& archive) { archive(pages_); }

void Advisor::persist(Archive& archive) {
  archive(sums_, call_, kernel_, caller_, round_, first_round_, first_round_before_,
          needs_other_unit_);
}

void Call::persist(Archive& archive) {
  archive(crews, has_chains, repeated_fills, quantising, round_trips, repeated_uploads);
  archive(products.largest_gemm, products.tiles, products.macs, products.fills,
          products.fills_on_path, products.shares_fills, products.drains_to_units);
  for (Operand& side : products.sides) {
    archive(side.filled, side.distinct);
    const auto addresses = archive.pass(std::vector(side.addresses.begin(), side.addresses.end()));
    side.addresses.insert(addresses.begin(), addresses.end());
  }
}

}  // namespace ktsim
