/* A whole model, counts to verdict, by CMSIS-DSP and emlearn as a careful engineer would put them together:
 * f32 transforms with an FPU and q31 without, sums of only the lines that are read, and the rest in floats.
 * It is handed the whole record, so it pays for no queue. */
#include <arm_const_structs.h>
#include <arm_math.h>
#include <eml_distance.h>
#include <eml_net.h>

#include "numbers.h"

#define JOINED(a, n, b) a##n##b
#define SIZED(a, n, b) JOINED(a, n, b)
#define HOP (N / 2)
#define SEGMENTS (LENGTH / HOP - 1)
#define COUNT(array) (int)(sizeof array / sizeof *array)

typedef struct {
    int32_t nearest, doubt, driver;
    float novelty;
    int16_t counts[LENGTH][CHANNELS];
} request;

static bool sensor_is_faulty(const request *asked, int c) {
    int32_t high = asked->counts[0][c], low = high, last = ~high, at_high = 0, at_low = 0, run = 0, longest = 1;
    int64_t all = 0, quietest = INT64_MAX;
    for (int block = 0; block <= SEGMENTS; block++) {
        int32_t total = 0;
        int64_t squares = 0;
        for (int n = block * HOP; n < (block + 1) * HOP; n++) {
            const int32_t x = asked->counts[n][c];
            total += x;
            squares += x * x;
            if (x >= high) at_high = x > high ? 1 : at_high + 1, high = x;
            if (x <= low) at_low = x < low ? 1 : at_low + 1, low = x;
            run = x == last ? run + 1 : 1;
            if (run > longest) longest = run;
            last = x;
        }
        squares -= (int64_t)total * total / HOP;
        all += squares;
        if (squares < quietest) quietest = squares;
    }
    const float range = (float)(high - low);
    return longest > limits[c].run || at_high > limits[c].ties || at_low > limits[c].ties ||
           (float)quietest < limits[c].quietest || range * range < limits[c].spread * (float)all;
}

#ifdef __ARM_FP
typedef float value, total;
static value spectra[CHANNELS][N];

static void transform(const int16_t *counts, value *spectrum) {
    static float samples[N];
    static arm_rfft_fast_instance_f32 fft;
    if (!fft.fftLenRFFT) SIZED(arm_rfft_fast_init_, N, _f32)(&fft);
    int32_t sum = 0;
    for (int n = 0; n < N; n++) sum += counts[n * CHANNELS];
    const float mean = (float)sum / N;
    for (int n = 0; n < N; n++) samples[n] = ((float)counts[n * CHANNELS] - mean) * window[n];
    arm_rfft_fast_f32(&fft, samples, spectrum, 0);
}
#else
typedef int32_t value;
typedef int64_t total;
static value spectra[CHANNELS][2 * N];

static void transform(const int16_t *counts, value *spectrum) {
    static int32_t samples[N];
    static arm_rfft_instance_q31 fft;
    if (!fft.fftLenReal) SIZED(arm_rfft_init_, N, _q31)(&fft, 0, 1);
    int32_t sum = 0;
    for (int n = 0; n < N; n++) sum += counts[n * CHANNELS];
    for (int n = 0; n < N; n++) samples[n] = (counts[n * CHANNELS] - sum / N) * window[n];
    arm_rfft_q31(&fft, samples, spectrum);
}
#endif

static total sums[COUNT(curves)][HOP][3];
static float features[FEATURES], trend[FEATURES];

static void add_segment(const int16_t *counts) {
    for (int c = 0; c < CHANNELS; c++) transform(counts + c, spectra[c]);
    for (int r = 0; r < COUNT(runs); r++) {
        const int curve = runs[r].curve, end = runs[r].end;
        const value *y = spectra[curves[curve].channel];
        if (curves[curve].reference < 0) {
            for (int k = runs[r].first; k < end; k++)
                sums[curve][k][0] += (total)y[2 * k] * y[2 * k] + (total)y[2 * k + 1] * y[2 * k + 1];
            continue;
        }
        const value *x = spectra[curves[curve].reference];
        for (int k = runs[r].first; k < end; k++) {
            sums[curve][k][0] += (total)x[2 * k] * x[2 * k] + (total)x[2 * k + 1] * x[2 * k + 1];
            sums[curve][k][1] += (total)x[2 * k] * y[2 * k] + (total)x[2 * k + 1] * y[2 * k + 1];
            sums[curve][k][2] += (total)x[2 * k] * y[2 * k + 1] - (total)x[2 * k + 1] * y[2 * k];
        }
    }
}

