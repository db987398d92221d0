// A kernel for the benches: it reads a, b and c, 128 fp16 each, and writes a * b + c.
package fma_kernel;
  localparam longint OPERANDS = 'h1000, RESULTS = 'h2000;
  localparam int FLITS = 15;  // The last is the RUN.

  localparam bit [4:0] VFMA = 6, VLD = 20, VST = 21, VBAR = 28, VFILL = 29, VDRAIN = 30, VHALT = 31;
  localparam bit [2:0] FP16 = 1;
  localparam bit [31:0] WORDS[9] = '{
      {VFILL, 3'd0, 3'd0, 12'd0, 9'd0},
      {VBAR, 27'd0},
      {VLD, FP16, 3'd1, 4'd0, 3'd0, 14'd0},
      {VLD, FP16, 3'd1, 4'd1, 3'd0, 14'd8},
      {VLD, FP16, 3'd1, 4'd2, 3'd0, 14'd16},
      {VFMA, 6'd0, 4'd3, 4'd0, 4'd1, 4'd2, 5'd0},
      {VST, FP16, 3'd1, 4'd3, 3'd0, 14'd24},
      {VDRAIN, 3'd0, 3'd2, 12'd0, 9'd24},
      {VHALT, 27'd0}
  };

  function automatic bit [255:0] desc(input bit [2:0] ad, input bit [2:0] fld, input bit [33:0] value);
    return {4'd2, ad, fld, value, 212'd0};
  endfunction

  function automatic bit [255:0] payload(input int index);
    case (index)
      9: return desc(0, 0, 34'(OPERANDS));
      10: return desc(0, 1, {18'd32, 16'd24});  // A stride and a bound.
      11: return desc(1, 1, {18'd1, 16'd8});
      12: return desc(2, 0, 34'(RESULTS));
      13: return desc(2, 1, {18'd32, 16'd8});
      14: return {4'd3, 252'd0};
      default: return {4'd1, 9'(index), 211'd0, WORDS[index]};
    endcase
  endfunction

  // Sixteen fp16 values of magnitude 1/8 to 2.
  function automatic bit [255:0] random_word();
    for (int i = 0; i < 16; i++) random_word[16*i+:16] = 16'h3000 | (16'($urandom) & 16'h8fff);
  endfunction
endpackage
