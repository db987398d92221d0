// Writes the flits that cross a unit's port to a log that `ktsim compare` reads.
// Give every unit one, all on the mesh's clock. +ktsim_log=FILE names the log that they share.

/* verilator lint_off DECLFILENAME */
package ktsim_log;
  integer file = 0;
endpackage
/* verilator lint_on DECLFILENAME */

module ktsim_port_monitor #(
    parameter integer X = 0,
    parameter integer Y = 0
) (
    input logic clk,
    input logic resetn,
    input logic [287:0] noc_in_data,
    input logic noc_in_valid,
    input logic noc_in_busy,
    input logic [287:0] noc_out_data,
    input logic noc_out_valid,
    input logic noc_out_busy
);
  import ktsim_log::file;

  longint cycle;

  initial begin : open_once
    string name;
    if (file == 0) begin
      if (!$value$plusargs("ktsim_log=%s", name)) name = "ports.log";
      file = $fopen(name, "w");
      if (file == 0) $fatal(1, "cannot write %s", name);
    end
  end

  always @(posedge clk) begin
    if (resetn && noc_in_valid && !noc_in_busy)
      $fdisplay(file, "%0d %0d,%0d in %h", cycle, X, Y, noc_in_data);
    if (resetn && noc_out_valid && !noc_out_busy)
      $fdisplay(file, "%0d %0d,%0d out %h", cycle, X, Y, noc_out_data);
    cycle <= cycle + 1;
  end
endmodule
