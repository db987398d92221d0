// Digests each kind of operation.
#include "testbench/input/capture_digest.h"

#include "testbench/io/digest.h"

namespace ktsim {
namespace {

/// Each part goes in with its kind and size, so that no two captures run together into one text.
struct OpDigest {
  Digest& digest;

  void operator()(const WriteOp& op) const {
    digest.add(fmt::format("write {} {};", op.address.value, op.bytes.size()));
    digest.add(op.bytes);
  }
  void operator()(const ReadOp& op) const {
    digest.add(fmt::format("read {} {};", op.address.value, op.size));
  }
  void operator()(const SetOp& op) const {
    digest.add(fmt::format("set {} {} {};", op.mesh, op.offset, op.value));
  }
  void operator()(const PollOp& op) const {
    digest.add(fmt::format("poll {} {} {} {};", op.mesh, op.offset, op.mask, op.value));
  }
  void operator()(const Artifact& round) const {
    if (round.mesh != 0) digest.add(fmt::format("mesh {};", round.mesh));
    digest.add(fmt::format("round {};", round.slots.size()));
    for (const Artifact::Slot& slot : round.slots) {
      digest.add(std::as_bytes(std::span(slot.payload.limbs)));
      digest.add(std::as_bytes(std::span(&slot.header, 1)));
    }
    for (const Step& step : round.steps) std::visit(*this, step);
  }
  void operator()(const Seed& seed) const { digest.add(fmt::format("seed {};", seed.credit)); }
  void operator()(const Kick& kick) const {
    digest.add(fmt::format("kick {} {} {};", kick.node.packed(), kick.base, kick.count));
  }
  void operator()(const Await& await) const {
    digest.add(fmt::format("await {} {};", await.node.packed(), await.count));
  }
  void operator()(const Barrier& /*barrier*/) const { digest.add("barrier;"); }
};

}  // namespace

std::string digest_of_ops(const Capture& capture) {
  Digest digest;
  for (const Op& op : capture.ops) std::visit(OpDigest{digest}, op);
  return digest.hex();
}

}  // namespace ktsim
