/* What a board's file defines, and what it may call. The build defines CLOCK_HZ and BAUD. */
#ifndef EDGESHM_BOARD_H
#define EDGESHM_BOARD_H

#include "edgeshm_sensor.h"

/* Starts the crystal and the UART. The UART's interrupt must outrank the timer's. */
void board_start(void);

/* Starts an interrupt every `period` clocks. */
void board_start_ticks(uint32_t period);

/* Clocks since the last tick was due. */
uint32_t board_phase(void);

/* Whether a tick is waiting to be served. */
bool board_tick_waits(void);

/* Starts sending one byte, or returns false at once if the UART is busy. */
bool board_put(uint8_t byte);

/* Serves SysTick (-1) or an interrupt, by calling one of the two functions below. */
void board_interrupt(int number);

void link_received(uint8_t byte);
void node_tick(void);

#define NVIC_ENABLE(number) (REGISTER(0xE000E100u + (number) / 32 * 4) = 1u << (number) % 32)
#define NVIC_DEMOTE(number) (REGISTER(0xE000E400u + (number) / 4 * 4) |= 0xC0u << (number) % 4 * 8)

#endif
