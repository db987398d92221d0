// The platform of a host program: `card` is a `ktsim_machine` of libktsim.so.
#include "ktsim.h"
#include "platform.h"

// It fails on a poll that can never end, and `ktsim_message` then says what the units wait for.
bool platform_read(void* card, uint32_t offset, uint64_t* value) {
  return ktsim_machine_read64(card, offset, value) == KTSIM_OK;
}

// A machine that refuses a write refuses the next read too.
void platform_write(void* card, uint32_t offset, uint64_t value) {
  ktsim_machine_write64(card, offset, value);
}
