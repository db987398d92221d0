// Holds the small core's lane and converters against the model's answers in cases.hex.
module small_lane_bench;
  logic [3:0] op;
  logic [23:0] a, b, c, y, loaded, model_y, model_loaded;
  logic [15:0] half, stored, model_stored;
  integer file, cases = 0;

  small_lane lane (.bug_carry(1'b0), .bug_tie(1'b0), .*);
  small_fp16 fp16 (.bug_rounding(1'b0), .load_half(half), .loaded, .store_value(a), .stored);

  initial begin
    file = $fopen("cases.hex", "r");
    while ($fscanf(file, "%h %h %h %h %h %h %h %h", op, a, b, c, half, model_y, model_loaded,
                   model_stored) == 8) begin
      #1 cases++;
      if ({y, loaded, stored} !== {model_y, model_loaded, model_stored})
        $fatal(1, "op %0d of %h %h %h gives %h, not %h; %h loads as %h; a stores as %h",
               op, a, b, c, y, model_y, half, loaded, stored);
    end
    $display("%0d cases", cases);
  end
endmodule
