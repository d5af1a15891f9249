/* Seeded numbers, and frames built without the code under test. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static uint32_t below(uint32_t limit) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(seed >> 33) % limit;
}

/* The payload is already at bytes + 8. */
static size_t wrap(uint8_t *bytes, uint8_t type, size_t length) {
    static uint32_t table[256];
    for (uint32_t i = 0; !table[255]; i++) {
        uint32_t entry = i;
        for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? entry >> 1 ^ 0xEDB88320u : entry >> 1;
        table[i] = entry;
    }
    const uint8_t header[] = {0xE5, 0x9A, type, below(256), 0, length & 0xFF, length >> 8};
    memcpy(bytes, header, sizeof header);
    bytes[7] = 0xFF ^ bytes[2] ^ bytes[3] ^ bytes[4] ^ bytes[5] ^ bytes[6];
    uint32_t crc = ~0u;
    for (size_t i = 2; i < 8 + length; i++) crc = table[(crc ^ bytes[i]) & 255] ^ crc >> 8;
    crc = ~crc;
    memcpy(bytes + 8 + length, &crc, 4);
    return length + 12;
}
