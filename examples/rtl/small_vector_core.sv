// A small vector core with the real port and the real results, one element a cycle.
// +bug=NAME switches a bug in, for a testbench to catch. README.md lists them.
module small_vector_core #(
    parameter integer POS_X = 1,
    parameter integer POS_Y = 0,
    parameter integer MEM_X = 0,
    parameter integer MEM_Y = 1
) (
    input logic clk,
    input logic resetn,
    input logic [287:0] noc_in_data,
    input logic noc_in_valid,
    output logic noc_in_busy,
    output logic [287:0] noc_out_data,
    output logic noc_out_valid,
    input logic noc_out_busy,

    // The retirement interface, with two ports: the sequencer's writes, and above them a fill's.
    output logic [31:0] retire_mask,
    output logic [15:0] retire_place,
    output logic [31:0] retire_index,
    output logic [15:0] retire_chunk,
    output logic [1023:0] retire_data,
    output logic [31:0] retire_pc
);
  logic bug_rounding, bug_drop, bug_handshake, bug_loop, bug_carry, bug_tie, bug_dependency;
  logic bug_offset, bug_transfer, bug_stride, retires;

  initial begin : choose_bug
    string bug;
    if (!$value$plusargs("bug=%s", bug)) bug = "none";
    bug_rounding = bug == "rounding";
    bug_drop = bug == "drop";
    bug_handshake = bug == "handshake";
    bug_loop = bug == "loop";
    bug_carry = bug == "carry";
    bug_tie = bug == "tie";
    bug_dependency = bug == "dependency";
    bug_offset = bug == "offset";
    bug_transfer = bug == "transfer";
    bug_stride = bug == "stride";
    if (bug != "none" && {bug_rounding, bug_drop, bug_handshake, bug_loop, bug_carry, bug_tie,
                          bug_dependency, bug_offset, bug_transfer, bug_stride} == 0)
      $fatal(1, "+bug=%s is none of this core's bugs", bug);
    retires = !$test$plusargs("no_retirement");
  end

  logic [255:0] command, fill_word, request_payload;
  logic [31:0] result;
  logic [12:0] request_header;
  logic [7:0] fill_tag;
  logic command_valid, retire, faulted, fill_valid, burst_seen, request_valid, request_taken;

  small_port #(
      .SELF  ({4'(POS_X), 4'(POS_Y)}),
      .MEMORY({4'(MEM_X), 4'(MEM_Y)})
  ) port (.*);

  small_sequencer sequencer (.*);
endmodule
