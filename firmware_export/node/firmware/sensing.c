/* The timer's interrupt: it runs the sensor hook and times what that hands over. */
#include "edgeshm_node.h"
#include "edgeshm_pace.h"

#define IDLE_TICK_HZ 100.0f
#define QUIET_SECONDS 0.2f /* less than the host waits before it asks again */
enum { VERSION = 1, MOST_CHANNELS = 64 };

static volatile hook_state hook;
static volatile uint32_t ticks, samples;
static volatile float condition;
static uint32_t period, settling, quiet_ticks;
static float tick_hz;
static pace timed;

hook_state check_hook(void) {
    if (!sensor.channel_count && !sensor.channels) return HOOK_ABSENT;
    bool sound = sensor.channels && sensor.channel_count >= 1 && sensor.channel_count <= MOST_CHANNELS &&
                 sensor.tick_hz >= 20 && sensor.tick_hz <= CLOCK_HZ / 500 &&
                 sensor.rate_hz >= sensor.tick_hz / 64 &&
                 sensor.rate_hz <= sensor.tick_hz * PACE_MOST_SAMPLES;
    for (size_t c = 0; sound && c < sensor.channel_count; c++) {
        const sensor_channel *const channel = &sensor.channels[c];
        sound = channel->name && channel->unit && text_length(channel->unit) <= 8 && channel->full_scale &&
                channel->counts_per_unit >= 1e-12f && channel->counts_per_unit <= 1e12f;
    }
    return sound ? HOOK_BEING_TIMED : HOOK_BADLY_DESCRIBED;
}

void start_sensing(hook_state found, float rate_hz, float tolerance) {
    condition = __builtin_nanf("");
    hook = found == HOOK_BEING_TIMED && !sensor_start() ? HOOK_DEAD : found;
    period = (uint32_t)(CLOCK_HZ / (hook == HOOK_BEING_TIMED ? sensor.tick_hz : IDLE_TICK_HZ) + 0.5f);
    tick_hz = CLOCK_HZ / (float)period;
    quiet_ticks = (uint32_t)(QUIET_SECONDS * tick_hz);
    if (hook == HOOK_BEING_TIMED) {
        timed = pace_for(rate_hz / tick_hz, tolerance);
        settling = 2 * timed.proof;
    }
    board_start_ticks(period);
}

void node_tick(void) {
    ticks = ticks + 1;
    if (hook != HOOK_BEING_TIMED && hook != HOOK_RUNNING && hook != HOOK_OFF_PACE) return;
    const uint32_t before = samples, began = board_phase();
    sensor_tick();
    /* Ticks are the clock, so a hook that outlasts one would stretch time unseen. It may be that this
     * tick was only served late, which loses none. */
    if (board_tick_waits() && (began < period / 2 || board_phase() >= began)) node_lost_samples();
    pace_tick(&timed, samples - before);
    if (settling) settling--;
    if (!settling) hook = timed.suspect ? HOOK_OFF_PACE : HOOK_RUNNING;
    if (hook == HOOK_OFF_PACE) take_gap();
}

bool node_sample(const int32_t *counts) {
    samples = samples + 1;
    return hook != HOOK_BEING_TIMED && take_sample(counts);
}

void node_lost_samples(void) {
    if (hook != HOOK_BEING_TIMED) take_gap();
}

void node_condition(float value) { condition = value; }
float condition_now(void) { return condition; }
hook_state hook_now(void) { return hook; }

bool next_request(link_frame *frame) {
    static uint32_t arrivals, last_heard;
    if (arrivals != link_arrivals()) {
        arrivals = link_arrivals();
        last_heard = ticks;
    }
    return link_next(frame, ticks - last_heard > quiet_ticks);
}

void send_status(uint32_t request, program_status *status) {
    struct {
        uint32_t request, version, ticks, samples;
        float tick_hz, rate_hz;
    } common = {request, VERSION, 0, 0, tick_hz, sensor.rate_hz};
    do {
        common.ticks = ticks;
        common.samples = samples;
    } while (common.ticks != ticks);
    status->hook = (uint8_t)hook;
    link_begin(TELL_STATUS, sizeof common + sizeof *status);
    link_write(&common, sizeof common);
    link_write(status, sizeof *status);
    link_end();
}
