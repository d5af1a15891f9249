/* board
title = "Netduino Plus 2 (STM32F405RG)"
target = "cortex-m4f"
clock_hz = 168_000_000
flash = { start = 0x0800_0000, bytes = 0x10_0000 }
ram = { start = 0x2000_0000, bytes = 0x2_0000 }
identity = { address = 0xE004_2000, mask = 0xFFF, value = 0x413 }  # DBGMCU_IDCODE
pyocd = "stm32f405rgtx"
qemu = { machine = "netduinoplus2", uart = 5 }
*/
#include "edgeshm_board.h"

#define RCC_CR REGISTER(0x40023800)
#define RCC_PLLCFGR REGISTER(0x40023804)
#define RCC_CFGR REGISTER(0x40023808)
#define RCC_AHB1ENR REGISTER(0x40023830)
#define RCC_APB2ENR REGISTER(0x40023844)
#define FLASH_ACR REGISTER(0x40023C00)
#define GPIOB_MODER REGISTER(0x40020400)
#define GPIOB_BSRR REGISTER(0x40020418)
#define GPIOC_MODER REGISTER(0x40020800)
#define GPIOC_PUPDR REGISTER(0x4002080C)
#define GPIOC_AFRL REGISTER(0x40020820)
#define USART6_SR REGISTER(0x40011400)
#define USART6_DR REGISTER(0x40011404)
#define USART6_BRR REGISTER(0x40011408)
#define USART6_CR1 REGISTER(0x4001140C)
#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_VALUE REGISTER(0xE000E018)
#define SCB_ICSR REGISTER(0xE000ED04)
#define SCB_SHPR3 REGISTER(0xE000ED20)

enum { USART6_IRQ = 71 };

/* 25 MHz crystal / 25 x 336 / 2 = 168 MHz; APB1 gets a quarter of that, and APB2 half. */
static void start_clock(void) {
    if (!RCC_CR) return; /* never zero on a chip: this is QEMU, which has no RCC and runs at 168 MHz */
    RCC_CR |= 1 << 16;   /* HSEON */
    while (!(RCC_CR & 1 << 17)) continue;
    RCC_PLLCFGR = (RCC_PLLCFGR & 0xF0BC8000) | 25 | 336 << 6 | 1 << 22 | 7 << 24;
    RCC_CR |= 1 << 24; /* PLLON */
    while (!(RCC_CR & 1 << 25)) continue;
    FLASH_ACR = 5 | 1 << 9 | 1 << 10; /* five wait states, and both caches */
    while ((FLASH_ACR & 7) != 5) continue;
    RCC_CFGR = 5 << 10 | 4 << 13;
    RCC_CFGR |= 2;
    while ((RCC_CFGR & 3 << 2) != 2 << 2) continue;
}

void board_start(void) {
    start_clock();
    RCC_AHB1ENR |= 1 << 1 | 1 << 2; /* GPIOB, GPIOC */
    RCC_APB2ENR |= 1 << 5;          /* USART6 */
    (void)RCC_APB2ENR;              /* the clocks take two cycles to arrive */

    GPIOB_BSRR = 1 << 2; /* PB2 powers the headers, and so a sensor */
    GPIOB_MODER |= 1 << 4;

    /* D1 (PC6) sends and D0 (PC7) receives: alternate function 8. */
    GPIOC_AFRL |= 0x88u << 24;
    GPIOC_PUPDR |= 1 << 14;
    GPIOC_MODER |= 2 << 12 | 2 << 14;
    USART6_BRR = (CLOCK_HZ / 2 + BAUD / 2) / BAUD;
    USART6_CR1 = 1 << 13 | 1 << 5 | 1 << 3 | 1 << 2; /* UE, RXNEIE, TE, RE */
    NVIC_ENABLE(USART6_IRQ);
}

void board_start_ticks(uint32_t period) {
    SCB_SHPR3 |= 0xC0u << 24;
    SYSTICK_RELOAD = period - 1;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = 7;
}

uint32_t board_phase(void) { return SYSTICK_RELOAD - SYSTICK_VALUE; }

bool board_tick_waits(void) { return SCB_ICSR & 1 << 26; }

bool board_put(uint8_t byte) {
    if (!(USART6_SR & 1 << 7)) return false; /* TXE */
    USART6_DR = byte;
    return true;
}

void board_interrupt(int number) {
    if (number < 0) node_tick();
    /* RXNE or ORE; reading SR and then DR clears both. */
    if (number == USART6_IRQ && USART6_SR & (1 << 5 | 1 << 3)) link_received((uint8_t)USART6_DR);
}
