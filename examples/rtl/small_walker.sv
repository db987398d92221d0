// The eight descriptors, and a walk over one of them.
module small_walker (
    input logic clk,
    input logic bug_stride,
    input logic write,
    input logic [2:0] write_descriptor,
    input logic [2:0] write_field,
    input logic [39:0] write_value,
    input logic [2:0] descriptor,
    input logic restart,
    input logic step,
    output logic [39:0] address,
    output logic [63:0] length
);
  logic [39:0] bases[0:7];
  logic [33:0] dimensions[0:31];  // {stride, bound}, four to a descriptor.
  logic [63:0] indices;

  initial begin
    for (integer i = 0; i < 8; i++) bases[i] = 0;
    for (integer i = 0; i < 32; i++) dimensions[i] = 0;
  end

  wire [63:0] bounds, stepped;
  wire [159:0] terms;
  wire [3:0] at_end;

  for (genvar axis = 0; axis < 4; axis++) begin : axes
    localparam logic [3:0] THIS_AND_SLOWER = 4'hf << axis;
    wire [33:0] dimension = dimensions[{descriptor, 2'(axis)}];
    wire [15:0] index = indices[16*axis+:16];
    wire [15:0] bound = dimension[15:0] == 0 ? 16'd1 : dimension[15:0];
    wire moves = &(at_end | THIS_AND_SLOWER);
    assign bounds[16*axis+:16] = bound;
    assign at_end[axis] = index == bound - 16'd1;
    wire [17:0] stride = bug_stride ? {{6{dimension[27]}}, dimension[27:16]} : dimension[33:16];
    assign terms[40*axis+:40] = 40'(index) * {{22{stride[17]}}, stride};
    assign stepped[16*axis+:16] = !moves ? index : at_end[axis] ? 16'd0 : index + 16'd1;
  end

  assign address = bases[descriptor] + terms[39:0] + terms[79:40] + terms[119:80] + terms[159:120];
  assign length = 64'(bounds[15:0]) * 64'(bounds[31:16]) * 64'(bounds[47:32]) * 64'(bounds[63:48]);

  always @(posedge clk) begin
    if (write && write_field == 0) bases[write_descriptor] <= write_value;
    if (write && write_field >= 1 && write_field <= 4)
      dimensions[{write_descriptor, write_field[1:0]-2'd1}] <= write_value[33:0];
    // An exhausted walk repeats its last address.
    if (restart) indices <= 0;
    else if (step && !(&at_end)) indices <= stepped;
  end
endmodule
