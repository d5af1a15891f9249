/* Sends back every frame that it finds on standard input, through a UART that is mostly busy. */
#include <stdio.h>

#include "edgeshm_link.h"

bool board_put(uint8_t byte) {
    static unsigned tries;
    return ++tries % 3 == 0 && putchar(byte) != EOF;
}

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
    while (link_send()) continue;
}
