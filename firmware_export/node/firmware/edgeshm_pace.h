/* Times a sensor against the board's crystal. Counts of samples are in Q20. */
#ifndef EDGESHM_PACE_H
#define EDGESHM_PACE_H

#include <stdbool.h>
#include <stdint.h>

#define PACE_ONE (1 << 20)
#define PACE_SLACK (3 * PACE_ONE / 2) /* samples come whole, and a tick may be served a little late */
#define PACE_MOST_SAMPLES 1000u       /* in one tick */

typedef struct {
    int32_t fewest, most;  /* samples a tick that the tolerance allows */
    int32_t behind, ahead; /* how far the sensor has lately strayed beyond those */
    uint32_t proof;        /* ticks within which a wrong rate gains or loses a whole sample, and so shows */
    uint32_t suspect;      /* ticks for which the rate must yet be right before it is trusted */
} pace;

/* It starts at the edge of both limits, so that a wrong rate shows at once. */
static inline pace pace_for(float samples_per_tick, float tolerance) {
    const float usual = samples_per_tick * PACE_ONE, margin = usual * tolerance;
    const uint32_t proof = (uint32_t)(PACE_ONE / margin) + 50;
    const int32_t fewest = (int32_t)(usual - margin) + 1, most = (int32_t)(usual + margin);
    return (pace){fewest, most, PACE_SLACK, PACE_SLACK, proof, proof};
}

static inline bool pace_strays(int32_t *total, int32_t step) {
    const int32_t sum = *total + step;
    *total = sum < 0 ? 0 : sum > PACE_SLACK ? PACE_SLACK : sum;
    return sum > PACE_SLACK;
}

/* Takes the number of samples that came in one tick. */
static inline void pace_tick(pace *timed, uint32_t samples) {
    if (samples > 2 * PACE_MOST_SAMPLES) samples = 2 * PACE_MOST_SAMPLES;
    const int32_t came = (int32_t)samples * PACE_ONE;
    const bool slow = pace_strays(&timed->behind, timed->fewest - came);
    const bool fast = pace_strays(&timed->ahead, came - timed->most);
    timed->suspect = slow || fast ? timed->proof : timed->suspect - (timed->suspect > 0);
}

#endif
