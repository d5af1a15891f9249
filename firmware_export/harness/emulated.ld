/* The emulator's memory. It loads each section where it runs, and calls `serve` directly. */
ENTRY(serve)
SECTIONS {
    . = 0x1000;
    .text : { *(.text*) *(.rodata*) *(.srodata*) }
    . = 0x20000000;
    .data : { *(.data*) *(.sdata*) }
    .bss : { *(.bss*) *(.sbss*) *(COMMON) }
    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) *(.eh_frame*) }
}
