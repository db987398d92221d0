// Takes IMEM, DESC and RUN, and executes a kernel's words one after the other.
module small_sequencer (
    input logic clk,
    input logic resetn,
    input logic bug_rounding,
    input logic bug_loop,
    input logic bug_carry,
    input logic bug_tie,
    input logic bug_dependency,
    input logic bug_offset,
    input logic bug_transfer,
    input logic bug_stride,

    /* verilator lint_off UNUSEDSIGNAL */  // Most of an instruction's bits mean nothing.
    input logic [255:0] command,
    /* verilator lint_on UNUSEDSIGNAL */
    input logic command_valid,
    output logic retire,
    output logic faulted,
    output logic [31:0] result,

    input logic fill_valid,
    input logic [7:0] fill_tag,
    input logic [255:0] fill_word,
    input logic burst_seen,

    output logic request_valid,
    output logic [12:0] request_header,
    output logic [255:0] request_payload,
    input logic request_taken,

    input logic retires,
    output logic [31:0] retire_mask,
    output logic [15:0] retire_place,
    output logic [31:0] retire_index,
    output logic [15:0] retire_chunk,
    output logic [1023:0] retire_data,
    output logic [31:0] retire_pc
);
  localparam logic [3:0] IMEM = 1, DESC = 2, RUN = 3;
  localparam logic [3:0] MEM_RD_REQ = 0, MEM_WR_REQ = 1, MEM_WR_DATA = 4;
  localparam logic [4:0] VSEL = 5'h0a, VLD = 5'h14, VST = 5'h15, VBCAST = 5'h16, VSETVL = 5'h18;
  localparam logic [4:0] VSETMODE = 5'h19, VSETI = 5'h1a, VLOOP = 5'h1b, VBAR = 5'h1c;
  localparam logic [4:0] VFILL = 5'h1d, VDRAIN = 5'h1e, VHALT = 5'h1f;
  localparam logic [1:0] VECTOR = 0, SCALAR = 1, CHAIN = 2, CONSTANT = 3;
  localparam logic [2:0] FP16 = 1, FP32 = 2;
  localparam logic [7:0] NO_FAULT = 0, BAD_TYPE = 1, CHAIN_AT_HEAD = 3, WALK_TOO_LONG = 5;
  localparam logic [7:0] NESTED_LOOP = 6, BAD_LENGTH = 7, NOT_IMPLEMENTED = 255;
  localparam logic [2:0] IDLE = 0, FETCH = 1, DECODE = 2, ELEMENTS = 3, REQUEST = 4, DATA = 5;
  localparam logic [2:0] RETIRE = 6;

  logic [31:0] kernel[0:511];
  logic [255:0] l1[0:511];
  logic [23:0] vectors[0:2047];
  logic [23:0] scalars[0:15];
  logic [23:0] constants[0:3];

  initial begin
    for (integer i = 0; i < 512; i++) kernel[i] = 0;
    for (integer i = 0; i < 512; i++) l1[i] = 0;
    for (integer i = 0; i < 2048; i++) vectors[i] = 0;
    for (integer i = 0; i < 16; i++) scalars[i] = 0;
    constants[0] = 0;
    constants[1] = 24'h3f8000;
    constants[2] = 24'hbf8000;
    constants[3] = 0;
  end

  logic [2:0] state;
  logic [31:0] word;
  logic [8:0] pc, loop_top, loop_end, fill_start, fills_in_flight;
  logic [23:0] passes_left;  // 0 outside a loop.
  logic [6:0] element, last_element;
  logic [7:0] moved;
  logic lost_burst;

  wire [4:0] op = word[31:27];
  wire [1:0] sa = word[26:25], sb = word[24:23], sc = word[22:21];
  wire [3:0] vd = word[20:17], va = word[16:13], vb = word[12:9], vc = word[8:5];
  wire [2:0] element_type = word[26:24];
  wire is_alu = op <= VSEL;
  wire takes = state == IDLE && command_valid;
  wire [23:0] scalar = scalars[va];

  wire [39:0] address;
  wire [63:0] length;
  wire word_moved = request_taken && (op == VFILL || state == DATA);
  small_walker walker (
      .clk,
      .bug_stride,
      .write(takes && command[255:252] == DESC),
      .write_descriptor(command[251:249]),
      .write_field(command[248:246]),
      .write_value({command[68:63], command[245:212]}),
      .descriptor(word[23:21]),
      .restart(state == DECODE),
      .step(state == ELEMENTS ? element[3:0] == 15 : word_moved),
      .address,
      .length
  );

  wire [23:0] a =
      sa == VECTOR ? vectors[{va, element}] : sa == SCALAR ? scalar : constants[va[1:0]];
  wire [23:0] b =
      sb == VECTOR ? vectors[{vb, element}] : sb == SCALAR ? scalars[vb] : constants[vb[1:0]];
  // With +bug=dependency, operand c misses the last element that the word before has written.
  logic [10:0] last_written;
  logic [23:0] overwritten;
  logic follows_write;
  wire misses = bug_dependency && follows_write && last_written == {vc, element};
  wire [23:0] c =
      sc == VECTOR && misses ? overwritten :
      sc == VECTOR ? vectors[{vc, element}] : sc == SCALAR ? scalars[vc] : constants[vc[1:0]];
  wire [23:0] computed;
  small_lane lane (.bug_carry, .bug_tie, .op(op[3:0]), .a, .b, .c, .y(computed));

  // A VLD's or VST's walk counts L1 words. A transfer's counts bytes, and L1 is taken in order.
  wire [8:0] offset = {word[8] && !(bug_offset && state == ELEMENTS), word[7:0]};
  wire [8:0] l1_index = offset + (state == ELEMENTS ? address[8:0] : 9'(moved));
  wire [255:0] l1_word = l1[l1_index];
  wire [23:0] loaded;
  wire [15:0] stored;
  small_fp16 fp16 (
      .bug_rounding,
      .load_half(l1_word[16*element[3:0]+:16]),
      .loaded,
      .store_value(vectors[{vd, element}]),
      .stored
  );

  // A tag is the low byte of the L1 word, which is enough because a VFILL moves at most 256.
  wire [7:0] fill_offset = fill_tag - fill_start[7:0];
  wire [8:0] fill_index = fill_start + 9'(fill_offset);

  assign retire = state == RETIRE;
  assign request_valid = state == REQUEST || state == DATA;
  assign request_payload = state == DATA ? l1_word : {address, 216'd0};
  assign request_header =
      op == VFILL ? {MEM_RD_REQ, l1_index[7:0], 1'b1} :
      state == DATA ? {MEM_WR_DATA, 8'd1, 1'b1} : {MEM_WR_REQ, 8'd1, 1'b0};

  wire accesses_l1 = op == VLD || op == VST;
  wire transfers = op == VFILL || op == VDRAIN;
  wire implemented =
      is_alu ? word[2:1] == 0 :
      accesses_l1 ? element_type != FP32 :
      op == VSETMODE ? word[14:13] == 0 :
      op == VDRAIN ? !word[24] : op == VBCAST || op >= VSETVL;
  wire [7:0] fault =
      !implemented || lost_burst ? NOT_IMPLEMENTED :
      is_alu && (sa == CHAIN || sb == CHAIN || sc == CHAIN) ? CHAIN_AT_HEAD :
      accesses_l1 && element_type != FP16 ? BAD_TYPE :
      transfers && length > 256 ? WALK_TOO_LONG :
      op == VLOOP && passes_left != 0 ? NESTED_LOOP :
      op == VSETVL && (scalar == 0 || scalar > 128) ? BAD_LENGTH : NO_FAULT;
  wire waits_for_fills = (op == VBAR || op == VFILL || op == VHALT) && fills_in_flight != 0;

  wire decodes = state == DECODE && fault == NO_FAULT;
  wire writes_scalar = decodes && (op == VSETI && sa != CONSTANT || op == VBCAST && sa != SCALAR);
  wire [23:0] new_scalar = op == VSETI ? kernel[pc][23:0] : vectors[{va, 7'd0}];
  wire [23:0] new_element = is_alu ? computed : op == VLD ? loaded : scalar;
  // Only the lanes stop at VL. All else moves whole chunks.
  wire ends_word = element == (is_alu ? last_element : last_element | 7'd15);
  wire [23:0] passes = bug_loop ? 24'(scalar[3:0]) : scalar;

  localparam logic [7:0] TO_VECTOR = 0, TO_SCALAR = 1, TO_L1 = 3;
  wire [15:0] own_mask = writes_scalar ? 16'd1 : state == ELEMENTS ? 16'd1 << element[3:0] : 16'd0;
  wire [31:0] own_value = writes_scalar ? 32'(new_scalar) : op == VST ? 32'(stored) : 32'(new_element);
  assign retire_mask = retires ? {{16{fill_valid}}, own_mask} : 32'd0;
  assign retire_place = {TO_L1, writes_scalar ? TO_SCALAR : op == VST ? TO_L1 : TO_VECTOR};
  assign retire_index = {16'(fill_index), op == VST ? 16'(l1_index) : 16'(vd)};
  assign retire_chunk = {8'd0, writes_scalar || op == VST ? 8'd0 : 8'(element[6:4])};
  assign retire_pc = {16'hffff, 7'd0, pc - 9'd1};
  for (genvar at = 0; at < 16; at++) begin : lanes
    assign retire_data[32*at+:32] = own_value;
    assign retire_data[512+32*at+:32] = 32'(fill_word[16*at+:16]);
  end

  always @(posedge clk) begin
    if (writes_scalar) scalars[vd] <= new_scalar;
    if (state != IDLE) result <= result + 1;
    if (fill_valid) l1[fill_index] <= fill_word;
    fills_in_flight <= fills_in_flight + 9'(word_moved && op == VFILL) - 9'(fill_valid);

    case (state)
      IDLE:
      if (takes) begin
        if (command[255:252] == IMEM) kernel[command[251:243]] <= command[31:0];
        pc <= command[251:243];
        {passes_left, faulted, result} <= 0;
        state <= command[255:252] == RUN ? FETCH : RETIRE;
      end
      FETCH:
      if (passes_left > 1 && pc == loop_end) begin
        passes_left <= passes_left - 1;
        word <= kernel[loop_top];
        pc <= loop_top + 1;
        state <= DECODE;
      end else begin
        if (pc == loop_end) passes_left <= 0;
        word <= kernel[pc];
        pc <= pc + 1;
        state <= DECODE;
      end
      DECODE:
      if (fault != NO_FAULT) begin
        {faulted, result, lost_burst} <= {1'b1, 32'(fault), 1'b0};
        state <= RETIRE;
      end else if (!waits_for_fills) begin
        {element, moved} <= 0;
        if (!is_alu) follows_write <= 0;
        state <= is_alu || accesses_l1 ? ELEMENTS : transfers ? REQUEST : FETCH;
        case (op)
          VBCAST: if (sa == SCALAR) state <= ELEMENTS;
          VSETVL: last_element <= scalar[6:0] - 1;
          VSETI: begin
            if (sa == CONSTANT) constants[3] <= kernel[pc][23:0];
            pc <= pc + 1;
          end
          VLOOP: begin
            {loop_top, loop_end} <= {pc, pc + 9'(vb)};
            passes_left <= passes == 0 ? 24'd1 : passes;
          end
          VFILL: fill_start <= word[8:0];
          VHALT: state <= RETIRE;
          default: ;
        endcase
      end
      ELEMENTS: begin
        if (op == VST) l1[l1_index][16*element[3:0]+:16] <= stored;
        else vectors[{vd, element}] <= new_element;
        element <= element + 1;
        if (ends_word) begin
          {last_written, overwritten} <= {vd, element, vectors[{vd, element}]};
          follows_write <= is_alu;
          state <= FETCH;
        end
      end
      REQUEST, DATA:
      if (word_moved) begin
        moved <= moved + 1;
        state <= 64'(moved) + 1 == length || (bug_transfer && moved == 127) ? FETCH : REQUEST;
      end else if (request_taken) begin
        state <= DATA;
      end
      default: state <= IDLE;
    endcase
    if (burst_seen) lost_burst <= 1;

    if (!resetn) begin
      state <= IDLE;
      last_element <= 127;
      {word, loop_end, fills_in_flight, lost_burst, follows_write} <= 0;
    end
  end
endmodule
