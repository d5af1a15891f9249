/* A sensor hook is one C file that defines `sensor`, sensor_start and sensor_tick. */
#ifndef EDGESHM_SENSOR_H
#define EDGESHM_SENSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

typedef struct {
    const char *name; /* as in the training data; a model picks its channels by name */
    const char *unit; /* "g", or an SI unit such as "m/s^2", "N" or "V" */
    float counts_per_unit;
    uint32_t full_scale; /* the count at which the sensor clips */
} sensor_channel;

typedef struct {
    float rate_hz; /* samples a second */
    float tick_hz; /* calls of sensor_tick a second, 20 or more */
    size_t channel_count;
    const sensor_channel *channels;
} sensor_description;

extern const sensor_description sensor;

/* Sets the sensor up, once. Returns false if it does not answer. */
bool sensor_start(void);

/* Runs in the timer's interrupt, and hands over every sample that is ready. */
void sensor_tick(void);

/* ---- For sensor_tick to call ---- */

/* One count of each channel. Returns false if the node has no use for it just now. */
bool node_sample(const int32_t *counts);

/* Says that the sensor lost samples before the next one. */
void node_lost_samples(void);

/* States the slow condition, such as temperature, if the model corrects for one. NaN takes it back. */
void node_condition(float value);

#endif
