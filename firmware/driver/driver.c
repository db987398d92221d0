// Enumerates a mesh through the mailbox, and stages, kicks and awaits a round.
#include "driver.h"

#include "platform.h"

enum {
  CAPS = 0x10,
  PROG_DST = 0x40,
  PROG_LEN = 0x48,
  PROG_KICK = 0x50,
  PROG_STAT = 0x58,
  PROG_CRED = 0x60,
  PROG_BASE = 0x68,
  TX_FLIT = 0x100,
  TX_KICK = 0x140,
  RX_FLIT = 0x180,
  RX_POP = 0x1C0,
  RX_STATUS = 0x1C8,
  NODE_STATUS = 0x1000,
  STAGING = 0x2000,
};
enum { PROG_RUNNING = 1, RX_EMPTY = 1 << 16, SIGNAL_FAULT = 4, CONTROL_REPLY = 2 };
enum { HEADER_INSTRUCTION = 5 << 12, HEADER_CONTROL = 7 << 12, HEADER_LAST = 1 << 3 };
// The dispatch agent answers at the first memory port, which is at (0,1) in the shipped meshes.
enum { AGENT = 0x10 };
// An empty coordinate never answers. This many reads outlast a round trip across the mesh.
enum { REPLY_POLLS = 32 };

// A header has x above y, the other way round from a register.
static uint32_t header_node(uint32_t node) { return (node & 15) << 4 | node >> 4; }

static void write_flit(void* card, uint32_t offset, const uint64_t payload[4], uint64_t header) {
  for (uint32_t part = 0; part < 4; ++part) platform_write(card, offset + 8 * part, payload[part]);
  platform_write(card, offset + 8 * 4, header);
}

// Returns the type of the unit at `node`, zero if none is there, or `DRIVER_NO_ANSWER`.
static int probe(void* card, uint32_t node) {
  static const uint64_t read_caps[4] = {0};
  write_flit(card, TX_FLIT, read_caps,
             header_node(node) << 24 | header_node(AGENT) << 16 | HEADER_CONTROL | HEADER_LAST);
  platform_write(card, TX_KICK, 1);
  for (int poll = 0; poll < REPLY_POLLS; ++poll) {
    uint64_t status, reply, header;
    if (!platform_read(card, RX_STATUS, &status)) return DRIVER_NO_ANSWER;
    if (status & RX_EMPTY) continue;
    if (!platform_read(card, RX_FLIT + 8 * 3, &reply) ||
        !platform_read(card, RX_FLIT + 8 * 4, &header)) {
      return DRIVER_NO_ANSWER;
    }
    platform_write(card, RX_POP, 1);
    // A memory port hands the question itself back, and a flit for a coordinate beyond the mesh
    // ends up at another node.
    const bool is_reply = reply >> 56 == CONTROL_REPLY && (header >> 16 & 255) == header_node(node);
    return is_reply ? (uint16_t)(reply >> 32) : 0;
  }
  return 0;
}

int driver_enumerate(void* card, struct unit units[MESH_NODES]) {
  uint64_t caps;
  if (!platform_read(card, CAPS, &caps)) return DRIVER_NO_ANSWER;
  // Units hang off the routers, and off the edges of their grid.
  const uint32_t edge = (uint32_t)(caps >> 32 & 15) + 1;
  int count = 0;
  for (uint32_t node = 0; node < MESH_NODES; ++node) {
    if (node % 16 > edge || node / 16 > edge) continue;
    const int type = probe(card, node);
    if (type < 0) return type;
    if (type > 0) units[count++] = (struct unit){(uint8_t)node, (uint16_t)type};
  }
  return count;
}

// The last flit of a kick is marked. A slot that two kicks share keeps the first one's mark.
static void stage(void* card, const struct round* round, const struct step* steps) {
  uint32_t staged[STAGING_SLOTS / 32] = {0};
  for (const struct step* step = steps; step < steps + round->step_count; ++step) {
    if (step->kind != STEP_KICK) continue;
    const uint32_t end = step->base + step->count;
    for (uint32_t slot = step->base; slot < end; ++slot) {
      if (staged[slot / 32] >> slot % 32 & 1) continue;
      staged[slot / 32] |= 1U << slot % 32;
      const uint64_t* flit = round->slots[slot];
      write_flit(card, STAGING + 8 * FLIT_REGISTERS * slot, flit,
                 flit[4] | HEADER_INSTRUCTION | (slot + 1 == end ? HEADER_LAST : 0));
    }
  }
}

// The agent ignores a kick while the dispatch before still runs.
static bool kick(void* card, const struct step* step) {
  uint64_t status;
  do {
    if (!platform_read(card, PROG_STAT, &status)) return false;
  } while (status & PROG_RUNNING);
  platform_write(card, PROG_DST, step->node);
  platform_write(card, PROG_BASE, step->base);
  platform_write(card, PROG_LEN, step->count);
  platform_write(card, PROG_KICK, 1);
  return true;
}

static uint16_t signals(uint64_t node_status) { return (uint16_t)(node_status >> 8); }

int driver_run(void* card, const struct round* round, const struct step* steps) {
  const struct step* const end = steps + round->step_count;
  uint64_t status;
  // Nothing resets a node's count of signals, so an await counts from where the last one ended.
  uint16_t counted[MESH_NODES];
  for (const struct step* step = steps; step < end; ++step) {
    if (step->kind != STEP_AWAIT) continue;
    if (!platform_read(card, NODE_STATUS + 8 * step->node, &status)) return DRIVER_NO_ANSWER;
    counted[step->node] = signals(status);
  }
  stage(card, round, steps);

  int result = DRIVER_OK;
  for (const struct step* step = steps; step < end; ++step) {
    if (step->kind == STEP_SEED) platform_write(card, PROG_CRED, step->count);
    if (step->kind == STEP_KICK && !kick(card, step)) return DRIVER_NO_ANSWER;
    if (step->kind != STEP_AWAIT) continue;
    do {
      if (!platform_read(card, NODE_STATUS + 8 * step->node, &status)) return DRIVER_NO_ANSWER;
    } while ((uint16_t)(signals(status) - counted[step->node]) < step->count);
    counted[step->node] += step->count;
    if (status >> 56 == SIGNAL_FAULT) result = DRIVER_FAULT;
  }
  return result;
}
