// The functions of libktsim.so, by DPI-C. testbench/capi/ktsim.h describes each.

/* verilator lint_off UNUSEDPARAM */
package ktsim_pkg;
  localparam int KTSIM_ABI_VERSION = 2;
  localparam int KTSIM_OK = 0, KTSIM_MISMATCH = 1, KTSIM_BAD_INPUT = 2, KTSIM_BUG = 70;
  localparam int KTSIM_VECTOR = 0, KTSIM_SCALAR = 1, KTSIM_PREDICATE = 2, KTSIM_L1_WORD = 3;
  localparam int KTSIM_ENTRY_A = 4, KTSIM_ENTRY_B = 5, KTSIM_ACCUMULATOR = 6;
  localparam int KTSIM_TIMED = 0, KTSIM_FAST = 1;

  typedef bit [287:0] flit_t;
  typedef bit [255:0] word_t;
  typedef bit [15:0][31:0] lanes_t;
  // A block of 32 elements, the first lowest.
  typedef bit [31:0][15:0] fp16_block_t;
  typedef bit [31:0][7:0] integer_block_t;

  import "DPI-C" ktsim_dpi_abi_version = function int ktsim_abi_version();
  import "DPI-C" ktsim_dpi_message = function string ktsim_message();

  import "DPI-C" ktsim_dpi_unit_create = function int ktsim_unit_create(
    input string machine, input string settings, input int x, input int y, output chandle unit);
  import "DPI-C" ktsim_dpi_unit_destroy = function void ktsim_unit_destroy(input chandle unit);
  import "DPI-C" ktsim_dpi_unit_clock = function int ktsim_unit_clock(
    input chandle unit, input longint cycle,
    input flit_t in_flit, input int in_valid, input int in_busy,
    input flit_t out_flit, input int out_valid, input int out_busy);
  import "DPI-C" ktsim_dpi_unit_push = function int ktsim_unit_push(
    input chandle unit, input longint cycle, input flit_t flit);
  import "DPI-C" ktsim_dpi_unit_check = function int ktsim_unit_check(
    input chandle unit, input longint cycle, input flit_t flit);
  import "DPI-C" ktsim_dpi_unit_retire = function int ktsim_unit_retire(
    input chandle unit, input longint cycle, input int place, input int index, input int chunk,
    input int mask, input lanes_t values, input int pc);
  import "DPI-C" ktsim_dpi_unit_overdue =
  function int ktsim_unit_overdue(input chandle unit, input longint cycle);
  import "DPI-C" ktsim_dpi_unit_finish = function int ktsim_unit_finish(input chandle unit);
  import "DPI-C" ktsim_dpi_unit_inspect = function int ktsim_unit_inspect(
    input chandle unit, input int place, input int index, input int element,
    output int unsigned value);

  import "DPI-C" ktsim_dpi_machine_create = function int ktsim_machine_create(
    input string machine, input string settings, input int mode, output chandle card);
  import "DPI-C" ktsim_dpi_machine_destroy =
  function void ktsim_machine_destroy(input chandle card);
  import "DPI-C" ktsim_dpi_machine_read64 = function int ktsim_machine_read64(
    input chandle card, input int unsigned offset, output longint unsigned value);
  import "DPI-C" ktsim_dpi_machine_write64 = function int ktsim_machine_write64(
    input chandle card, input int unsigned offset, input longint unsigned value);
  import "DPI-C" ktsim_dpi_machine_begin_region =
  function int ktsim_machine_begin_region(input chandle card, input string name);
  import "DPI-C" ktsim_dpi_machine_end_region =
  function int ktsim_machine_end_region(input chandle card);
  import "DPI-C" ktsim_dpi_machine_name_kernel = function int ktsim_machine_name_kernel(
    input chandle card, input string kernel, input string caller);
  import "DPI-C" ktsim_dpi_machine_name_tensor = function int ktsim_machine_name_tensor(
    input chandle card, input string name, input longint unsigned address,
    input longint unsigned size);
  import "DPI-C" ktsim_dpi_machine_set_mode =
  function int ktsim_machine_set_mode(input chandle card, input int mode);
  import "DPI-C" ktsim_dpi_machine_save =
  function int ktsim_machine_save(input chandle card, input string path);
  import "DPI-C" ktsim_dpi_machine_restore =
  function int ktsim_machine_restore(input chandle card, input string path);
  import "DPI-C" ktsim_dpi_machine_save_report =
  function int ktsim_machine_save_report(input chandle card, input string path);
  import "DPI-C" ktsim_dpi_machine_cycles =
  function int ktsim_machine_cycles(input chandle card, output longint cycles);
  localparam int KTSIM_VERDICT_SOUND = 0, KTSIM_VERDICT_WRONG = 1, KTSIM_VERDICT_UNCHECKED = 2;
  import "DPI-C" ktsim_dpi_machine_verdict =
  function int ktsim_machine_verdict(input chandle card, output int verdict);
  import "DPI-C" ktsim_dpi_machine_saturated =
  function int ktsim_machine_saturated(input chandle card, output longint elements);

  // DPI passes only vectors of a fixed width, so memory goes a word at a time.
  import "DPI-C" ktsim_dpi_machine_read_block = function int read_block(
    input chandle card, input longint unsigned address, output word_t data,
    input longint unsigned size);
  import "DPI-C" ktsim_dpi_machine_write_block = function int write_block(
    input chandle card, input longint unsigned address, input word_t data,
    input longint unsigned size);

  function automatic int ktsim_machine_read_word(
      input chandle card, input longint unsigned address, output word_t data);
    return read_block(card, address, data, 32);
  endfunction

  function automatic int ktsim_machine_write_word(
      input chandle card, input longint unsigned address, input word_t data);
    return write_block(card, address, data, 32);
  endfunction

  import "DPI-C" ktsim_dpi_quantise = function byte unsigned ktsim_quantise(
    input fp16_block_t fp16, output integer_block_t integers);
  import "DPI-C" pure ktsim_dpi_accumulate = function int unsigned ktsim_accumulate(
    input int unsigned accumulator, input integer_block_t a, input byte unsigned a_scale,
    input integer_block_t b, input byte unsigned b_scale, input byte unsigned anchor);
  import "DPI-C" pure ktsim_dpi_add_accumulators = function int unsigned ktsim_add_accumulators(
    input int unsigned a, input int unsigned b);
  import "DPI-C" pure ktsim_dpi_drain =
  function shortint unsigned ktsim_drain(input int unsigned accumulator);

  import "DPI-C" pure ktsim_dpi_fma = function int unsigned ktsim_fma(
    input int unsigned a, input int unsigned b, input int unsigned c);
  import "DPI-C" pure ktsim_dpi_exp2 = function int unsigned ktsim_exp2(input int unsigned x);
  import "DPI-C" pure ktsim_dpi_log2 = function int unsigned ktsim_log2(input int unsigned x);
  import "DPI-C" pure ktsim_dpi_inv = function int unsigned ktsim_inv(input int unsigned x);
  import "DPI-C" pure ktsim_dpi_rsqrt = function int unsigned ktsim_rsqrt(input int unsigned x);
  import "DPI-C" pure ktsim_dpi_from_fp16 =
  function int unsigned ktsim_from_fp16(input shortint unsigned fp16);
  import "DPI-C" pure ktsim_dpi_to_fp16 =
  function shortint unsigned ktsim_to_fp16(input int unsigned x);
  import "DPI-C" pure ktsim_dpi_from_fp32 =
  function int unsigned ktsim_from_fp32(input int unsigned fp32);
  import "DPI-C" pure ktsim_dpi_to_fp32 = function int unsigned ktsim_to_fp32(input int unsigned x);
  import "DPI-C" ktsim_dpi_alu = function int ktsim_alu(
    input chandle unit, input int opcode, input int unsigned a, input int unsigned b,
    input int unsigned c, output int unsigned result);
endpackage
/* verilator lint_on UNUSEDPARAM */
