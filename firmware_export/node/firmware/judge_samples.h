/* Part of judge.c, for a model that takes samples. */

#define CHANNELS MACRO(CHANNELS)
#define HIGHEST_COUNT (sizeof(NAME(count)) == 2 ? INT16_MAX : (1 << 23) - 1)
#define STANDARD_GRAVITY 9.80665f
#define LONGEST_TEXT 200u

/* NAME(sensor), whose second field is named after the model's unit. */
typedef union {
    NAME(sensor) sensor;
    struct {
        float rate_hz, scales[CHANNELS];
    } fields;
} scaling;

static scaling own;
static uint8_t columns[CHANNELS]; /* where the hook has each of the model's channels */

static bool same_text(const char *one, const char *other) {
    while (*one && *one == *other) one++, other++;
    return *one == *other;
}

static hook_state match_channels(void) {
    static const char *const units[CHANNELS] = {UNITS};
    own.fields.rate_hz = sensor.rate_hz;
    for (size_t c = 0; c < CHANNELS; c++) {
        size_t column = 0;
        while (!same_text(sensor.channels[column].name, NAME(channel_names)[c]))
            if (++column == sensor.channel_count) return HOOK_LACKS_CHANNEL;
        const sensor_channel *const channel = &sensor.channels[column];
        const bool in_g = same_text(channel->unit, "g");
        if (!same_text(in_g ? "m/s^2" : channel->unit, units[c])) return HOOK_OTHER_UNIT;
        if (channel->full_scale - 1 > (uint32_t)HIGHEST_COUNT) return HOOK_TOO_WIDE;
        columns[c] = (uint8_t)column;
        own.fields.scales[c] = channel->counts_per_unit * (in_g ? SCALE_UNIT / STANDARD_GRAVITY : SCALE_UNIT);
    }
    return NAME(init)(&state, &own.sensor) ? HOOK_BEING_TIMED : HOOK_OTHER_RATE;
}

static void start_own_sensor(void) {
    status.count_bytes = sizeof(NAME(count));
    status.record_seconds = MACRO(RECORD_FRAMES) / MACRO(RATE_HZ);
    const hook_state found = check_hook();
    start_sensing(found == HOOK_BEING_TIMED ? match_channels() : found, MACRO(RATE_HZ), RATE_TOLERANCE);
}

bool take_sample(const int32_t *counts) {
    if (!listening) return false;
    NAME(count) picked[CHANNELS];
    for (size_t c = 0; c < CHANNELS; c++) picked[c] = (NAME(count))clamped(counts[columns[c]], HIGHEST_COUNT);
    NAME(push)(&state, picked, 1);
    return true;
}

void take_gap(void) {
    if (listening) NAME(mark_gap)(&state);
}

/* It goes with its words, so that a host needs no copy of the model to read it. */
static void send_verdict(const NAME(verdict) *verdict) {
    const char *const texts[] = {
        NAME(labels)[verdict->label],
        NAME(labels)[verdict->nearest],
        verdict->channel < 0 ? "" : NAME(channel_names)[verdict->channel],
        verdict->driver < 0 ? "" : NAME(feature_names)[verdict->driver],
    };
    size_t lengths[4], total = sizeof status.hash + sizeof status.records + sizeof *verdict;
    for (size_t i = 0; i < 4; i++) {
        lengths[i] = text_length(texts[i]) < LONGEST_TEXT ? text_length(texts[i]) : LONGEST_TEXT;
        total += lengths[i] + 1;
    }
    status.records++;
    link_begin(TELL_VERDICT, total);
    link_write(status.hash, sizeof status.hash);
    link_write(&status.records, sizeof status.records);
    link_write(verdict, sizeof *verdict);
    for (size_t i = 0; i < 4; i++) {
        link_write(texts[i], lengths[i]);
        link_write("", 1);
    }
    link_end();
}

/* Returns whether more may be waiting. A node that failed its self-test gives no verdicts of its own. */
static bool judge_own_sensor(void) {
    const hook_state hook = hook_now();
    if (status.replaying || !status.self_test) return false;
    if (hook != HOOK_RUNNING && hook != HOOK_OFF_PACE) return false;
    if (!listening) {
        NAME(init)(&state, &own.sensor);
        listening = true;
    }
    NAME(set_rate)(&state, hook == HOOK_RUNNING ? sensor.rate_hz : 0);
    set_condition(condition_now());
    NAME(verdict) verdict = {0};
    if (!NAME(process)(&state, &verdict)) return false;
    status.self_test = stack_is_intact();
    if (status.self_test) send_verdict(&verdict);
    return true;
}

static bool start_replay(link_frame *frame) {
    NAME(sensor) replayed;
    if (!link_read(frame, &replayed, sizeof replayed) || frame->left) return false;
    NAME(init)(&state, &replayed); /* if it is unfit, the verdicts say so */
    return true;
}

static uint32_t replay(link_frame *frame, bool gap) {
    NAME(count) counts[CHANNELS];
    if (gap) NAME(mark_gap)(&state);
    while (link_read(frame, counts, sizeof counts)) {
        NAME(push)(&state, counts, 1);
        if (NAME(process)(&state, &answer.verdict)) return frame->left ? REFUSED : JUDGED;
    }
    return frame->left ? REFUSED : TAKEN;
}
