// One E8M15 lane. Every operation, even a move, goes through the multiply-add.
module small_lane (
    input  logic        bug_carry,
    input  logic        bug_tie,
    input  logic [ 3:0] op,
    input  logic [23:0] a,
    input  logic [23:0] b,
    input  logic [23:0] c,
    output logic [23:0] y
);
  localparam logic [3:0] VNEG = 1, VABS = 2, VADD = 3, VSUB = 4, VMUL = 5, VFMA = 6, VFNMA = 7;
  localparam logic [3:0] VMAX = 8, VMIN = 9, VSEL = 10;
  localparam logic [23:0] ZERO = 0, ONE = 24'h3f8000, NAN = 24'h7fc000, SIGN = 24'h800000;
  localparam logic [22:0] INFINITY = 23'h7f8000;

  function automatic logic is_less(input logic [23:0] p, input logic [23:0] q);
    if (p[22:0] > INFINITY || q[22:0] > INFINITY) return 0;
    if (p[23] != q[23]) return p[23] && (p[22:0] != 0 || q[22:0] != 0);
    return p[23] ? p[22:0] > q[22:0] : p[22:0] < q[22:0];
  endfunction

  // Rounds to 16 bits, nearest even. A carry out of the fraction steps the exponent.
  function automatic logic [22:0] pack(input logic [48:0] sum, input integer base,
                                       input logic sticky, input logic [1:0] bugs);
    integer top, exponent;
    logic [47:0] below;
    logic [15:0] fraction;
    top = $clog2(50'(sum) + 50'd1) - 1;
    below = 48'(sum << (48 - top));
    fraction = 16'(below[47:33]);
    if (below[32] && (below[33] || below[31:0] != 0 || sticky || bugs[0]))
      fraction = fraction + 1;
    exponent = top + base + 32'(fraction[15] && !bugs[1]);
    if (exponent[31] || exponent == 0) return 0;
    return exponent >= 255 ? INFINITY : {exponent[7:0], fraction[14:0]};
  endfunction

  function automatic logic [23:0] multiply_add(input logic [23:0] p, input logic [23:0] q,
                                               input logic [23:0] r, input logic [1:0] bugs);
    logic sign, product_zero, sticky;
    logic [48:0] product, unaligned, addend;
    integer base, shift;
    sign = p[23] ^ q[23];
    product_zero = p[22:15] == 0 || q[22:15] == 0;
    if (p[22:0] > INFINITY || q[22:0] > INFINITY || r[22:0] > INFINITY) return NAN;
    if (p[22:0] == INFINITY || q[22:0] == INFINITY)
      return product_zero || r == {!sign, INFINITY} ? NAN : {sign, INFINITY};
    if (r[22:0] == INFINITY) return r;
    if (product_zero) return r[22:15] == 0 ? r & SIGN : r;

    product = 49'({1'b1, p[14:0]}) * 49'({1'b1, q[14:0]});
    base = 32'(p[22:15]) + 32'(q[22:15]) - 157;
    // A zero addend keeps its hidden one, which is shifted out and so counts as sticky.
    if (r[22:15] == 0) return {sign, pack(product, base, 1, bugs)};
    shift = base + 47 - 32'(r[22:15]);
    if (shift < 0) return r;
    unaligned = {2'b01, r[14:0], 32'd0};
    addend = unaligned >> shift;
    sticky = addend << shift != unaligned;

    if (sign == r[23]) return {sign, pack(product + addend, base, sticky, bugs)};
    if (product > addend) return {sign, pack(product - addend, base, sticky, bugs)};
    return product == addend ? ZERO : {r[23], pack(addend - product, base, sticky, bugs)};
  endfunction

  wire picks_b =
      op == VMAX ? is_less(a, b) : op == VMIN ? is_less(b, a) : op == VSEL && c[22:0] == 0;
  wire [23:0] first =
      op == VNEG || op == VFNMA ? a ^ SIGN : op == VABS ? a & ~SIGN : picks_b ? b : a;
  wire fused = op == VFMA || op == VFNMA;
  wire [23:0] factor = op == VMUL || fused ? b : ONE;
  wire [23:0] term = op == VADD || fused ? c : op == VSUB ? c ^ SIGN : ZERO;

  assign y = multiply_add(first, factor, term, {bug_carry, bug_tie});
endmodule
