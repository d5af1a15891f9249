/* Reads samples a tick, tolerance and a sensor's error; prints the share of ticks at which it is trusted. */
#include <stdio.h>

#include "edgeshm_pace.h"

int main(void) {
    for (double usual, tolerance, error; scanf("%lf %lf %lf", &usual, &tolerance, &error) == 3;) {
        pace timed = pace_for((float)usual, (float)tolerance);
        const long settling = 2 * timed.proof, ticks = 20 * settling;
        long trusted = 0, given = 0;
        for (long tick = 1; tick <= settling + ticks; tick++) {
            const long due = (long)(0.37 + tick * usual * (1 + error));
            pace_tick(&timed, (uint32_t)(due - given));
            given = due;
            trusted += tick > settling && !timed.suspect;
        }
        printf("%g\n", (double)trusted / ticks);
    }
}
