/* The program without a model: it sends the sensor's raw samples, for `edgeshm acquire` to record. */
#include "edgeshm_node.h"

#define RATE_TOLERANCE 0.01f
enum { BLOCKS = 16, BLOCK_VALUES = 64 };

typedef struct {
    uint32_t first, values;
    int32_t counts[BLOCK_VALUES];
} block;

static volatile block blocks[BLOCKS];
static volatile uint32_t filled, sent;
static uint32_t next_sample;
static bool wide;

static void close_block(void) {
    if (filled - sent < BLOCKS && blocks[filled % BLOCKS].values) filled = filled + 1;
}

/* The host sees a gap as a jump in the samples' index. */
void take_gap(void) {
    close_block();
    next_sample++;
}

bool take_sample(const int32_t *counts) {
    const uint32_t index = next_sample++;
    if (filled - sent == BLOCKS || hook_now() != HOOK_RUNNING) return false;
    volatile block *const open = &blocks[filled % BLOCKS];
    if (!open->values) open->first = index;
    for (size_t c = 0; c < sensor.channel_count; c++) open->counts[open->values++] = counts[c];
    if (open->values + sensor.channel_count > BLOCK_VALUES) close_block();
    return true;
}

static void send_description(void) {
    link_begin(FRAME_STREAM, 4 + 16 * sensor.channel_count);
    link_write(&sensor.rate_hz, 4);
    for (size_t c = 0; c < sensor.channel_count; c++) {
        const sensor_channel *const channel = &sensor.channels[c];
        struct {
            float count_size;
            uint32_t full_scale;
            char unit[8];
        } described = {1 / channel->counts_per_unit, channel->full_scale, {0}};
        for (size_t i = 0; channel->unit[i]; i++) described.unit[i] = channel->unit[i];
        link_write(&described, sizeof described);
    }
    link_end();
}

static void send_block(volatile block *full) {
    static uint32_t described_at;
    const uint32_t first = full->first, bytes = wide ? 4 : 2;
    if (!sent || (float)(first - described_at) >= sensor.rate_hz) {
        send_description();
        described_at = first;
    }
    link_begin(wide ? FRAME_SAMPLES32 : FRAME_SAMPLES16, sizeof first + bytes * full->values);
    link_write(&first, sizeof first);
    for (uint32_t i = 0; i < full->values; i++) {
        const int32_t count = wide ? full->counts[i] : clamped(full->counts[i], INT16_MAX);
        link_write(&count, bytes);
    }
    link_end();
    full->values = 0;
}

int main(void) {
    static program_status status;
    board_start();
    const hook_state found = check_hook();
    for (size_t c = 0; found == HOOK_BEING_TIMED && c < sensor.channel_count; c++)
        wide |= sensor.channels[c].full_scale > 1u << 15;
    start_sensing(found, sensor.rate_hz, RATE_TOLERANCE);
    for (;;) {
        link_frame frame;
        uint32_t request;
        if (next_request(&frame) && frame.type == ASK_STATUS && link_read(&frame, &request, sizeof request)) {
            status.stack_bytes = stack_depth();
            send_status(request, &status);
        }
        if (sent != filled) {
            send_block(&blocks[sent % BLOCKS]);
            sent = sent + 1;
        } else if (!link_send()) {
            wait_for_interrupt();
        }
    }
}
