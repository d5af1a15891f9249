/* Sends a sensor's samples to edgeshm as checked frames. C99 or C++, no heap. MIT licence. */
#ifndef EDGESHM_SENDER_H
#define EDGESHM_SENDER_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    float scale;         /* of one count, in `unit` */
    uint32_t full_scale; /* the count at which the sensor clips; 0 if unknown */
    char unit[8];        /* "g", "m/s^2", "N" */
} edgeshm_channel;

typedef struct {
    void (*put)(uint8_t byte);
    uint16_t counter;
    uint32_t crc;
} edgeshm_sender;

/* The lowest `bytes` bytes of `value`, little-endian. */
static inline void edgeshm_put(edgeshm_sender *sender, uint32_t value, int bytes) {
    for (; bytes > 0; bytes--, value >>= 8) {
        sender->put((uint8_t)value);
        sender->crc ^= (uint8_t)value;
        for (int bit = 0; bit < 8; bit++)
            sender->crc = (sender->crc >> 1) ^ (sender->crc & 1 ? 0xEDB88320ul : 0);
    }
}

static inline void edgeshm_put_float(edgeshm_sender *sender, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    edgeshm_put(sender, bits, 4);
}

static inline void edgeshm_begin(edgeshm_sender *sender, uint8_t type, uint16_t length) {
    uint16_t folded = sender->counter ^ length;
    edgeshm_put(sender, 0x9AE5, 2);
    sender->crc = 0xFFFFFFFFul;
    edgeshm_put(sender, type, 1);
    edgeshm_put(sender, sender->counter++, 2);
    edgeshm_put(sender, length, 2);
    edgeshm_put(sender, 0xFFu ^ type ^ folded ^ (folded >> 8), 1);
}

/* Send this first, and again about once a second, so that a host can join at any time. */
static inline void edgeshm_send_stream(edgeshm_sender *sender, float rate, const edgeshm_channel *channels,
                                       size_t count) {
    edgeshm_begin(sender, 0x01, (uint16_t)(4 + 16 * count));
    edgeshm_put_float(sender, rate);
    for (size_t c = 0; c < count; c++) {
        edgeshm_put_float(sender, channels[c].scale);
        edgeshm_put(sender, channels[c].full_scale, 4);
        for (size_t i = 0; i < sizeof channels[c].unit; i++)
            edgeshm_put(sender, (uint8_t)channels[c].unit[i], 1);
    }
    edgeshm_put(sender, ~sender->crc, 4);
}

/* `counts` holds up to 2046 values: all channels of one sample, then of the next. `first_sample` counts every
 * sample that was due, sent or not, so that the host sees what was missed. */
static inline void edgeshm_send_samples(edgeshm_sender *sender, uint32_t first_sample, const int16_t *counts,
                                        size_t values) {
    edgeshm_begin(sender, 0x02, (uint16_t)(4 + 2 * values));
    edgeshm_put(sender, first_sample, 4);
    for (size_t i = 0; i < values; i++)
        edgeshm_put(sender, (uint16_t)counts[i], 2);
    edgeshm_put(sender, ~sender->crc, 4);
}

#endif
