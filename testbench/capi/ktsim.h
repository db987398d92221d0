/* The C interface of libktsim.so: a unit to hold RTL against, a whole machine, and the datapaths.
 * docs/dpi.md describes it. A flit is nine words, least significant first, as DPI passes a
 * bit [287:0]. Instances share nothing, and each may be used by one thread at a time. */
#ifndef KTSIM_H
#define KTSIM_H

#include <stdint.h>

/* Later versions only add functions. */
#define KTSIM_ABI_VERSION 2

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* What a function returns, unless it says otherwise. These are the command's exit statuses too. */
enum { KTSIM_OK = 0, KTSIM_MISMATCH = 1, KTSIM_WRONG = 1, KTSIM_BAD_INPUT = 2, KTSIM_BUG = 70 };

int ktsim_abi_version(void);
/* Why this thread's last failed call failed. The text lasts until its next failure. */
const char* ktsim_message(void);

/* ---- One cluster or vector core.
 * `machine` is what --machine takes, and `settings` is KEY=VALUE pairs split by semicolons: the
 * machine's keys, and step_limit. Either may be null or empty. The mesh says which kind of unit is
 * at (x, y), and its memory port. */
typedef struct ktsim_unit ktsim_unit;

int ktsim_unit_create(const char* machine, const char* settings, int x, int y, ktsim_unit** unit);
void ktsim_unit_destroy(ktsim_unit* unit);

/* Call this at each rising edge, or else the next two for each flit that moves. */
int ktsim_unit_clock(ktsim_unit* unit, int64_t cycle, const uint32_t in_flit[9], int in_valid,
                     int in_busy, const uint32_t out_flit[9], int out_valid, int out_busy);
int ktsim_unit_push(ktsim_unit* unit, int64_t cycle, const uint32_t flit[9]);
int ktsim_unit_check(ktsim_unit* unit, int64_t cycle, const uint32_t flit[9]);
/* A mismatch if the model could have sent a flit, by `cycle` or ever, that the design has not. */
int ktsim_unit_overdue(ktsim_unit* unit, int64_t cycle);
int ktsim_unit_finish(ktsim_unit* unit);

enum {
  KTSIM_VECTOR,     /* register `index`, element 0..127: E8M15 */
  KTSIM_SCALAR,     /* register `index`, element 0: E8M15 */
  KTSIM_PREDICATE,  /* register `index`, element 0..127: a bit */
  KTSIM_L1_WORD,    /* a vector core's word `index`, element 0..15: 16 bits */
  KTSIM_ENTRY_A,    /* entry `index`, counted through the banks. Element 32 * block + k is a */
  KTSIM_ENTRY_B,    /*   7-bit integer, and element 128 + block is a scale. */
  KTSIM_ACCUMULATOR /* sub-tile `index`, element 4 * row + column: 22 bits */
};
/* The retirement interface. The design writes the elements in `mask` of the sixteen from
 * 16 * `chunk` on, at any place but an entry. A `pc` below zero is not compared. The design may be
 * ahead of the model, so a later call may be the one that returns this write's mismatch. */
int ktsim_unit_retire(ktsim_unit* unit, int64_t cycle, int place, int index, int chunk, int mask,
                      const uint32_t values[16], int pc);
/* Reads the model's state, once it has done all that it can with the flits so far. */
int ktsim_unit_inspect(ktsim_unit* unit, int place, int index, int element, uint32_t* value);

/* ---- A whole machine, as its host sees it.
 * Its settings may also be allow=ID,ID and check=false, as for `ktsim run`. */
typedef struct ktsim_machine ktsim_machine;
enum { KTSIM_TIMED, KTSIM_FAST };

int ktsim_machine_create(const char* machine, const char* settings, int mode, ktsim_machine** out);
void ktsim_machine_destroy(ktsim_machine* machine);
/* A control register, by its byte offset. Each access takes `host_access_cycles`. */
int ktsim_machine_read64(ktsim_machine* machine, uint32_t offset, uint64_t* value);
int ktsim_machine_write64(ktsim_machine* machine, uint32_t offset, uint64_t value);
/* Memory, at the addresses that instructions use. Writes in flight land first.
 * A read gives its bytes and KTSIM_WRONG if the program has done harm since the last one. */
int ktsim_machine_read_block(ktsim_machine* machine, uint64_t address, void* bytes, uint64_t size);
int ktsim_machine_write_block(ktsim_machine* machine, uint64_t address, const void* bytes,
                              uint64_t size);
/* Names for findings and profiles. They hold from the next round or access of memory on. Regions
 * nest. A null or empty `kernel` or `caller`, as in "main.c:12", stands for none. */
int ktsim_machine_begin_region(ktsim_machine* machine, const char* name);
int ktsim_machine_end_region(ktsim_machine* machine);
int ktsim_machine_name_kernel(ktsim_machine* machine, const char* kernel, const char* caller);
int ktsim_machine_name_tensor(ktsim_machine* machine, const char* name, uint64_t address,
                              uint64_t size);
/* From the next round on. The machine's cycles then count only the timed rounds. */
int ktsim_machine_set_mode(ktsim_machine* machine, int mode);
/* A checkpoint, between rounds. Only a new machine with the same keys can restore one. */
int ktsim_machine_save(ktsim_machine* machine, const char* path);
int ktsim_machine_restore(ktsim_machine* machine, const char* path);
/* Writes the report of all that it has run, as JSON. */
int ktsim_machine_save_report(ktsim_machine* machine, const char* path);
/* The sum over the rounds so far, or -1 in the fast mode. */
int ktsim_machine_cycles(ktsim_machine* machine, int64_t* cycles);
/* Of all that it has run. Unless that is sound, ktsim_message says why. */
enum { KTSIM_VERDICT_SOUND, KTSIM_VERDICT_WRONG, KTSIM_VERDICT_UNCHECKED };
int ktsim_machine_verdict(ktsim_machine* machine, int* verdict);
/* The elements that have been clamped to 65504. */
int ktsim_machine_saturated(ktsim_machine* machine, int64_t* elements);

/* ---- The datapaths, with the hardware's bits. These return their result. No array may be null. */

/* Thirty-two fp16 values to 7-bit integers, each in a byte with its sign. Returns their scale. */
uint8_t ktsim_quantise(const uint16_t fp16[32], int8_t integers[32]);
/* Adds the product of two blocks to a 22-bit accumulator. An anchor of 40 gives the true product.
 */
uint32_t ktsim_accumulate(uint32_t accumulator, const int8_t a[32], uint8_t a_scale,
                          const int8_t b[32], uint8_t b_scale, uint8_t anchor);
uint32_t ktsim_add_accumulators(uint32_t a, uint32_t b);
uint16_t ktsim_drain(uint32_t accumulator);

/* E8M15 values are in bits 23:0. */
uint32_t ktsim_fma(uint32_t a, uint32_t b, uint32_t c);
uint32_t ktsim_exp2(uint32_t x);
uint32_t ktsim_log2(uint32_t x);
uint32_t ktsim_inv(uint32_t x);
uint32_t ktsim_rsqrt(uint32_t x);
uint32_t ktsim_from_fp16(uint16_t fp16);
uint16_t ktsim_to_fp16(uint32_t x);
uint32_t ktsim_from_fp32(uint32_t fp32);
uint32_t ktsim_to_fp32(uint32_t x);

/* One lane's result for any ALU opcode, 0 to 17, under `unit`'s erratum switches. A null unit has
 * the default ones. This one returns a status. */
int ktsim_alu(const ktsim_unit* unit, int opcode, uint32_t a, uint32_t b, uint32_t c,
              uint32_t* result);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
