#include "train/replicas.h"

#include <xxhash.h>

static uint64_t hash_recipe(const Trainer *trainer) {
    const pith_train_options *options = trainer->options;
    const Network *network = &trainer->network;
    const double numbers[] = {
        trainer->epochs,
        trainer->steps,
        trainer->schedule.peak,
        options->weight_decay.value,
        options->label_smoothing.value,
        options->layer_decay.value,
        options->clip.value,
        options->augment,
        options->patience,
        (double)network->model->weights.floats,
        (double)program_multiply_adds(&network->train.program),
    };
    return XXH3_64bits_withSeed(numbers, sizeof numbers, trainer->seed);
}

pith_status replicas_check(const Trainer *trainer) {
    struct {
        uint64_t recipe, images;
        int epoch, step;
    } own = {hash_recipe(trainer), dataset_hash(trainer->dataset), trainer->state.epoch,
             trainer->state.step},
      first = own;
    TRY(cluster_broadcast(trainer->network.cluster, &first, sizeof first));
    if (own.recipe != first.recipe)
        return FAIL(PITH_BAD_OPTION,
                    "its options are not rank 0's; give all ranks the same, or use "
                    "'pith sweep' for separate runs");
    if (own.images != first.images)
        return FAIL(PITH_BAD_INPUT,
                    "%s: not the images that rank 0 sees; copy the same to every host",
                    trainer->options->data);
    if (own.epoch != first.epoch || own.step != first.step)
        return FAIL(PITH_BAD_INPUT,
                    "%s: not the state that rank 0 sees; copy its folder to every host",
                    trainer->options->out);
    return PITH_OK;
}

pith_status replicas_share_weights(Network *network) {
    if (!network->cluster)
        return PITH_OK;
    const Weights *weights = &network->model->weights;
    TRY(parameters_download(&network->parameters));
    TRY(cluster_broadcast(network->cluster, weights->values, weights->floats * sizeof(float)));
    parameters_upload(&network->parameters);
    return PITH_OK;
}
