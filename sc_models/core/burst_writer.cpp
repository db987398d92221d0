// The two burst buffers and the register in front of the port.
#include "sc_models/core/burst_writer.h"

namespace ktsim {

void BurstWriter::step(const std::optional<DrainQueue::Item>& arriving, bool more_to_come) {
  if (sending_) {
    if (!flit_) make_flit(*sending_);
  } else if (!arriving && collecting_.count > 0 && (!has_room() || !more_to_come)) {
    sending_ = collecting_;
    flits_made_ = collecting_.count = 0;
    agenda_.again();
  }
  if (arriving) {
    if (collecting_.count == 0) collecting_.first = arriving->index;
    collecting_.words[collecting_.count++] = arriving->word;
  }
}

void BurstWriter::make_flit(const Buffer& burst) {
  const int index = flits_made_++;
  const bool last = index == burst.count;
  flit_ = index == 0 ? target_.descriptor(burst.first, burst.count)
                     : target_.data(burst.words[index - 1], last);
  if (last) sending_.reset();
  agenda_.again();
}

}  // namespace ktsim
