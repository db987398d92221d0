// Counts each sender's words down.
#include "testbench/hazards/memory/write_bursts.h"

#include <string>

#include "isa/flit/payloads.h"

namespace ktsim {
namespace {

constexpr const char* kTooFewWords = "A write has fewer words than its descriptor says.";

}  // namespace

void WriteBursts::on(const WriteFlitTaken& event) {
  const Flit& flit = event.flit;
  Open& open = senders_[flit.header.src];
  if (flit.header.type == FlitType::kWriteRequest) {
    if (open.words_left != 0) report(open, event.cycle, kTooFewWords);
    open = {flit.origin, event.port, decode<WriteRequest>(flit.payload).len + 1};
    if (open.words_left > kBurstWords)
      report(open, event.cycle, "A write's descriptor asks for more than 8 words.");
  } else if (open.words_left == 0) {
    report({flit.origin, event.port}, event.cycle, "A word to write comes with no descriptor.");
  } else {
    --open.words_left;
  }
}

void WriteBursts::finish() {
  senders_.for_each([&](NodeId /*sender*/, const Open& open) {
    if (open.words_left != 0) report(open, kNever, kTooFewWords);
  });
}

void WriteBursts::report(const Open& burst, Cycle cycle, const char* what) {
  findings_.report({.hazard = Hazard::kMalformedWriteBurst,
                    .blamed = burst.origin,
                    .cycle = cycle,
                    .at = burst.port},
                   [what](const Extent& /*extent*/) { return std::string(what); });
}

}  // namespace ktsim
