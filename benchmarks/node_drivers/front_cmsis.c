/* The same job by CMSIS-DSP. FORM_* picks how; N is the segment. */
#include <arm_const_structs.h>
#include <arm_math.h>

#include "numbers.h"

#define JOINED(a, n, b) a##n##b
#define SIZED(a, n, b) JOINED(a, n, b)

typedef struct {
    float ratios[108];
    int16_t counts[2 * N];
} request;

#ifdef FORM_USUAL
static float samples[N], spectra[2][N];

void serve(request *asked) {
    arm_rfft_fast_instance_f32 fft;
    SIZED(arm_rfft_fast_init_, N, _f32)(&fft);
    for (int c = 0; c < 2; c++) {
        for (int n = 0; n < N; n++) samples[n] = (float)asked->counts[2 * n + c] * window[n];
        arm_rfft_fast_f32(&fft, samples, spectra[c], 0);
    }
    for (int i = 0; i < 108; i++) {
        const float *x = &spectra[0][2 * lines[i]], *y = &spectra[1][2 * lines[i]];
        asked->ratios[i] = __builtin_sqrtf((y[0] * y[0] + y[1] * y[1]) / (x[0] * x[0] + x[1] * x[1]));
    }
}
#else
/* One channel is the real part of a complex transform, and the other the imaginary part. */
#if defined(FORM_F32)
typedef float sample, sum;
#define WINDOWED(x, w) ((float)(x) * (w))
#define TRANSFORM(z) arm_cfft_f32(&SIZED(arm_cfft_sR_f32_len, N, ), z, 0, 1)
#elif defined(FORM_Q31)
typedef int32_t sample, sum;
#define WINDOWED(x, w) ((x) * (w))
#define TRANSFORM(z) arm_cfft_q31(&SIZED(arm_cfft_sR_q31_len, N, ), z, 0, 1)
#else
typedef int16_t sample;
typedef int32_t sum;
#define WINDOWED(x, w) (int16_t)((x) * (w) >> 15)
#define TRANSFORM(z) arm_cfft_q15(&SIZED(arm_cfft_sR_q15_len, N, ), z, 0, 1)
#endif

static sample both[2 * N];

void serve(request *asked) {
    for (int n = 0; n < N; n++) {
        both[2 * n] = WINDOWED(asked->counts[2 * n], window[n]);
        both[2 * n + 1] = WINDOWED(asked->counts[2 * n + 1], window[n]);
    }
    TRANSFORM(both);
    for (int i = 0; i < 108; i++) {
        const sample *a = &both[2 * lines[i]], *b = &both[2 * (N - lines[i])];
        const float x0 = (float)((sum)a[0] + b[0]), x1 = (float)((sum)a[1] - b[1]);
        const float y0 = (float)((sum)a[1] + b[1]), y1 = (float)((sum)a[0] - b[0]);
        asked->ratios[i] = __builtin_sqrtf((y0 * y0 + y1 * y1) / (x0 * x0 + x1 * x1));
    }
}
#endif
