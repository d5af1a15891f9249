/* The hook of a node that takes samples only over its link. */
#include "edgeshm_sensor.h"

const sensor_description sensor = {0};

bool sensor_start(void) { return false; }
void sensor_tick(void) {}
