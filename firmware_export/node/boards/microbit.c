/* board
title = "BBC micro:bit v1 (nRF51822)"
target = "cortex-m0"
clock_hz = 16_000_000
flash = { start = 0x0000_0000, bytes = 0x4_0000 }
ram = { start = 0x2000_0000, bytes = 0x4000 }
identity = { address = 0x1000_0010, mask = 0xFFFF_FFFF, value = 1024 }  # FICR.CODEPAGESIZE
pyocd = "nrf51"
qemu = { machine = "microbit", uart = 0 }
*/
#include "edgeshm_board.h"

#define CLOCK_TASKS_HFCLKSTART REGISTER(0x40000000)
#define CLOCK_EVENTS_HFCLKSTARTED REGISTER(0x40000100)
#define UART0_TASKS_STARTRX REGISTER(0x40002000)
#define UART0_TASKS_STARTTX REGISTER(0x40002008)
#define UART0_EVENTS_RXDRDY REGISTER(0x40002108)
#define UART0_EVENTS_TXDRDY REGISTER(0x4000211C)
#define UART0_INTENSET REGISTER(0x40002304)
#define UART0_ENABLE REGISTER(0x40002500)
#define UART0_PSELTXD REGISTER(0x4000250C)
#define UART0_PSELRXD REGISTER(0x40002514)
#define UART0_RXD REGISTER(0x40002518)
#define UART0_TXD REGISTER(0x4000251C)
#define UART0_BAUDRATE REGISTER(0x40002524)
#define TIMER0_TASKS_START REGISTER(0x40008000)
#define TIMER0_TASKS_CAPTURE1 REGISTER(0x40008044)
#define TIMER0_EVENTS_COMPARE0 REGISTER(0x40008140)
#define TIMER0_SHORTS REGISTER(0x40008200)
#define TIMER0_INTENSET REGISTER(0x40008304)
#define TIMER0_BITMODE REGISTER(0x40008508)
#define TIMER0_PRESCALER REGISTER(0x40008510)
#define TIMER0_CC0 REGISTER(0x40008540)
#define TIMER0_CC1 REGISTER(0x40008544)
#define GPIO_OUTSET REGISTER(0x50000508)
#define GPIO_PIN_CNF24 REGISTER(0x50000760)
#define GPIO_PIN_CNF25 REGISTER(0x50000764)

enum { UART0_IRQ = 2, TIMER0_IRQ = 8 };

void board_start(void) {
    CLOCK_TASKS_HFCLKSTART = 1;
    while (!CLOCK_EVENTS_HFCLKSTARTED) continue;

    /* P0.24 sends to the USB interface chip, and P0.25 receives from it. */
    GPIO_OUTSET = 1u << 24;
    GPIO_PIN_CNF24 = 3;      /* output */
    GPIO_PIN_CNF25 = 3 << 2; /* input, pulled up */
    UART0_PSELTXD = 24;
    UART0_PSELRXD = 25;
    UART0_BAUDRATE = (uint32_t)(((uint64_t)BAUD << 32) / CLOCK_HZ + 0x800) & ~0xFFFu;
    UART0_ENABLE = 4;
    UART0_INTENSET = 1 << 2; /* RXDRDY */
    UART0_TASKS_STARTTX = 1;
    UART0_TASKS_STARTRX = 1;
    NVIC_ENABLE(UART0_IRQ);
}

/* This chip has no SysTick. */
void board_start_ticks(uint32_t period) {
    TIMER0_BITMODE = 3; /* 32 bits */
    TIMER0_PRESCALER = 0;
    TIMER0_CC0 = period;
    TIMER0_SHORTS = 1;         /* COMPARE0 clears it */
    TIMER0_INTENSET = 1 << 16; /* COMPARE0 */
    NVIC_DEMOTE(TIMER0_IRQ);
    NVIC_ENABLE(TIMER0_IRQ);
    TIMER0_TASKS_START = 1;
}

uint32_t board_phase(void) {
    TIMER0_TASKS_CAPTURE1 = 1;
    return TIMER0_CC1;
}

bool board_tick_waits(void) { return TIMER0_EVENTS_COMPARE0; }

bool board_put(uint8_t byte) {
    static bool has_sent;
    if (has_sent && !UART0_EVENTS_TXDRDY) return false;
    UART0_EVENTS_TXDRDY = 0;
    UART0_TXD = byte;
    has_sent = true;
    return true;
}

void board_interrupt(int number) {
    if (number == TIMER0_IRQ && TIMER0_EVENTS_COMPARE0) {
        TIMER0_EVENTS_COMPARE0 = 0;
        node_tick();
    }
    while (number == UART0_IRQ && UART0_EVENTS_RXDRDY) {
        UART0_EVENTS_RXDRDY = 0;
        link_received((uint8_t)UART0_RXD);
    }
}
