// A driver for one mesh, in freestanding C. It touches only the control registers.
#ifndef KTSIM_DRIVER_DRIVER_H
#define KTSIM_DRIVER_DRIVER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { STAGING_SLOTS = 128, FLIT_REGISTERS = 5, MESH_NODES = 256 };
enum { UNIT_CLUSTER = 0x4D47, UNIT_VECTOR_CORE = 0x5643 };
enum { STEP_SEED, STEP_KICK, STEP_AWAIT };
enum { DRIVER_OK = 0, DRIVER_FAULT = -1, DRIVER_NO_ANSWER = -2 };

// A node is a byte: y in the high four bits, x in the low.
struct unit {
  uint8_t node;
  uint16_t type;
};

struct step {
  uint32_t kind;
  uint32_t node;
  uint32_t base;   // A kick's first slot.
  uint32_t count;  // Of credits, of flits, or of further signals to wait for.
};

// The steps follow it in the table that the control core is given.
struct round {
  uint32_t valid;  // Zero if no round is left.
  uint32_t mesh;
  uint32_t slot_count;
  uint32_t step_count;
  uint64_t slots[STAGING_SLOTS][FLIT_REGISTERS];  // The payload, low part first, then the header.
};

// Asks every coordinate what it is. Returns the number of units, or `DRIVER_NO_ANSWER`.
int driver_enumerate(void* card, struct unit units[MESH_NODES]);

// Stages the round's flits, and takes its steps. `DRIVER_FAULT` says that the signal which ended
// some await was a fault: a node's register keeps only the last.
int driver_run(void* card, const struct round* round, const struct step* steps);

#ifdef __cplusplus
}
#endif
#endif
