// Plays exported vectors at the small vector core. Put your own unit in its place.
module bench;
  logic clk = 0, resetn = 0, done;
  logic [287:0] noc_in_data, noc_out_data;
  logic noc_in_valid, noc_in_busy, noc_out_valid, noc_out_busy;

  /* verilator lint_off UNUSEDSIGNAL */  // These files hold flits alone.
  logic [31:0] retire_mask, retire_index, retire_pc;
  logic [15:0] retire_place, retire_chunk;
  logic [1023:0] retire_data;
  /* verilator lint_on UNUSEDSIGNAL */

  small_vector_core #(.POS_X(1), .POS_Y(0), .MEM_X(0), .MEM_Y(1)) unit (.*);
  ktsim_vector_player player (.*);

  initial forever #1 clk = !clk;

  initial begin
    repeat (4) @(negedge clk);
    resetn = 1;
    wait (done);
    $finish;
  end
endmodule
