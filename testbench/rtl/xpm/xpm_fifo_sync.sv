// A stand-in for Xilinx's synchronous FIFO, in first-word-fall-through mode.
// A word written in cycle t can be read in t + 3. It holds FIFO_WRITE_DEPTH + 2 words.
module xpm_fifo_sync #(
    parameter integer FIFO_WRITE_DEPTH = 2048,
    parameter integer WRITE_DATA_WIDTH = 32,
    parameter integer READ_DATA_WIDTH = 32,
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
    parameter integer SIM_ASSERT_CHK = 0,
    parameter EN_SIM_ASSERT_ERR = "warning"
    /* verilator lint_on UNUSEDPARAM */
) (
    input logic wr_clk,
    input logic rst,
    input logic wr_en,
    input logic [WRITE_DATA_WIDTH-1:0] din,
    output logic full,
    output logic prog_full,
    output logic wr_rst_busy,
    input logic rd_en,
    output logic [READ_DATA_WIDTH-1:0] dout,
    output logic empty,
    output logic rd_rst_busy
);
  localparam integer BITS = $clog2(FIFO_WRITE_DEPTH);

  /* verilator lint_off WIDTH */  // Strings of unequal lengths.
  initial begin
    if (READ_MODE != "fwft" || FIFO_READ_LATENCY != 0)
      $fatal(1, "%m: this stand-in needs READ_MODE fwft and FIFO_READ_LATENCY 0");
    if (READ_DATA_WIDTH != WRITE_DATA_WIDTH)
      $fatal(1, "%m: this stand-in needs READ_DATA_WIDTH equal to WRITE_DATA_WIDTH");
    if (FIFO_WRITE_DEPTH < 2 || FIFO_WRITE_DEPTH != 1 << BITS)
      $fatal(1, "%m: FIFO_WRITE_DEPTH must be a power of two, from 2 up");
    if (USE_ADV_FEATURES != 0 && USE_ADV_FEATURES != "0000")
      $fatal(1, "%m: this stand-in needs USE_ADV_FEATURES 0000");
    if (ECC_MODE != "no_ecc") $fatal(1, "%m: this stand-in needs ECC_MODE no_ecc");
    if (DOUT_RESET_VALUE != "0" || FULL_RESET_VALUE != 0)
      $fatal(1, "%m: this stand-in needs DOUT_RESET_VALUE and FULL_RESET_VALUE 0");
  end
  /* verilator lint_on WIDTH */

  // A word passes from the RAM through two output stages.
  logic [READ_DATA_WIDTH-1:0] ram[0:FIFO_WRITE_DEPTH-1];
  logic [READ_DATA_WIDTH-1:0] fetched, shown;
  logic fetched_valid, shown_valid;
  logic [BITS:0] writes, reads;

  initial {fetched, shown, fetched_valid, shown_valid, writes, reads} = 0;

  wire [BITS:0] stored = writes - reads;
  wire shown_free = !shown_valid || rd_en;
  wire fetched_free = !fetched_valid || shown_free;

  assign full = stored[BITS];
  assign empty = !shown_valid;
  assign dout = shown;
  assign {prog_full, wr_rst_busy, rd_rst_busy} = 0;

  always @(posedge wr_clk) begin
    if (rst) begin
      {writes, reads, fetched_valid, shown_valid} <= 0;
      shown <= 0;
    end else begin
      if (wr_en && !full) begin
        ram[writes[BITS-1:0]] <= din;
        writes <= writes + 1;
      end
      if (fetched_free) fetched_valid <= stored != 0;
      if (fetched_free && stored != 0) begin
        fetched <= ram[reads[BITS-1:0]];
        reads <= reads + 1;
      end
      if (shown_free) shown_valid <= fetched_valid;
      if (shown_free && fetched_valid) shown <= fetched;
    end
  end
endmodule
