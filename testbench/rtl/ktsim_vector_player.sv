// Plays the files of `ktsim export` at a unit's port, and checks what the unit sends.
// A wrong flit, a broken handshake or a long silence ends the simulation with $fatal.
module ktsim_vector_player #(
    parameter DIRECTORY = "vectors",  // +ktsim_vectors=DIR
    parameter integer SEED = 1,  // +ktsim_seed=N
    parameter integer STALL_PERCENT = 30,  // +ktsim_stall=N
    parameter integer TIMEOUT = 100000,  // +ktsim_timeout=N: cycles without a flit.
    parameter integer CAPACITY = 65536  // Flits each way.
) (
    input logic clk,
    input logic resetn,
    output logic [287:0] noc_in_data,
    output logic noc_in_valid,
    input logic noc_in_busy,
    input logic [287:0] noc_out_data,
    input logic noc_out_valid,
    output logic noc_out_busy,
    output logic done
);
  localparam integer VERSION = 1;
  localparam integer STREAMS = 6;
  localparam integer QUIET_CYCLES = 256;  // At the end, for a flit too many to show.

  logic [31:0] counts[0:STREAMS+1];  // The version, the stimulus, then each stream.
  logic [32*STREAMS+287:0] stimulus[0:CAPACITY-1];  // {waits, flit}
  logic [256+287:0] expected[0:CAPACITY-1];  // {mask, flit}, one stream after another.

  string directory;
  integer seed, stall_percent, timeout, total;
  integer first[0:STREAMS-1];

  function automatic string path(input string name);
    return $sformatf("%s/%s", directory, name);
  endfunction

  // $readmemh only warns of a missing file.
  task automatic require(input string name);
    integer file;
    file = $fopen(path(name), "r");
    if (file == 0) $fatal(1, "cannot read %s; `ktsim export` writes it", path(name));
    $fclose(file);
  endtask

  initial begin
    if (!$value$plusargs("ktsim_vectors=%s", directory)) directory = DIRECTORY;
    if (!$value$plusargs("ktsim_seed=%d", seed)) seed = SEED;
    if (!$value$plusargs("ktsim_stall=%d", stall_percent)) stall_percent = STALL_PERCENT;
    if (!$value$plusargs("ktsim_timeout=%d", timeout)) timeout = TIMEOUT;
    if ((stall_percent >= 0 && stall_percent <= 99) !== 1)
      $fatal(1, "the share of stalls must be 0 to 99 percent");
    if (^{seed, timeout} === 1'bx || timeout < 1)
      $fatal(1, "the seed must be a number, and the timeout a positive one");
    require("counts.hex");
    require("stimulus.hex");
    require("expected.hex");
    $readmemh(path("counts.hex"), counts);
    if (counts[0] !== VERSION)
      $fatal(1, "%s is of version %0d, not %0d", path("counts.hex"), counts[0], VERSION);
    total = 0;
    for (integer stream = 0; stream < STREAMS; stream++) begin
      first[stream] = total;
      total += counts[2+stream];
    end
    if (^{total, counts[1]} === 1'bx) $fatal(1, "%s is cut short", path("counts.hex"));
    if (total > CAPACITY || counts[1] > CAPACITY)
      $fatal(1, "%s needs a CAPACITY of %0d", directory, total > counts[1] ? total : counts[1]);
    if (counts[1] != 0) $readmemh(path("stimulus.hex"), stimulus, 0, counts[1] - 1);
    if (total != 0) $readmemh(path("expected.hex"), expected, 0, total - 1);
    // A line that was not read is unknown, or zero in a two-state simulator. No header is either.
    if (counts[1] != 0 && |stimulus[counts[1]-1][287:256] !== 1)
      $fatal(1, "%s is cut short", path("stimulus.hex"));
    if (total != 0 && |expected[total-1][287:256] !== 1)
      $fatal(1, "%s is cut short", path("expected.hex"));
  end

  // As testbench/cosim/streams.h numbers them.
  function automatic integer stream_of(input logic [3:0] flit_type, input logic [7:0] code);
    case (flit_type)
      6: return code == 3 ? 1 : 0;
      0: return 2;
      1, 4: return 3;
      8: return 4;
      default: return 5;
    endcase
  endfunction

  integer cycle, silence, offered, checked;
  integer seen[0:STREAMS-1];
  logic [31:0] random;
  logic [287:0] held;
  logic holds;

  function automatic logic is_due(input integer index);
    if (index == counts[1]) return 0;
    for (integer stream = 0; stream < STREAMS; stream++)
      if (seen[stream] < stimulus[index][288+32*(STREAMS-1-stream)+:32]) return 0;
    return 1;
  endfunction

  function automatic string next_of(input logic [2:0] stream);
    return $sformatf("%s:%0d", path("expected.hex"), first[stream] + seen[stream] + 1);
  endfunction

  task automatic check(input logic [287:0] flit);
    integer stream;
    logic [255:0] mask;
    logic [287:0] model, wrong;
    stream = stream_of(flit[271:268], flit[255:248]);
    if (seen[stream] == counts[2+stream])
      $fatal(1, "cycle %0d: the unit sends a flit too many\n  sent     %h", cycle, flit);
    {mask, model} = expected[first[stream]+seen[stream]];
    wrong = (flit ^ model) & {32'hffffffff, mask};
    if (wrong !== 0)
      $fatal(1, "cycle %0d: the unit sends a wrong flit for %s%s", cycle, next_of(3'(stream)),
             $sformatf("\n  sent     %h\n  expected %h\n  differs  %h", flit, model, wrong));
    seen[stream] <= seen[stream] + 1;
  endtask

  task automatic give_up;
    for (integer stream = 0; stream < STREAMS; stream++)
      if (seen[stream] != counts[2+stream])
        $display("still to be sent: %s", next_of(3'(stream)));
    if (noc_in_valid) $display("still to be taken: %s:%0d", path("stimulus.hex"), offered);
    $fatal(1, "cycle %0d: no flit has moved for %0d cycles", cycle, silence);
  endtask

  wire sends = noc_out_valid && !noc_out_busy;
  wire takes = noc_in_valid && !noc_in_busy;

  always @(posedge clk) begin
    if (!resetn) begin
      {cycle, silence, offered, checked} <= 0;
      {noc_in_data, noc_in_valid, noc_out_busy, holds, done} <= 0;
      for (integer stream = 0; stream < STREAMS; stream++) seen[stream] <= 0;
      random <= seed;
    end else begin
      if (^{noc_out_valid, noc_in_busy} === 1'bx)
        $fatal(1, "cycle %0d: noc_out_valid or noc_in_busy is unknown", cycle);
      if (holds && (!noc_out_valid || noc_out_data !== held))
        $fatal(1, "cycle %0d: the unit does not hold its flit while the link is busy\n  %h",
               cycle, held);
      holds <= noc_out_valid && noc_out_busy;
      held <= noc_out_data;
      if (sends) begin
        check(noc_out_data);
        checked <= checked + 1;
      end

      // Not $random, so that a seed gives the same stalls in every simulator.
      random <= random * 1664525 + 1013904223;
      noc_out_busy <= 32'(random[31:22]) * 100 < stall_percent * 1024;
      if (takes) noc_in_valid <= 0;
      if ((takes || !noc_in_valid) && 32'(random[21:12]) * 100 >= stall_percent * 1024) begin
        if (is_due(offered)) begin
          {noc_in_valid, noc_in_data} <= {1'b1, stimulus[offered][287:0]};
          offered <= offered + 1;
        end
      end

      cycle <= cycle + 1;
      silence <= sends || takes ? 0 : silence + 1;
      if (offered != counts[1] || noc_in_valid || checked != total) begin
        if (silence >= timeout) give_up();
      end else if (silence >= QUIET_CYCLES && !done) begin
        $display("%s: all %0d flits are right", directory, total);
        done <= 1;
      end
    end
  end
endmodule
