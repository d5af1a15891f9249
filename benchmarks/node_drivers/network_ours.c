/* Quantised inputs to the best class, through the generated layers. */
#include "bench.c"

typedef struct {
    int32_t best, scores[16];
    activation inputs[64];
} request;

void serve(request *asked) {
    activation first[36] WORD_ALIGNED;
    classifier_layer1(asked->inputs, first);
#if LAYERS == 3
    activation second[36] WORD_ALIGNED;
    classifier_layer2(first, second);
    classifier_layer3(second, asked->scores);
#else
    classifier_layer2(first, asked->scores);
#endif
    asked->best = (int32_t)highest_of(asked->scores, BENCH_CLASSES);
}
