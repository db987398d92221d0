// Plays the host of a whole machine: it stages the kernel, kicks it, polls and reads the result.
module machine_bench (
    output bit done
);
  import fma_kernel::*;
  import ktsim_pkg::*;

  localparam int PROG_DST = 'h40, PROG_LEN = 'h48, PROG_KICK = 'h50, PROG_CRED = 'h60;
  localparam int NODE_STATUS = 'h1000, STAGING = 'h2000;
  localparam int CORE = 'h01;  // {y, x}

  chandle card;
  word_t operands[24];

  function automatic void require(input int status);
    if (status != KTSIM_OK) $fatal(1, "%s", ktsim_message());
  endfunction

  function automatic int unsigned operand(input bit [4:0] word, input int element);
    return ktsim_from_fp16(operands[word][16*element+:16]);
  endfunction

  initial begin
    bit [319:0] flit;
    longint unsigned status;
    longint cycles;
    word_t result;
    require(ktsim_machine_create("min", "dram_read_latency=40", KTSIM_TIMED, card));
    foreach (operands[w]) begin
      operands[w] = random_word();
      require(ktsim_machine_write_word(card, OPERANDS + 32 * w, operands[w]));
    end
    for (int slot = 0; slot < FLITS; slot++) begin
      flit = {64'h5000, payload(slot)};
      for (int part = 0; part < 5; part++)
        require(ktsim_machine_write64(card, STAGING + 40 * slot + 8 * part, flit[64*part+:64]));
    end
    require(ktsim_machine_write64(card, PROG_CRED, 512));
    require(ktsim_machine_write64(card, PROG_DST, 64'(CORE)));
    require(ktsim_machine_write64(card, PROG_LEN, 64'(FLITS)));
    require(ktsim_machine_write64(card, PROG_KICK, 1));
    do require(ktsim_machine_read64(card, NODE_STATUS + 8 * CORE, status));
    while (16'(status >> 8) != 16'(FLITS));

    for (bit [4:0] w = 0; w < 8; w++) begin
      require(ktsim_machine_read_word(card, RESULTS + 32 * w, result));
      for (int e = 0; e < 16; e++)
        if (result[16*e+:16] != ktsim_to_fp16(ktsim_fma(operand(w, e), operand(8 + w, e), operand(16 + w, e))))
          $fatal(1, "element %0d is wrong", 16 * w + e);
    end
    require(ktsim_machine_cycles(card, cycles));
    $display("machine: 128 results are right, after %0d cycles", cycles);
    ktsim_machine_destroy(card);
    done = 1;
  end
endmodule
