/* Runs an export on request. The build defines HEADER, and the macros NAME(x) and MACRO(x) that prefix x. */
#include HEADER

enum { SELF_TEST, START, JUDGE, JUDGE_AFTER_GAP };

/* A sensor, a record of counts or a row of features follows it in memory. */
typedef struct {
    uint32_t command;
    float condition;
    uint32_t succeeded;
    NAME(verdict) verdict;
} request;

static NAME(state) state;
const char *volatile label; /* so that the labels count as flash, as in real firmware */

static bool judge(request *asked) {
#if MACRO(TAKES_CONDITION)
    NAME(set_condition)(&state, asked->condition);
#endif
#if MACRO(TAKES_SAMPLES)
    const NAME(count) *counts = (const NAME(count) *)(asked + 1);
    bool judged = false;
    if (asked->command == JUDGE_AFTER_GAP) NAME(mark_gap)(&state);
    for (size_t left = MACRO(RECORD_FRAMES); left;) {
        const size_t frames = left < MACRO(MAX_BLOCK) ? left : MACRO(MAX_BLOCK);
        NAME(push)(&state, counts, frames);
        counts += frames * MACRO(CHANNELS);
        left -= frames;
        judged = NAME(process)(&state, &asked->verdict);
    }
    if (!judged) return false;
#else
    NAME(classify)(&state, (const float *)(asked + 1), &asked->verdict);
#endif
    label = NAME(labels)[asked->verdict.label];
    return true;
}

static bool start(request *asked) {
#if MACRO(TAKES_SAMPLES)
    return NAME(init)(&state, (const NAME(sensor) *)(asked + 1));
#else
    (void)asked;
    NAME(init)(&state);
    return true;
#endif
}

void serve(request *asked) {
    asked->succeeded = asked->command == SELF_TEST ? NAME(self_test)(&state)
                       : asked->command == START   ? start(asked)
                                                   : judge(asked);
}
