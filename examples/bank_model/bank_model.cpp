// Replays a capture twice: with a monitor on side A of each cluster's L1, and with slow RAMs there.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstring>
#include <iostream>
#include <vector>

#include "isa/base/error.h"
#include "sc_models/l1_bank.h"
#include "testbench/run.h"

namespace {

using namespace ktsim;

struct Traffic {
  std::int64_t written = 0;
  std::int64_t read = 0;
};

/// Counts accesses, and passes each on to the usual bank.
class Monitor final : public BankModel {
 public:
  Monitor(const sc_core::sc_module_name& name, const Context& context, BankId side, Traffic& seen)
      : BankModel(name), bank_("bank", context, side), seen_(seen) {
    in_.register_b_transport(this, &Monitor::b_transport);
    out_.bind(bank_.socket);
  }

  tlm::tlm_target_socket<>& target() override { return in_; }

 private:
  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
    out_->b_transport(transaction, delay);
    const auto* extension = transaction.get_extension<BankAccessExtension>();
    if (extension->held) return;
    (transaction.is_write() ? seen_.written : seen_.read) += extension->access.accesses;
  }

  tlm_utils::simple_target_socket<Monitor> in_{"in"};
  tlm_utils::simple_initiator_socket<Monitor> out_{"out"};
  L1Bank bank_;
  Traffic& seen_;
};

/// A plain memory that takes long over each write.
class SlowRam final : public BankModel {
 public:
  static constexpr Cycles kWriteCycles = 100;

  SlowRam(const sc_core::sc_module_name& name, const Context& context, BankId side)
      : BankModel(name), clock_(context, context.domain_of(side.node)) {
    const BankShape shape = shape_of(context.machine(), side);
    bytes_.resize(static_cast<std::size_t>(shape.banks * shape.entries) * shape.entry_bytes);
    in_.register_b_transport(this, &SlowRam::b_transport);
  }

  tlm::tlm_target_socket<>& target() override { return in_; }

 private:
  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
    unsigned char* const place = &bytes_[transaction.get_address()];
    if (transaction.is_write()) {
      std::memcpy(place, transaction.get_data_ptr(), transaction.get_data_length());
      delay += clock_.length_of(kWriteCycles);
    } else {
      std::memcpy(transaction.get_data_ptr(), place, transaction.get_data_length());
    }
    transaction.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm_utils::simple_target_socket<SlowRam> in_{"in"};
  Clock clock_;
  std::vector<unsigned char> bytes_;
};

template <class Model>
Report replay(const Capture& capture, auto&... more) {
  RunOptions options;
  options.banks = [&](const char* name, const Context& context, BankId side) {
    return side.side == BankSide::kA ? std::make_unique<Model>(name, context, side, more...)
                                     : nullptr;
  };
  return run_capture(capture, options);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: bank_model CAPTURE\n";
    return 2;
  }
  try {
    const Capture capture = load_capture(argv[1]);
    Traffic seen;
    const Report watched = replay<Monitor>(capture, seen);
    std::cout << "monitor: " << watched.cycles() << " cycles, " << seen.written << " writes, "
              << seen.read << " reads\n";
    const Report slow = replay<SlowRam>(capture);
    std::cout << "slow RAMs: " << slow.cycles() << " cycles\n";
    return watched.program_is_wrong() || slow.program_is_wrong() ? 1 : 0;
  } catch (const InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
