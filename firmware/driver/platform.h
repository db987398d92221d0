// All that the driver needs of its platform: a mesh's 64-bit control registers, by byte offset.
#ifndef KTSIM_DRIVER_PLATFORM_H
#define KTSIM_DRIVER_PLATFORM_H

#include <stdbool.h>
#include <stdint.h>

// `card` is whatever the platform knows a mesh by. A read fails if the platform has given up on it.
bool platform_read(void* card, uint32_t offset, uint64_t* value);
void platform_write(void* card, uint32_t offset, uint64_t value);

#endif
