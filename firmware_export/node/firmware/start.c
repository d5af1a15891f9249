/* Reset and interrupts on any Cortex-M. */
#include "edgeshm_node.h"

#define PAINT 0xC5C5C5C5u
enum { GUARD_WORDS = 8, VECTORS = 16 + 112 };

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

static volatile bool interrupted;

void on_reset(void) {
#ifdef __ARM_FP
    REGISTER(0xE000ED88) |= 0xFu << 20; /* CPACR: the FPU */
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
    uint32_t *stack;
    __asm__ volatile("mov %0, sp" : "=r"(stack));
    const uint32_t *stored = data_image;
    for (volatile uint32_t *word = data_start; word < stack; word++)
        *word = word < data_end ? *stored++ : word < bss_end ? 0 : PAINT;
    main();
}

static void on_fault(void) {
    REGISTER(0xE000ED0C) = 0x05FA0004; /* AIRCR: reset the chip */
    for (;;) continue;
}

static void on_interrupt(void) {
    uint32_t exception;
    __asm__ volatile("mrs %0, ipsr" : "=r"(exception));
    board_interrupt((int)exception - 16);
    interrupted = true;
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[VECTORS - 1])(void);
} vectors = {stack_top, {on_reset, [1 ... 13] = on_fault, [14 ... VECTORS - 2] = on_interrupt}};

void wait_for_interrupt(void) {
    /* Masked, an interrupt still ends the wait, but cannot slip in between the test and the wait. */
    __asm__ volatile("cpsid i" ::: "memory");
    if (!interrupted) __asm__ volatile("wfi");
    interrupted = false;
    __asm__ volatile("cpsie i\n isb" ::: "memory");
}

uint32_t stack_depth(void) {
    const volatile uint32_t *word = bss_end;
    while (*word == PAINT) word++;
    return (uint32_t)((uintptr_t)stack_top - (uintptr_t)word);
}

bool stack_is_intact(void) {
    for (const volatile uint32_t *word = bss_end; word < bss_end + GUARD_WORDS; word++)
        if (*word != PAINT) return false;
    return true;
}
