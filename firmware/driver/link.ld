/* The control core's RAM. The stack comes first, so that its overflow is a wild access. */
ENTRY(_start)
MEMORY { RAM : ORIGIN = 0x80000000, LENGTH = 16M }
PHDRS { code PT_LOAD FLAGS(5); data PT_LOAD FLAGS(6); }
__stack_top = ORIGIN(RAM) + 64K;

SECTIONS {
  .text __stack_top : { *(.text.start) *(.text .text.*) } > RAM :code
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > RAM :code
  .init_array : ALIGN(4) {
    __init_array_start = .;
    KEEP(*(.preinit_array))
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
    KEEP(*(.init_array))
    __init_array_end = .;
  } > RAM :data
  .data : { *(.data .data.* .sdata .sdata.*) } > RAM :data
  .bss : { *(.sbss .sbss.* .bss .bss.* COMMON) } > RAM :data
}
