/* Frames are checked where the interrupt left them, so each direction needs only one small ring. */
#include "edgeshm_link.h"

enum { RING = 512, OUTBOX = 256, HEADER_BYTES = 8, CRC_BYTES = 4, SYNC_0 = 0xE5, SYNC_1 = 0x9A };

static volatile uint8_t ring[RING];
static volatile uint32_t head, tail; /* bytes ever received, and ever let go */
static uint32_t held;                /* the size of the frame at the tail that link_next last gave */
static uint8_t outbox[OUTBOX];
static uint32_t queued, sent, sent_crc;
static uint16_t sent_frames;

static uint32_t crc_after(uint32_t crc, uint8_t byte) {
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320u : 0);
    return crc;
}

void link_received(uint8_t byte) {
    if (head - tail == RING) return; /* its frame will fail the CRC */
    ring[head % RING] = byte;
    head = head + 1;
}

uint32_t link_arrivals(void) { return head; }

static uint8_t at(uint32_t offset) { return ring[(tail + offset) % RING]; }

static bool crc_is_right(uint32_t end) {
    uint32_t crc = ~0u, stated = 0;
    for (uint32_t i = 2; i < end; i++) crc = crc_after(crc, at(i));
    for (uint32_t i = 0; i < CRC_BYTES; i++) stated |= (uint32_t)at(end + i) << 8 * i;
    return ~crc == stated;
}

bool link_next(link_frame *frame, bool stale) {
    tail = tail + held;
    held = 0;
    for (; head - tail >= HEADER_BYTES; tail = tail + 1) {
        const uint32_t length = at(5) | (uint32_t)at(6) << 8, size = HEADER_BYTES + length + CRC_BYTES;
        if (at(0) != SYNC_0 || at(1) != SYNC_1 || length > LINK_MAX_PAYLOAD) continue;
        if ((at(2) ^ at(3) ^ at(4) ^ at(5) ^ at(6) ^ at(7)) != 0xFF) continue;
        if (head - tail < size) {
            if (!stale) break;
        } else if (crc_is_right(size - CRC_BYTES)) {
            *frame = (link_frame){at(2), (uint16_t)length};
            held = size;
            return true;
        }
    }
    return false;
}

bool link_read(link_frame *frame, void *to, size_t bytes) {
    if (bytes > frame->left) return false;
    for (uint8_t *byte = to; bytes--; frame->left--) *byte++ = at(held - CRC_BYTES - frame->left);
    return true;
}

bool link_send(void) {
    while (sent != queued && board_put(outbox[sent % OUTBOX])) sent++;
    return sent != queued;
}

static void queue(uint8_t byte) {
    while (queued - sent == OUTBOX) link_send();
    outbox[queued++ % OUTBOX] = byte;
}

void link_write(const void *from, size_t bytes) {
    for (const uint8_t *byte = from; bytes--; byte++) {
        sent_crc = crc_after(sent_crc, *byte);
        queue(*byte);
    }
}

void link_begin(uint8_t type, size_t length) {
    const uint16_t counter = sent_frames++;
    uint8_t fields[] = {type, counter & 0xFF, counter >> 8, length & 0xFF, length >> 8 & 0xFF, 0xFF};
    for (int i = 0; i < 5; i++) fields[5] ^= fields[i];
    queue(SYNC_0);
    queue(SYNC_1);
    sent_crc = ~0u;
    link_write(fields, sizeof fields);
}

void link_end(void) {
    const uint32_t crc = ~sent_crc;
    link_write(&crc, sizeof crc);
}
