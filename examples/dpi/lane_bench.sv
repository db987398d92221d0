// Holds two blocks of the small vector core against the datapath functions, on random bits.
module lane_bench (
    output bit done
);
  import ktsim_pkg::*;

  localparam int TRIALS = 20000;

  logic [3:0] op;
  logic [23:0] a, b, c, y, loaded;
  logic [15:0] half, stored;

  small_lane lane (.bug_carry(1'b0), .bug_tie(1'b0), .*);
  small_fp16 converter (.bug_rounding(1'b0), .load_half(half), .store_value(a), .*);

  function automatic void expect_equal(input string what, input int unsigned got, wanted);
    if (got != wanted)
      $fatal(1, "%s gives %h, not %h, for op %0d of %h %h %h", what, got, wanted, op, a, b, c);
  endfunction

  initial begin
    int unsigned wanted;
    repeat (TRIALS) begin
      op = 4'($urandom % 11);
      {a, b, c, half} = 88'({$urandom, $urandom, $urandom});
      #1;
      if (ktsim_alu(null, 32'(op), 32'(a), 32'(b), 32'(c), wanted) != KTSIM_OK)
        $fatal(1, "%s", ktsim_message());
      expect_equal("the lane", 32'(y), wanted);
      expect_equal("the load", 32'(loaded), ktsim_from_fp16(half));
      expect_equal("the store", 32'(stored), 32'(ktsim_to_fp16(32'(a))));
    end
    $display("lane: %0d trials are right", TRIALS);
    done = 1;
  end
endmodule
