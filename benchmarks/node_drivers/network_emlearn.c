/* The same job by emlearn. Its last layer is left linear, as the best class needs no softmax. */
#include <stdbool.h>
#include <stddef.h>
#include <eml_net.h>

#include "numbers.h"

static float first[64], second[64];
static const EmlNetLayer layers[] = {LAYERS};
static EmlNet net = {sizeof layers / sizeof *layers, layers, first, second, 64};

typedef struct {
    int32_t best;
    float inputs[64];
} request;

void serve(request *asked) { asked->best = eml_net_predict(&net, asked->inputs, layers[0].n_inputs); }
