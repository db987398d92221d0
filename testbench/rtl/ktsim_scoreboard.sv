// Holds one unit's port against the model, and stops the simulation at the first wrong flit.
// Bind it to the unit, compile ktsim_pkg.sv before it, and link libktsim.so.

module ktsim_scoreboard #(
    parameter integer X = 0,
    parameter integer Y = 0,
    parameter string MACHINE = "",  // As for --machine. It says what is at (X, Y).
    parameter string SETTINGS = "",  // KEY=VALUE pairs, split by semicolons.
    // How many cycles a silent unit may be behind the model. Zero waits for the end.
    parameter longint PATIENCE = 100000,
    parameter bit CHECK_AT_END = 1  // Flits that the model still has to send are a mismatch.
) (
    input logic clk,
    input logic resetn,
    input logic [287:0] noc_in_data,
    input logic noc_in_valid,
    input logic noc_in_busy,
    input logic [287:0] noc_out_data,
    input logic noc_out_valid,
    input logic noc_out_busy
);
  import ktsim_pkg::*;

  chandle unit;  // For ktsim_unit_inspect. A reset gives a new one.
  longint cycle;
  longint last_offer;
  longint checked;  // Flits that the unit has sent, all of them right.
  bit failed;

  /* verilator lint_off BLKSEQ */
  function automatic void fail(input string message);
    failed = 1;
    $fatal(1, "ktsim: %s", message);
  endfunction

  function automatic void require(input int status);
    if (status != KTSIM_OK) fail(ktsim_message());
  endfunction

  // The retirement interface: call it at the rising edge that makes a write. A `pc` below zero is
  // not compared.
  function automatic void retire(input int place, input int index, input int chunk,
                                 input logic [15:0] mask, input logic [511:0] values,
                                 input int pc = -1);
    for (int lane = 0; lane < 16; lane++)
      if (mask[lane] !== 1'b0 && $isunknown({mask[lane], values[32*lane+:32]}))
        fail($sformatf("(%0d,%0d) retires X or Z at cycle %0d", X, Y, cycle));
    if (!failed && unit != null && mask != 0)
      require(ktsim_unit_retire(unit, cycle, place, index, chunk, int'(mask), values, pc));
  endfunction

  function automatic void check_edge();
    // DPI would pass an X as 0.
    if ($isunknown({noc_in_busy, noc_out_valid}) || (noc_out_valid && $isunknown(noc_out_data)))
      fail($sformatf("(%0d,%0d) drives X or Z at cycle %0d", X, Y, cycle));
    require(ktsim_unit_clock(unit, cycle, noc_in_data, int'(noc_in_valid), int'(noc_in_busy),
                             noc_out_data, int'(noc_out_valid), int'(noc_out_busy)));
    if (noc_out_valid && !noc_out_busy) checked++;
    if (noc_out_valid) last_offer = cycle;
    if (PATIENCE != 0 && cycle - last_offer > PATIENCE)
      require(ktsim_unit_overdue(unit, cycle - PATIENCE));
  endfunction

  initial
    if (ktsim_abi_version() < KTSIM_ABI_VERSION) fail("libktsim.so is older than ktsim_pkg.sv");

  always @(posedge clk) begin
    if (resetn !== 1'b1) begin
      ktsim_unit_destroy(unit);
      unit = null;
    end else if (!failed) begin
      if (unit == null) require(ktsim_unit_create(MACHINE, SETTINGS, X, Y, unit));
      if (!failed) check_edge();
    end
    cycle++;
  end

  final begin
    if (CHECK_AT_END && !failed && unit != null) require(ktsim_unit_finish(unit));
    ktsim_unit_destroy(unit);
  end
  /* verilator lint_on BLKSEQ */
endmodule
