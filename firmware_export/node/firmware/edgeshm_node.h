/* What the two programs, judge.c and stream.c, share. messages.py is the host's side.
 * Both ends are little-endian, so structs without padding go over the link as they are. */
#ifndef EDGESHM_NODE_H
#define EDGESHM_NODE_H

#include "edgeshm_link.h"

enum { FRAME_STREAM = 0x01, FRAME_SAMPLES16, FRAME_SAMPLES32 };
enum { ASK_STATUS = 0x10, ASK_SELF_TEST, ASK_START, ASK_TAKE };
enum { TELL_STATUS = 0x20, TELL_OUTCOME, TELL_VERDICT };

typedef enum {
    HOOK_ABSENT,
    HOOK_BEING_TIMED,
    HOOK_RUNNING,
    HOOK_OFF_PACE,
    HOOK_DEAD,
    HOOK_BADLY_DESCRIBED,
    HOOK_LACKS_CHANNEL,
    HOOK_OTHER_UNIT,
    HOOK_TOO_WIDE,
    HOOK_OTHER_RATE
} hook_state;

/* The program's half of the status. */
typedef struct {
    char hash[16];
    float record_seconds;
    uint32_t records; /* judged from the sensor since reset */
    uint32_t stack_bytes;
    uint8_t count_bytes, self_test, replaying, hook;
} program_status;

/* ---- start.c ---- */

int main(void);

/* Returns once an interrupt has been served since it last returned. */
void wait_for_interrupt(void);

/* The deepest that the stack has been, and whether it has stayed clear of the variables. */
uint32_t stack_depth(void);
bool stack_is_intact(void);

/* ---- sensing.c ---- */

/* HOOK_BEING_TIMED if there is a hook, and its description makes sense. */
hook_state check_hook(void);

/* Starts the ticks and, if `found` is HOOK_BEING_TIMED, the sensor, which must then keep to `rate_hz`. */
void start_sensing(hook_state found, float rate_hz, float tolerance);

hook_state hook_now(void);
float condition_now(void);

/* As link_next; it judges for itself when the link has gone quiet. */
bool next_request(link_frame *frame);

void send_status(uint32_t request, program_status *status);

/* ---- Defined by the program, and called in the timer's interrupt once the sensor has been timed ---- */

bool take_sample(const int32_t *counts);
void take_gap(void);

static inline int32_t clamped(int32_t count, int32_t highest) {
    return count > highest ? highest : count < -highest - 1 ? -highest - 1 : count;
}

static inline size_t text_length(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

#endif
