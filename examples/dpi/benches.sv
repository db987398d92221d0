// Runs the three benches side by side.
module benches;
  bit [2:0] done;

  port_bench port (.done(done[0]));
  lane_bench lane (.done(done[1]));
  machine_bench machine (.done(done[2]));

  initial begin
    wait (&done);
    $finish;
  end
endmodule
