/* One segment of two channels to the magnitude ratios of 9 bands of 12 lines, through the generated code. */
#include "bench.c"

typedef struct {
    int32_t ratios[108]; /* Q20 */
    int16_t counts[];
} request;

static bench_state state;

void serve(request *asked) {
    int32_t *ratio = asked->ratios;
    clear_sums(&state);
    add_segment(&state, asked->counts, asked->counts + 2 * HOP);
    for (const novelty_band *band = novelty_bands; band != novelty_bands + 9; band++)
        for (size_t i = 0; i < 12; i++) *ratio++ = magnitude(curve_at(&state, band->cell, band->base, i), GAIN);
}
