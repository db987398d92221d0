// Packs flits into pooled transactions.
#include "sc_models/flit_transaction.h"

#include "isa/base/error.h"
#include "sc_models/payload.h"

namespace ktsim {

void refuse_as_flit() {
  throw InputError("a transaction on a mesh link needs a HeaderExtension and 32 bytes of data");
}

FlitPool::Transaction::Transaction(tlm::tlm_mm_interface& pool)
    : tlm::tlm_generic_payload(&pool), extension(new HeaderExtension) {
  set_extension(extension);
}

tlm::tlm_generic_payload& FlitPool::make(const Flit& flit) {
  if (free_.empty()) {
    tlm::tlm_mm_interface& manager = *this;
    free_.push_back(all_.emplace_back(std::make_unique<Transaction>(manager)).get());
  }
  Transaction& transaction = *free_.back();
  free_.pop_back();
  transaction.extension->header = flit.header;
  transaction.extension->origin = flit.origin;
  transaction.payload = flit.payload;
  prepare(transaction, tlm::TLM_WRITE_COMMAND, 0, transaction.payload.bytes());
  transaction.acquire();
  return transaction;
}

void FlitPool::free(tlm::tlm_generic_payload* transaction) {
  free_.push_back(static_cast<Transaction*>(transaction));
}

}  // namespace ktsim
