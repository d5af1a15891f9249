/* The program with a model: it judges its own sensor's samples, or those that a host replays to it.
 *
 * The build defines HEADER, and NAME(x) and MACRO(x), which give x the export's prefix. For a model that
 * takes samples it also defines RATE_TOLERANCE, UNITS (of the channels) and SCALE_UNIT (a scale is in counts
 * per this many of those). */
#include HEADER

#include "edgeshm_node.h"

enum { TAKEN, JUDGED, REFUSED };
enum { LATE_ECHOES = 1000 }; /* a request this little before the latest is an old one */

static NAME(state) state;
static program_status status;
static volatile bool listening; /* while set, the timer's interrupt pushes into `state` */

/* The answer to the latest request, kept in case the host asks again. */
static struct {
    uint32_t request, outcome;
    NAME(verdict) verdict;
} answer;

static void set_condition(float value) {
#if MACRO(TAKES_CONDITION)
    NAME(set_condition)(&state, value);
#else
    (void)value;
#endif
}

#if MACRO(TAKES_SAMPLES)
#include "judge_samples.h"
#else
#include "judge_features.h"
#endif

static void self_test(void) {
    listening = false;
    status.replaying = false;
    status.self_test = NAME(self_test)(&state) && stack_is_intact();
    status.stack_bytes = stack_depth();
}

/* Requests are numbered in a row. One that comes twice is answered twice but done once; one out of step
 * is from another host, or follows a reset or a lost request, and so ends a replay. */
static void serve(link_frame *frame) {
    uint32_t request;
    if (frame->type < ASK_STATUS || frame->type > ASK_TAKE) return;
    if (!link_read(frame, &request, sizeof request)) return;
    if (answer.request && answer.request - request - 1 < LATE_ECHOES) return;
    if (request != answer.request) {
        if (request != answer.request + 1) status.replaying = false;
        answer.request = request;
        answer.outcome = REFUSED;
        if (frame->type == ASK_SELF_TEST) self_test();
        if (frame->type == ASK_START) {
            listening = false;
            status.replaying = start_replay(frame);
            if (status.replaying) answer.outcome = TAKEN;
        }
        if (frame->type == ASK_TAKE && status.replaying) {
            struct {
                float condition;
                uint32_t gap;
            } about;
            if (link_read(frame, &about, sizeof about)) {
                set_condition(about.condition);
                answer.outcome = replay(frame, about.gap);
            }
            if (!stack_is_intact()) answer.outcome = REFUSED;
            status.replaying = answer.outcome != REFUSED;
        }
    }
    if (frame->type == ASK_STATUS || frame->type == ASK_SELF_TEST) {
        send_status(request, &status);
    } else {
        link_begin(TELL_OUTCOME, sizeof answer);
        link_write(&answer, sizeof answer);
        link_end();
    }
}

int main(void) {
    board_start();
    for (size_t i = 0; i < sizeof status.hash; i++) status.hash[i] = MACRO(HASH)[i];
    self_test();
    start_own_sensor();
    send_status(0, &status);
    for (;;) {
        link_frame frame;
        const bool asked = next_request(&frame);
        if (asked) serve(&frame);
        const bool judged = judge_own_sensor();
        if (!link_send() && !asked && !judged) wait_for_interrupt();
    }
}
