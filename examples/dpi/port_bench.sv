// Drives the small vector core with random data and back-pressure. It has no expected values of its
// own: the scoreboard does all the checking.
module port_bench (
    output bit done
);
  import fma_kernel::*;
  import ktsim_pkg::*;

  localparam bit [15:0] AGENT_TO_CORE = 16'h1001;
  localparam bit [3:0] READ_REQUEST = 0, READ_RESPONSE = 2, INSTRUCTION = 5, SIGNAL = 6;

  bit clk, resetn;
  bit [287:0] noc_in_data;
  bit noc_in_valid, noc_out_busy;
  logic [287:0] noc_out_data;
  logic noc_in_busy, noc_out_valid;
  logic [31:0] retire_mask, retire_index, retire_pc;
  logic [15:0] retire_place, retire_chunk;
  logic [1023:0] retire_data;

  small_vector_core core (.*);
  ktsim_scoreboard #(.X(1), .Y(0), .MACHINE("min"), .PATIENCE(10000)) scoreboard (.*);

  always @(posedge clk)
    for (int at = 0; at < 2; at++)
      scoreboard.retire(int'(retire_place[8*at+:8]), int'(retire_index[16*at+:16]),
                        int'(retire_chunk[8*at+:8]), retire_mask[16*at+:16],
                        retire_data[512*at+:512], int'(signed'(retire_pc[16*at+:16])));

  flit_t waiting[$];
  int completions;

  initial while (!done) #1 clk = !clk;

  always @(posedge clk) begin
    if (resetn && noc_out_valid && !noc_out_busy) begin
      if (noc_out_data[271:268] == SIGNAL) completions <= completions + 1;
      if (noc_out_data[271:268] == READ_REQUEST)
        waiting.push_back({AGENT_TO_CORE, READ_RESPONSE, noc_out_data[267:260], 4'h8, random_word()});
    end
    if (!noc_in_valid || !noc_in_busy) begin
      noc_in_valid <= waiting.size() != 0;
      if (waiting.size() != 0) begin
        noc_in_data <= waiting[0];
        waiting.delete(0);
      end
    end
    noc_out_busy <= $urandom % 3 == 0;
  end

  initial begin
    int unsigned element;
    repeat (4) @(negedge clk);
    resetn = 1;
    for (int i = 0; i < FLITS; i++) waiting.push_back({AGENT_TO_CORE, INSTRUCTION, 12'd0, payload(i)});
    wait (completions == FLITS);
    repeat (100) @(negedge clk);
    scoreboard.require(ktsim_unit_inspect(scoreboard.unit, KTSIM_VECTOR, 3, 0, element));
    $display("port: %0d flits are right, and the model's v3[0] is %6h", scoreboard.checked, element);
    done = 1;
  end
endmodule
