// The upper-case unit as RTL. It takes one instruction at a time, and answers no CU_CTRL.
// With +bug it leaves the letter x as it is.
module upper_case #(
    parameter logic [7:0] SELF   = 8'h10,  // {x, y}, as in a header.
    parameter logic [7:0] MEMORY = 8'h01
) (
    input logic clk,
    input logic resetn,
    /* verilator lint_off UNUSEDSIGNAL */  // A unit never looks at the destination.
    input logic [287:0] noc_in_data,
    /* verilator lint_on UNUSEDSIGNAL */
    input logic noc_in_valid,
    output logic noc_in_busy,
    output logic [287:0] noc_out_data,
    output logic noc_out_valid,
    input logic noc_out_busy
);
  localparam logic [3:0] MEM_RD_REQ = 0, MEM_WR_REQ = 1, MEM_RD_RESP = 2, MEM_WR_ACK = 3;
  localparam logic [3:0] MEM_WR_DATA = 4, CU_INST = 5, CU_SIGNAL = 6;
  localparam logic [2:0] IDLE = 0, READ = 1, READING = 2, WRITE = 3, DATA = 4, WRITING = 5, DONE = 6;

  logic has_bug;
  initial has_bug = $test$plusargs("bug");

  // Instructions wait here, so that the link stays open for memory's answers behind them.
  logic [56:0] queue[0:511];
  logic [8:0] head, tail;
  wire [7:0] asker, txn;
  wire last;
  wire [39:0] address;
  assign {asker, txn, last, address} = queue[head];

  logic [2:0] state;
  logic [255:0] text, upper;
  for (genvar at = 0; at < 256; at += 8) begin : letters
    wire [7:0] letter = text[at+:8];
    wire is_lower = letter >= "a" && letter <= "z" && !(has_bug && letter == "x");
    assign upper[at+:8] = is_lower ? letter - 8'd32 : letter;
  end

  wire [3:0] arriving = noc_in_data[271:268];
  wire arrives = noc_in_valid && !noc_in_busy;
  wire [39:0] signal = last ? {8'd1, 32'(txn)} : 40'd0;
  assign noc_in_busy = tail + 9'd1 == head;
  assign noc_out_valid = state == READ || state == WRITE || state == DATA || state == DONE;
  assign noc_out_data =
      state == READ ? {MEMORY, SELF, MEM_RD_REQ, 12'h008, address, 216'd0} :
      state == WRITE ? {MEMORY, SELF, MEM_WR_REQ, 12'h000, address, 216'd0} :
      state == DATA ? {MEMORY, SELF, MEM_WR_DATA, 12'h008, upper} :
      {asker, SELF, CU_SIGNAL, txn, 4'h8, signal, 216'd0};

  always @(posedge clk) begin
    if (arrives && arriving == CU_INST) begin
      queue[tail] <= {noc_in_data[279:272], noc_in_data[267:259], noc_in_data[39:0]};
      tail <= tail + 1;
    end
    if (arrives && arriving == MEM_RD_RESP) {state, text} <= {WRITE, noc_in_data[255:0]};
    if (arrives && arriving == MEM_WR_ACK) state <= DONE;
    if (state == IDLE && head != tail) state <= READ;
    if (noc_out_valid && !noc_out_busy) begin
      state <= state == READ ? READING : state == WRITE ? DATA : state == DATA ? WRITING : IDLE;
      if (state == DONE) head <= head + 1;
    end
    if (!resetn) {state, head, tail} <= 0;
  end
endmodule
