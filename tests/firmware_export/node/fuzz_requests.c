/* A board for judge.c whose host sends sound frames with any content, mostly in step. */
#include <stdlib.h>

#include HEADER
#include "edgeshm_node.h"
#include "random_bytes.h"

void board_start(void) {}
void board_start_ticks(uint32_t period) { (void)period; }
uint32_t board_phase(void) { return 0; }
bool board_tick_waits(void) { return false; }
bool board_put(uint8_t byte) { return putchar(byte) != EOF; }
uint32_t stack_depth(void) { return 0; }
bool stack_is_intact(void) { return true; }

void wait_for_interrupt(void) {
    static uint8_t bytes[LINK_MAX_PAYLOAD + 12];
    static uint32_t sent, request = 5000;
    if (++sent > 20000) exit(0);
    const bool starts = !below(100), odd = !below(100);
    const size_t usual = starts ? 8 + 4 * MACRO(CHANNELS) : 12 + 2 * MACRO(CHANNELS) * 32;
    const size_t length = odd ? below(LINK_MAX_PAYLOAD + 1) : usual;
    for (size_t i = 0; i < length; i++) bytes[8 + i] = (uint8_t)below(256);
    request += below(200) ? 1 : below(5) - 2;
    memcpy(bytes + 8, &request, 4);
    const size_t size = wrap(bytes, (uint8_t)(odd ? 0x0F + below(7) : starts ? ASK_START : ASK_TAKE), length);
    for (size_t i = 0; i < size; i++) link_received(bytes[i]);
}
