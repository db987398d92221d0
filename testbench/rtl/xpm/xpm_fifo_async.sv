// A stand-in for Xilinx's asynchronous FIFO, in first-word-fall-through mode.
// It holds FIFO_WRITE_DEPTH + 1 words. On one clock, a word written or a slot freed in cycle t is
// seen on the other side in t + 1 + CDC_SYNC_STAGES; the vendor's macro takes a few cycles more.
// Hold rst over a rising edge of each clock.
module xpm_fifo_async #(
    parameter integer FIFO_WRITE_DEPTH = 2048,
    parameter integer WRITE_DATA_WIDTH = 32,
    parameter integer READ_DATA_WIDTH = 32,
    parameter integer CDC_SYNC_STAGES = 2,
    parameter READ_MODE = "std",
    parameter integer FIFO_READ_LATENCY = 1,
    parameter USE_ADV_FEATURES = "0707",
    parameter ECC_MODE = "no_ecc",
    parameter DOUT_RESET_VALUE = "0",
    parameter integer FULL_RESET_VALUE = 0,
    /* verilator lint_off UNUSEDPARAM */  // These change nothing at the ports.
    parameter FIFO_MEMORY_TYPE = "auto",
    parameter integer CASCADE_HEIGHT = 0,
    parameter integer PROG_EMPTY_THRESH = 10,
    parameter integer PROG_FULL_THRESH = 10,
    parameter integer RELATED_CLOCKS = 0,
    parameter integer SIM_ASSERT_CHK = 0,
    parameter EN_SIM_ASSERT_ERR = "warning",
    parameter integer WAKEUP_TIME = 0
    /* verilator lint_on UNUSEDPARAM */
) (
    input logic rst,
    input logic wr_clk,
    input logic wr_en,
    input logic [WRITE_DATA_WIDTH-1:0] din,
    output logic full,
    output logic wr_rst_busy,
    input logic rd_clk,
    input logic rd_en,
    output logic [READ_DATA_WIDTH-1:0] dout,
    output logic empty,
    output logic rd_rst_busy,
    /* verilator lint_off UNUSEDSIGNAL */  // There is no ECC and no power saving.
    input logic injectsbiterr,
    input logic injectdbiterr,
    input logic sleep
    /* verilator lint_on UNUSEDSIGNAL */
);
  localparam integer BITS = $clog2(FIFO_WRITE_DEPTH) + 1;
  localparam integer CROSSING = BITS * CDC_SYNC_STAGES;

  /* verilator lint_off WIDTH */  // Strings of unequal lengths.
  initial begin
    if (READ_MODE != "fwft" || FIFO_READ_LATENCY != 0)
      $fatal(1, "%m: this stand-in needs READ_MODE fwft and FIFO_READ_LATENCY 0");
    if (READ_DATA_WIDTH != WRITE_DATA_WIDTH)
      $fatal(1, "%m: this stand-in needs READ_DATA_WIDTH equal to WRITE_DATA_WIDTH");
    if (FIFO_WRITE_DEPTH < 2 || FIFO_WRITE_DEPTH != 1 << (BITS - 1))
      $fatal(1, "%m: FIFO_WRITE_DEPTH must be a power of two, from 2 up");
    if (CDC_SYNC_STAGES < 2) $fatal(1, "%m: CDC_SYNC_STAGES must be at least 2");
    if (USE_ADV_FEATURES != 0 && USE_ADV_FEATURES != "0000")
      $fatal(1, "%m: this stand-in needs USE_ADV_FEATURES 0000");
    if (ECC_MODE != "no_ecc") $fatal(1, "%m: this stand-in needs ECC_MODE no_ecc");
    if (DOUT_RESET_VALUE != "0" || FULL_RESET_VALUE != 0)
      $fatal(1, "%m: this stand-in needs DOUT_RESET_VALUE and FULL_RESET_VALUE 0");
  end
  /* verilator lint_on WIDTH */

  logic [READ_DATA_WIDTH-1:0] ram[0:2*FIFO_WRITE_DEPTH-1];
  logic [BITS-1:0] writes, reads;
  // Each pointer shifts up through its synchroniser.
  logic [CROSSING-1:0] writes_crossing, reads_crossing;

  initial {writes, reads, writes_crossing, reads_crossing} = 0;
  initial for (integer i = 0; i < 2 * FIFO_WRITE_DEPTH; i++) ram[i] = 0;

  wire [BITS-1:0] stored = writes - reads_crossing[CROSSING-1-:BITS];
  assign full = stored == BITS'(FIFO_WRITE_DEPTH + 1);
  assign empty = reads == writes_crossing[CROSSING-1-:BITS];
  assign dout = ram[reads];
  assign {wr_rst_busy, rd_rst_busy} = 0;

  always @(posedge wr_clk) begin
    reads_crossing <= CROSSING'({reads_crossing, reads});
    if (rst) begin
      {writes, reads_crossing} <= 0;
    end else if (wr_en && !full) begin
      ram[writes] <= din;
      writes <= writes + 1;
    end
  end

  always @(posedge rd_clk) begin
    writes_crossing <= CROSSING'({writes_crossing, writes});
    if (rst) {reads, writes_crossing} <= 0;
    else if (rd_en && !empty) reads <= reads + 1;
  end
endmodule
