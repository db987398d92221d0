# The control core's start-up code. RAM is zero at reset, so .bss needs no clearing.
  .section .text.start, "ax"
  .globl _start
_start:
  la sp, __stack_top
  call main
  li t0, 0x10000004  # EXIT
  sw a0, 0(t0)
