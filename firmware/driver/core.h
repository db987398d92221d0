// The control core's address map, which docs/control-core.md describes.
#ifndef KTSIM_DRIVER_CORE_H
#define KTSIM_DRIVER_CORE_H

#include <stdint.h>

#define CORE_CONSOLE (*(volatile uint32_t*)0x10000000)
#define CORE_EXIT (*(volatile uint32_t*)0x10000004)
#define CORE_NEXT_ROUND (*(volatile uint32_t*)0x10000008)
#define CORE_PAGE (*(volatile uint32_t*)0x1000000C)
#define CORE_ROUND ((const struct round*)0x20000000)
#define CORE_CONTROL(mesh) ((void*)(0x30000000 + 0x10000 * (mesh)))
#define CORE_MEMORY ((volatile uint8_t*)0x40000000)

#endif
