// Converts one element from fp16 to E8M15, and one back.
module small_fp16 (
    input  logic        bug_rounding,
    input  logic [15:0] load_half,
    output logic [23:0] loaded,
    input  logic [23:0] store_value,
    output logic [15:0] stored
);
  localparam logic [14:0] LARGEST = 15'h7bff;

  function automatic logic [22:0] widen(input logic [4:0] exponent, input logic [9:0] fraction);
    integer width;
    if (exponent == 31) return {8'hff, fraction, 5'd0};
    if (exponent != 0) return {8'(exponent) + 8'd112, fraction, 5'd0};
    if (fraction == 0) return 0;
    width = $clog2(11'(fraction) + 11'd1);
    return {8'(102 + width), 15'(fraction) << (16 - width)};
  endfunction

  // Nearest even, with subnormals. A finite value that is too large saturates.
  function automatic logic [14:0] narrow(input logic [7:0] exponent, input logic [14:0] fraction,
                                         input logic truncates);
    logic [14:0] kept;
    logic [16:0] rest;
    if (exponent == 255) return {5'd31, fraction == 0 ? 10'd0 : {1'b1, fraction[13:5]}};
    if (exponent > 142) return LARGEST;
    if (exponent > 112) {kept, rest} = {5'(exponent - 8'd112), fraction, 12'd0};
    else {kept, rest} = {5'd1, fraction, 12'd0} >> (8'd113 - exponent);
    if (truncates || kept == LARGEST) return kept;
    return kept + 15'(rest[16] && (kept[0] || rest[15:0] != 0));
  endfunction

  assign loaded = {load_half[15], widen(load_half[14:10], load_half[9:0])};
  assign stored = {store_value[23], narrow(store_value[22:15], store_value[14:0], bug_rounding)};
endmodule
