// A stand-in for Xilinx's true dual-port RAM, on one clock and with ports of one width.
// It starts as zeros. A read of a word that the other port is writing gets the old word, and of two
// writes to one byte port B's stays. The vendor's RAM defines neither.
module xpm_memory_tdpram #(
    parameter integer ADDR_WIDTH_A = 6,
    parameter integer ADDR_WIDTH_B = 6,
    parameter integer WRITE_DATA_WIDTH_A = 32,
    parameter integer WRITE_DATA_WIDTH_B = 32,
    parameter integer READ_DATA_WIDTH_A = 32,
    parameter integer READ_DATA_WIDTH_B = 32,
    parameter integer BYTE_WRITE_WIDTH_A = 32,
    parameter integer BYTE_WRITE_WIDTH_B = 32,
    parameter integer READ_LATENCY_A = 2,
    parameter integer READ_LATENCY_B = 2,
    parameter CLOCKING_MODE = "common_clock",
    parameter WRITE_MODE_A = "no_change",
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
    parameter integer USE_EMBEDDED_CONSTRAINT = 0,
    parameter WAKEUP_TIME = "disable_sleep"
    /* verilator lint_on UNUSEDPARAM */
) (
    input logic clka,
    input logic rsta,
    input logic ena,
    input logic regcea,
    input logic [WRITE_DATA_WIDTH_A/BYTE_WRITE_WIDTH_A-1:0] wea,
    input logic [ADDR_WIDTH_A-1:0] addra,
    input logic [WRITE_DATA_WIDTH_A-1:0] dina,
    output logic [READ_DATA_WIDTH_A-1:0] douta,
    input logic rstb,
    input logic enb,
    input logic regceb,
    input logic [WRITE_DATA_WIDTH_B/BYTE_WRITE_WIDTH_B-1:0] web,
    input logic [ADDR_WIDTH_B-1:0] addrb,
    input logic [WRITE_DATA_WIDTH_B-1:0] dinb,
    output logic [READ_DATA_WIDTH_B-1:0] doutb,
    output logic sbiterra,
    output logic dbiterra,
    output logic sbiterrb,
    output logic dbiterrb,
    /* verilator lint_off UNUSEDSIGNAL */  // There is one clock, no ECC and no power saving.
    input logic clkb,
    input logic injectsbiterra,
    input logic injectdbiterra,
    input logic injectsbiterrb,
    input logic injectdbiterrb,
    input logic sleep
    /* verilator lint_on UNUSEDSIGNAL */
);
  localparam integer WIDTH = WRITE_DATA_WIDTH_A;

  /* verilator lint_off WIDTH */  // Strings of unequal lengths.
  localparam bit READS_FIRST_A = WRITE_MODE_A == "read_first";
  localparam bit READS_FIRST_B = WRITE_MODE_B == "read_first";
  localparam bit WRITES_FIRST_A = WRITE_MODE_A == "write_first";
  localparam bit WRITES_FIRST_B = WRITE_MODE_B == "write_first";

  initial begin
    if (READ_LATENCY_A < 1 || READ_LATENCY_A > 2 || READ_LATENCY_B < 1 || READ_LATENCY_B > 2)
      $fatal(1, "%m: this stand-in needs a READ_LATENCY_A and a READ_LATENCY_B of 1 or 2");
    if (WRITE_DATA_WIDTH_B != WIDTH || READ_DATA_WIDTH_A != WIDTH || READ_DATA_WIDTH_B != WIDTH)
      $fatal(1, "%m: this stand-in needs each DATA_WIDTH equal to WRITE_DATA_WIDTH_A");
    if (ADDR_WIDTH_B != ADDR_WIDTH_A)
      $fatal(1, "%m: this stand-in needs ADDR_WIDTH_B equal to ADDR_WIDTH_A");
    if (!READS_FIRST_A && !WRITES_FIRST_A && WRITE_MODE_A != "no_change" ||
        !READS_FIRST_B && !WRITES_FIRST_B && WRITE_MODE_B != "no_change")
      $fatal(1, "%m: a WRITE_MODE is no_change, read_first or write_first");
    if (CLOCKING_MODE != "common_clock")
      $fatal(1, "%m: this stand-in needs CLOCKING_MODE common_clock");
    if (MEMORY_INIT_FILE != "none") $fatal(1, "%m: this stand-in needs MEMORY_INIT_FILE none");
    if (ECC_MODE != "no_ecc") $fatal(1, "%m: this stand-in needs ECC_MODE no_ecc");
  end
  /* verilator lint_on WIDTH */

  logic [WIDTH-1:0] ram[0:(1<<ADDR_WIDTH_A)-1];
  logic [WIDTH-1:0] latched_a, latched_b, registered_a, registered_b;

  initial {latched_a, latched_b, registered_a, registered_b} = 0;
  initial for (integer i = 0; i < 1 << ADDR_WIDTH_A; i++) ram[i] = 0;

  wire [WIDTH-1:0] mask_a, mask_b;
  for (genvar i = 0; i < WIDTH; i++) begin : masks
    assign mask_a[i] = ena && wea[i/BYTE_WRITE_WIDTH_A];
    assign mask_b[i] = enb && web[i/BYTE_WRITE_WIDTH_B];
  end
  wire [WIDTH-1:0] new_a = dina & mask_a | ram[addra] & ~mask_a;
  wire [WIDTH-1:0] new_b = dinb & mask_b | (addra == addrb ? new_a : ram[addrb]) & ~mask_b;

  assign douta = READ_LATENCY_A == 1 ? latched_a : registered_a;
  assign doutb = READ_LATENCY_B == 1 ? latched_b : registered_b;
  assign {sbiterra, dbiterra, sbiterrb, dbiterrb} = 0;

  // A port's reset clears only its last stage.
  always @(posedge clka) begin
    if (mask_a != 0) ram[addra] <= new_a;
    if (mask_b != 0) ram[addrb] <= new_b;

    if (rsta && READ_LATENCY_A == 1) latched_a <= 0;
    else if (ena && (mask_a == 0 || READS_FIRST_A)) latched_a <= ram[addra];
    else if (ena && WRITES_FIRST_A) latched_a <= new_a;
    if (rsta) registered_a <= 0;
    else if (regcea) registered_a <= latched_a;

    if (rstb && READ_LATENCY_B == 1) latched_b <= 0;
    else if (enb && (mask_b == 0 || READS_FIRST_B)) latched_b <= ram[addrb];
    else if (enb && WRITES_FIRST_B) latched_b <= new_b;
    if (rstb) registered_b <= 0;
    else if (regceb) registered_b <= latched_b;
  end
endmodule
