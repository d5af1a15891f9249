/* A million inputs: frames that are whole, damaged, cut, too long or mere noise, arriving in any pieces. */
#include "edgeshm_link.h"
#include "random_bytes.h"

bool board_put(uint8_t byte) { return putchar(byte) != EOF; }

int main(void) {
    static uint8_t bytes[5000], payload[LINK_MAX_PAYLOAD];
    long whole = 0, found = 0;
    for (long input = 0; input < 1000000; input++) {
        const size_t length = below(1000) ? below(below(40) ? 24 : 520) : below(4097);
        for (size_t i = 0; i < length; i++)
            bytes[8 + i] = below(4) ? (uint8_t)below(256) : i % 2 ? 0x9A : 0xE5;
        size_t size = wrap(bytes, (uint8_t)below(256), length);
        const uint32_t damage = below(5);
        if (damage == 1) bytes[below(size)] ^= 1 << below(8);
        if (damage == 2) size = below(size - 3);
        if (damage == 3) for (size_t i = 2 * below(2); i < size; i++) bytes[i] = (uint8_t)below(256);
        if (damage == 4) for (size_t i = 8; i < size; i++) bytes[i] = ~bytes[i];
        const bool sound = !damage && length <= LINK_MAX_PAYLOAD;
        whole += sound;

        link_frame frame;
        for (size_t sent = 0; sent < size;) {
            for (uint32_t piece = 1 + below(16); piece && sent < size; piece--) link_received(bytes[sent++]);
            /* The line mostly stays busy; it goes quiet after each sound frame, as the host then waits. */
            while (link_next(&frame, sound && sent == size)) {
                assert(sound && frame.type == bytes[2] && frame.left == length);
                assert(!link_read(&frame, payload, length + 1) && link_read(&frame, payload, length));
                assert(!memcmp(payload, bytes + 8, length));
                found++;
            }
        }
    }
    printf("%ld %ld", whole, found);
}
