// The platform of the control core: `card` points at a mesh's control window.
#include "platform.h"

// The low half comes first both ways. Reading it samples the whole register.
bool platform_read(void* card, uint32_t offset, uint64_t* value) {
  const volatile uint32_t* halves = (volatile uint32_t*)card + offset / 4;
  const uint32_t low = halves[0];
  *value = (uint64_t)halves[1] << 32 | low;
  return true;
}

// Writing the high half writes the whole register.
void platform_write(void* card, uint32_t offset, uint64_t value) {
  volatile uint32_t* halves = (volatile uint32_t*)card + offset / 4;
  halves[0] = (uint32_t)value;
  halves[1] = (uint32_t)(value >> 32);
}