static void make_features(void) {
    static float values[COUNT(curves)][HOP], magnitudes[HOP];
    for (int r = 0; r < COUNT(runs); r++) {
        const int curve = runs[r].curve;
        for (int k = runs[r].first; k < runs[r].end; k++) {
            total *sum = sums[curve][k];
            float level = (float)sum[0];
            sum[0] = 0;
            if (curves[curve].reference >= 0) {
                const float re = (float)sum[1] / level, im = (float)sum[2] / level;
                level = re * re + im * im;
                sum[1] = sum[2] = 0;
            }
            values[curve][k] = level * curves[curve].gain;
        }
    }
    for (int i = 0; i < FEATURES; i++) {
        const float *line = &values[bands[i].curve][bands[i].first];
        const int width = bands[i].width;
        if (bands[i].baseline < 0) {
            float sum = line[0];
            for (int k = 1; k < width; k++) sum += line[k];
            features[i] = logf(sum / (float)width + bands[i].floor);
            continue;
        }
        for (int k = 0; k < width; k++) magnitudes[k] = __builtin_sqrtf(line[k]);
        const float *mean = baselines + bands[i].baseline;
        features[i] = logf(1 + eml_mahalanobis_distance_squared(magnitudes, mean, mean + width, width));
    }
}

static float residual_from(int region, float *residual) {
    float novelty;
    for (int i = 0; i < FEATURES; i++)
        residual[i] = (features[i] - means[region * FEATURES + i]) * scales[region * FEATURES + i];
#if RANK
    float along[RANK], shared[FEATURES];
    const arm_matrix_instance_f32 there = {RANK, FEATURES, (float *)directions + region * RANK * FEATURES};
    const arm_matrix_instance_f32 back = {FEATURES, RANK, (float *)transposed + region * RANK * FEATURES};
    arm_mat_vec_mult_f32(&there, residual, along);
    arm_mat_vec_mult_f32(&back, along, shared);
    arm_sub_f32(residual, shared, residual, FEATURES);
#endif
    arm_power_f32(residual, FEATURES, &novelty);
    return novelty;
}

void serve(request *asked) {
    static const EmlNetLayer layers[] = {LAYERS};
    static float x[2][256], residual[FEATURES], departure[FEATURES];
    bool faulty = false;
    for (int c = 0; c < CHANNELS; c++) faulty |= sensor_is_faulty(asked, c);
    for (int s = 0; s < SEGMENTS; s++) add_segment(asked->counts[s * HOP]);
    make_features();

    for (int i = 0; i < COUNT(inputs); i++) x[0][i] = features[inputs[i].feature] - inputs[i].centre;
    for (int l = 0; l < COUNT(layers); l++) eml_net_layer_forward(&layers[l], x[l % 2], 256, x[1 - l % 2], 256);
    const float *probability = x[COUNT(layers) % 2];
    const int nearest = eml_net_argmax(probability, COUNT(healthy));
    float healthy_share = 0, closest = INFINITY, novelty = INFINITY, drift = 0;
    for (int c = 0; c < COUNT(healthy); c++) healthy_share += healthy[c] ? probability[c] : 0;

    for (int region = 0; region < COUNT(owners); region++) {
        if (owners[region] != nearest && !healthy[owners[region]]) continue;
        const float distance = residual_from(region, residual);
        if (owners[region] == nearest && distance < novelty) novelty = distance;
        if (healthy[owners[region]] && distance < closest) {
            closest = distance;
            arm_copy_f32(residual, departure, FEATURES);
        }
    }
    bool doubt = faulty || novelty > 1 || (healthy[nearest] && healthy_share < LEAST_HEALTHY);
#ifdef TREND_LIMIT
    if (!doubt && healthy[nearest]) {
        for (int i = 0; i < FEATURES; i++) trend[i] += (departure[i] - trend[i]) * (1.0f / TREND_MEMORY);
        arm_power_f32(trend, FEATURES, &drift);
        doubt = drift > TREND_LIMIT;
    }
#endif
    if (doubt || !healthy[nearest]) arm_absmax_f32(departure, FEATURES, &drift, (uint32_t *)&asked->driver);
    asked->nearest = nearest;
    asked->doubt = doubt;
    asked->novelty = novelty;
}
