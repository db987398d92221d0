// The unit port: queues instructions, answers CU_CTRL, and shares one output register.
module small_port #(
    parameter logic [7:0] SELF   = 0,  // {x, y}, as in a header.
    parameter logic [7:0] MEMORY = 0
) (
    input logic clk,
    input logic resetn,
    input logic bug_drop,
    input logic bug_handshake,

    /* verilator lint_off UNUSEDSIGNAL */  // A unit never looks at the destination.
    input logic [287:0] noc_in_data,
    /* verilator lint_on UNUSEDSIGNAL */
    input logic noc_in_valid,
    output logic noc_in_busy,
    output logic [287:0] noc_out_data,
    output logic noc_out_valid,
    input logic noc_out_busy,

    // The oldest instruction stays here until its completion has left.
    output logic [255:0] command,
    output logic command_valid,
    input logic retire,
    input logic faulted,
    input logic [31:0] result,

    output logic fill_valid,
    output logic [7:0] fill_tag,
    output logic [255:0] fill_word,
    output logic burst_seen,

    // A flit for the memory port.
    input logic request_valid,
    input logic [12:0] request_header,  // {type, txn, last}
    input logic [255:0] request_payload,
    output logic request_taken
);
  localparam logic [3:0] MEM_RD_RESP = 2, MEM_WR_DATA = 4, CU_INST = 5, CU_SIGNAL = 6;
  localparam logic [3:0] CU_CTRL = 7, CU_DATA = 8;
  localparam logic [7:0] DONE = 0, BATCH_DONE = 1, FAULT = 4, REPLY = 2;
  localparam logic [15:0] DEPTH = 512;

  wire arrives = noc_in_valid && !noc_in_busy;
  wire [7:0] in_source = noc_in_data[279:272];
  wire [3:0] in_type = noc_in_data[271:268];
  wire [7:0] in_txn = noc_in_data[267:260];
  wire [7:0] in_index = noc_in_data[247:240];

  assign fill_valid = arrives && in_type == MEM_RD_RESP;
  assign fill_tag = in_txn;
  assign fill_word = noc_in_data[255:0];
  assign burst_seen = arrives && in_type == CU_DATA;

  logic [272:0] queue[0:DEPTH-1];
  logic [9:0] head, tail;
  wire [9:0] queued = tail - head;
  wire [7:0] asker, txn;
  wire last;
  assign {asker, txn, last, command} = queue[head[8:0]];

  logic signal_waits, reply_waits, has_dropped;
  logic [39:0] signal;
  logic [287:0] reply;
  logic [31:0] retired, busy_cycles;

  assign command_valid = queued != 0 && !signal_waits;
  assign noc_in_busy = 16'(queued) == DEPTH || reply_waits;

  wire [63:0] control_value =
      in_index == 0 ? {"VC", 8'd4, 4'd2, DEPTH, 20'd0} :
      in_index == 1 ? {queued != 0, 15'd0, DEPTH - 16'(queued), 32'd0} :
      in_index == 2 ? {retired, busy_cycles} : 64'd0;

  wire output_free = !noc_out_valid || !noc_out_busy || bug_handshake;
  wire drops = bug_drop && !has_dropped && request_header[12:9] == MEM_WR_DATA;
  assign request_taken = request_valid && output_free && !signal_waits && !reply_waits;

  always @(posedge clk) begin
    if (arrives && in_type == CU_INST) begin
      queue[tail[8:0]] <= {in_source, in_txn, noc_in_data[259], noc_in_data[255:0]};
      tail <= tail + 1;
    end
    if (arrives && in_type == CU_CTRL) begin
      reply <= {in_source, SELF, CU_CTRL, in_txn, 4'b1000, REPLY, in_index, control_value, 176'd0};
      reply_waits <= 1;
    end
    if (retire) begin
      signal <= faulted ? {FAULT, result} : last ? {BATCH_DONE, 32'(txn)} : {DONE, result};
      signal_waits <= 1;
      retired <= retired + 1;
    end
    if (queued != 0) busy_cycles <= busy_cycles + 1;

    if (output_free) begin
      noc_out_valid <= signal_waits || reply_waits || (request_valid && !drops);
      if (signal_waits) begin
        noc_out_data <= {asker, SELF, CU_SIGNAL, txn, 4'b1000, signal, 216'd0};
        signal_waits <= 0;
        head <= head + 1;
      end else if (reply_waits) begin
        noc_out_data <= reply;
        reply_waits <= 0;
      end else if (request_valid) begin
        noc_out_data <= {MEMORY, SELF, request_header, 3'd0, request_payload};
        if (drops) has_dropped <= 1;
      end
    end

    if (!resetn) begin
      {head, tail, retired, busy_cycles} <= 0;
      {signal_waits, reply_waits, has_dropped} <= 0;
      {noc_out_valid, noc_out_data} <= 0;
    end
  end
endmodule
