// Measures the stand-ins for Xilinx's macros, and prints a line for each.

module fifo_probe #(
    parameter NAME = "",
    parameter integer STAGES = 0,  // 0 for the synchronous FIFO.
    parameter READ_MODE = "fwft"
);
  logic clk = 0, own_clk = 0, two_clocks = 0, rst = 1, wr_en = 0, rd_en = 0;
  logic [15:0] din = 0, next = 0;
  wire [15:0] dout;
  wire full, empty;
  wire rd_clk = two_clocks ? own_clk : clk;

  if (STAGES == 0) begin : one
    xpm_fifo_sync #(
        .FIFO_WRITE_DEPTH(16), .WRITE_DATA_WIDTH(16), .READ_DATA_WIDTH(16), .READ_MODE(READ_MODE),
        .FIFO_READ_LATENCY(0), .USE_ADV_FEATURES(13'b0)
    ) fifo (.wr_clk(clk), .rst, .wr_en, .din, .full, .rd_en, .dout, .empty);
  end else begin : two
    xpm_fifo_async #(
        .FIFO_WRITE_DEPTH(16), .WRITE_DATA_WIDTH(16), .READ_DATA_WIDTH(16), .READ_MODE(READ_MODE),
        .FIFO_READ_LATENCY(0), .USE_ADV_FEATURES("0000"), .CDC_SYNC_STAGES(STAGES)
    ) fifo (.wr_clk(clk), .rd_clk, .rst, .wr_en, .din, .full, .rd_en, .dout, .empty);
  end

  initial forever #5 clk = !clk;
  initial forever #8 own_clk = !own_clk;

  always @(posedge clk) if (wr_en && !full) din <= din + 1;
  always @(posedge rd_clk) begin
    if (rd_en && !empty) begin
      if (dout !== next) $fatal(1, "%s gives word %0d for %0d", NAME, dout, next);
      next <= next + 1;
    end
  end

  integer latency, capacity, freed, burst, seed = 1;
  initial begin
    @(negedge clk) {rst, wr_en} = 1;
    for (latency = 0; empty; latency++) @(negedge clk);
    repeat (40) @(negedge clk);
    capacity = din;
    {wr_en, rd_en} = 1;
    for (freed = 0; full; freed++) @(negedge clk);
    for (burst = freed; !empty; burst++) @(negedge clk);

    two_clocks = STAGES != 0;
    repeat (500) @(negedge clk) {wr_en, rd_en} = $random(seed);
    {wr_en, rd_en} = 1;
    repeat (60) @(negedge clk);
    if (next !== din || next < 100) $fatal(1, "%s passes %0d of %0d words", NAME, next, din);

    {wr_en, rd_en} = 2;
    repeat (40) @(negedge clk);
    {rst, wr_en} = 2;
    repeat (2) @(negedge clk);
    rst = 0;
    repeat (10) @(negedge clk) if (full || !empty) $fatal(1, "%s keeps words over a reset", NAME);
    $display("%s: latency %0d, holds %0d, frees in %0d, empties in %0d", NAME, latency, capacity,
             freed, burst);
  end
endmodule

module ram_probe #(parameter integer LATENCY = 0);
  logic clk = 0, ena = 0, enb = 1;
  logic [3:0] addrb = 0;
  logic [7:0] dina = 1;
  logic [31:0] seen;
  wire [7:0] doutb;

  xpm_memory_sdpram #(
      .ADDR_WIDTH_A(4), .ADDR_WIDTH_B(4), .WRITE_DATA_WIDTH_A(8), .BYTE_WRITE_WIDTH_A(8),
      .READ_DATA_WIDTH_B(8), .READ_LATENCY_B(LATENCY), .WRITE_MODE_B("read_first")
  ) ram (.clka(clk), .ena, .wea(1'b1), .addra(4'd5), .dina, .enb, .addrb, .doutb, .regceb(1'b1),
         .rstb(1'b0));

  initial forever #5 clk = !clk;
  always @(posedge clk) seen <= {seen[23:0], doutb};

  initial begin
    // Word 5 holds 1. Then it is read in the cycle that writes 2, and from there on.
    @(negedge clk) ena = 1;
    @(negedge clk) {dina, addrb} = {8'd2, 4'd5};
    repeat (4) @(negedge clk);
    $write("RAM of latency %0d: reads %h", LATENCY, seen);
    {enb, addrb} = 0;
    #31 $display(", and %0d when disabled", doutb);
  end
endmodule

module two_port_probe #(parameter WRITE_MODE = "no_change");
  logic clk = 0;
  logic [1:0] wea = 0, web = 0;
  logic [3:0] addra = 3;
  logic [15:0] dina, dinb;
  wire [15:0] douta, doutb;

  xpm_memory_tdpram #(
      .ADDR_WIDTH_A(4), .ADDR_WIDTH_B(4), .WRITE_DATA_WIDTH_A(16), .WRITE_DATA_WIDTH_B(16),
      .READ_DATA_WIDTH_A(16), .READ_DATA_WIDTH_B(16), .BYTE_WRITE_WIDTH_A(8), .BYTE_WRITE_WIDTH_B(8),
      .READ_LATENCY_A(1), .READ_LATENCY_B(2), .WRITE_MODE_A(WRITE_MODE)
  ) ram (.clka(clk), .ena(1'b1), .enb(1'b1), .rsta(1'b0), .rstb(1'b0), .regcea(1'b1), .regceb(1'b1),
         .wea, .web, .addra, .addrb(4'd5), .dina, .dinb, .douta, .doutb);

  initial forever #5 clk = !clk;

  logic [15:0] while_written, sooner;
  initial begin
    // Each port writes one byte of word 5. Port A then reads word 3, and writes word 5 again.
    @(negedge clk) {addra, wea, dina, web, dinb} = {4'd5, 2'b01, 16'haa11, 2'b10, 16'h22bb};
    @(negedge clk) {addra, wea, web} = {4'd3, 4'd0};
    @(negedge clk) {addra, wea, dina} = {4'd5, 2'b01, 16'haa33};
    @(negedge clk) {while_written, wea} = {douta, 2'd0};
    @(negedge clk) sooner = doutb;
    @(negedge clk) $display("%s gives %h, and port B %h then %h", WRITE_MODE, while_written, sooner, doutb);
  end
endmodule

module xpm_bench #(parameter READ_MODE = "fwft", parameter integer LATENCY = 0);
  two_port_probe #("no_change") holds ();
  two_port_probe #("read_first") reads ();
  two_port_probe #("write_first") writes ();
  fifo_probe #("sync", 0, READ_MODE) sync ();
  fifo_probe #("async", 2, READ_MODE) async ();
  fifo_probe #("slow async", 4, READ_MODE) slow_async ();
  ram_probe #(LATENCY) ram ();
  initial #10000 $finish;
endmodule
