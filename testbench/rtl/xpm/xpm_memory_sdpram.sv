// A stand-in for Xilinx's simple dual-port RAM, on one clock and with whole-word writes.
// It starts as zeros. A read in the cycle of a write to its address gets the old word.
module xpm_memory_sdpram #(
    parameter integer ADDR_WIDTH_A = 6,
    parameter integer ADDR_WIDTH_B = 6,
    parameter integer WRITE_DATA_WIDTH_A = 32,
    parameter integer BYTE_WRITE_WIDTH_A = 32,
    parameter integer READ_DATA_WIDTH_B = 32,
    parameter integer READ_LATENCY_B = 2,
    parameter CLOCKING_MODE = "common_clock",
    parameter WRITE_MODE_B = "no_change",
    parameter MEMORY_INIT_FILE = "none",
    parameter ECC_MODE = "no_ecc",
    /* verilator lint_off UNUSEDPARAM */  // These change nothing at the ports.
    parameter integer MEMORY_SIZE = 2048,
    parameter MEMORY_PRIMITIVE = "auto",
    parameter integer USE_MEM_INIT = 1,
    parameter integer AUTO_SLEEP_TIME = 0,
    parameter integer CASCADE_HEIGHT = 0,
    parameter integer SIM_ASSERT_CHK = 0,
    parameter WAKEUP_TIME = "disable_sleep"
    /* verilator lint_on UNUSEDPARAM */
) (
    input logic clka,
    input logic ena,
    input logic wea,
    input logic [ADDR_WIDTH_A-1:0] addra,
    input logic [WRITE_DATA_WIDTH_A-1:0] dina,
    input logic enb,
    input logic regceb,
    input logic rstb,
    input logic [ADDR_WIDTH_B-1:0] addrb,
    output logic [READ_DATA_WIDTH_B-1:0] doutb,
    output logic sbiterrb,
    output logic dbiterrb,
    /* verilator lint_off UNUSEDSIGNAL */  // There is one clock, no ECC and no power saving.
    input logic clkb,
    input logic injectsbiterra,
    input logic injectdbiterra,
    input logic sleep
    /* verilator lint_on UNUSEDSIGNAL */
);
  /* verilator lint_off WIDTH */  // Strings of unequal lengths.
  initial begin
    if (READ_LATENCY_B < 0 || READ_LATENCY_B > 2)
      $fatal(1, "%m: this stand-in needs a READ_LATENCY_B of 0, 1 or 2");
    if (READ_DATA_WIDTH_B != WRITE_DATA_WIDTH_A || ADDR_WIDTH_B != ADDR_WIDTH_A)
      $fatal(1, "%m: this stand-in needs READ_DATA_WIDTH_B and ADDR_WIDTH_B equal to port A's");
    if (BYTE_WRITE_WIDTH_A != WRITE_DATA_WIDTH_A)
      $fatal(1, "%m: this stand-in needs BYTE_WRITE_WIDTH_A equal to WRITE_DATA_WIDTH_A");
    if (CLOCKING_MODE != "common_clock")
      $fatal(1, "%m: this stand-in needs CLOCKING_MODE common_clock");
    if (WRITE_MODE_B != "read_first") $fatal(1, "%m: this stand-in needs WRITE_MODE_B read_first");
    if (MEMORY_INIT_FILE != "none") $fatal(1, "%m: this stand-in needs MEMORY_INIT_FILE none");
    if (ECC_MODE != "no_ecc") $fatal(1, "%m: this stand-in needs ECC_MODE no_ecc");
  end
  /* verilator lint_on WIDTH */

  logic [READ_DATA_WIDTH_B-1:0] ram[0:(1<<ADDR_WIDTH_A)-1];
  logic [READ_DATA_WIDTH_B-1:0] latched, registered;

  initial {latched, registered} = 0;
  initial for (integer i = 0; i < 1 << ADDR_WIDTH_A; i++) ram[i] = 0;

  assign doutb = READ_LATENCY_B == 0 ? ram[addrb] : READ_LATENCY_B == 1 ? latched : registered;
  assign {sbiterrb, dbiterrb} = 0;

  // rstb clears only the last stage.
  always @(posedge clka) begin
    if (ena && wea) ram[addra] <= dina;
    if (rstb && READ_LATENCY_B == 1) latched <= 0;
    else if (enb) latched <= ram[addrb];
    if (rstb) registered <= 0;
    else if (regceb) registered <= latched;
  end
endmodule
