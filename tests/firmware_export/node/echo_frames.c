/* Sends back every frame that it finds on standard input. */
#include <stdio.h>

#include "edgeshm_link.h"

void board_put(uint8_t byte) { putchar(byte); }

int main(void) {
    link_frame frame;
    for (int byte = 0; byte != EOF;) {
        if ((byte = getchar()) != EOF) link_received((uint8_t)byte);
        while (link_next(&frame, byte == EOF)) {
            link_begin(frame.type, frame.left);
            for (uint8_t next; link_read(&frame, &next, 1);) link_write(&next, 1);
            link_end();
        }
    }
}
