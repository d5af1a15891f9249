/* Part of judge.c, for a model that takes features made elsewhere. They come only over the link. */

static float features[MACRO(FEATURES)];
static size_t gathered;

bool take_sample(const int32_t *counts) {
    (void)counts;
    return false;
}

void take_gap(void) {}

static void start_own_sensor(void) { start_sensing(HOOK_ABSENT, 0, 0); }
static bool judge_own_sensor(void) { return false; }

static bool start_replay(link_frame *frame) {
    NAME(init)(&state);
    gathered = 0;
    return !frame->left;
}

static uint32_t replay(link_frame *frame, bool gap) {
    while (gathered < MACRO(FEATURES) && link_read(frame, &features[gathered], sizeof(float))) gathered++;
    if (frame->left || gap) return REFUSED;
    if (gathered < MACRO(FEATURES)) return TAKEN;
    gathered = 0;
    NAME(classify)(&state, features, &answer.verdict);
    return JUDGED;
}
