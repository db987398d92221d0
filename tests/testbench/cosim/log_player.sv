// Stands in for a design: it drives the two ports of the `min` mesh from the log `played.log`, with
// a monitor on each. Every flit is first held up for a cycle, in which it must not be logged.
module log_player;
  logic clk = 0;
  // Indexed by 2 * y + out. The core is at (1,0) and the cluster at (1,1).
  logic [3:0] valid = 0;
  logic [3:0] busy = 0;
  logic [287:0] data = 0;

  for (genvar y = 0; y < 2; y++) begin : unit
    ktsim_port_monitor #(.X(1), .Y(y)) monitor (
        .clk, .resetn(1'b1),
        .noc_in_data(data), .noc_in_valid(valid[2*y]), .noc_in_busy(busy[2*y]),
        .noc_out_data(data), .noc_out_valid(valid[2*y+1]), .noc_out_busy(busy[2*y+1]));
  end

  task automatic tick;
    #1 clk = 1;
    #1 clk = 0;
  endtask

  initial begin : play
    integer played, cycle, x, y;
    logic [23:0] way;
    played = $fopen("played.log", "r");
    while ($fscanf(played, "%d %d,%d %s %h\n", cycle, x, y, way, data) == 5) begin
      valid = 1 << (2 * y + (way == "out"));
      busy = valid;
      tick();
      busy = 0;
      tick();
    end
    $finish;
  end
endmodule
