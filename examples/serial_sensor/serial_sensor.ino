// Streams a three-axis analog accelerometer on A0 to A2. Set the scale from its data sheet.
#include "edgeshm_sender.h"

const uint32_t RATE = 200, PERIOD_MICROS = 1000000 / RATE;
const int16_t ZERO_COUNTS = 512;
const edgeshm_channel CHANNELS[3] = {{0.01f, 511, "g"}, {0.01f, 511, "g"}, {0.01f, 511, "g"}};

static void put(uint8_t byte) { Serial.write(byte); }

static edgeshm_sender sender = {put, 0, 0};
static uint32_t sample, due;

void setup() {
    Serial.begin(115200);
    due = micros();
}

void loop() {
    int32_t late = (int32_t)(micros() - due);
    if (late < 0) return;
    // A sample that is too late is left out, and the host sees the gap.
    if (late < (int32_t)PERIOD_MICROS / 2) {
        int16_t counts[3];
        for (int axis = 0; axis < 3; axis++) counts[axis] = (int16_t)(analogRead(A0 + axis) - ZERO_COUNTS);
        edgeshm_send_samples(&sender, sample, counts, 3);
        if (sample % RATE == 0) edgeshm_send_stream(&sender, RATE, CHANNELS, 3);
    }
    sample++;
    due += PERIOD_MICROS;
}
