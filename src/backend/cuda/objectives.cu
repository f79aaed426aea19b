/* The objectives, with a block of one warp for each image. */
#include "backend/cuda/lanes.cuh"
#include "backend/cuda/passes.cuh"

namespace {

/* A forward pass has `out`, and a backward one `grad`. */
struct Objective {
    const float *logits;
    const int32_t *labels;
    const float *weights;
    int classes;
    float smoothing;
    float *out, *grad;
};

__global__ void cross_entropy(const Objective o) {
    await_inputs();
    const size_t image = blockIdx.x;
    const float *logits = o.logits + image * o.classes;
    const Softmax softmax = warp_softmax(logits, o.classes);
    float loss = 0;
    for (int c = lane_index(); c < o.classes; c += WARP) {
        const float target = o.smoothing / o.classes + (c == o.labels[image] ? 1 - o.smoothing : 0);
        const float log_p = softmax.log_probability(logits[c]);
        loss -= target * log_p;
        if (o.grad)
            o.grad[image * o.classes + c] = o.weights[image] * (expf(log_p) - target);
    }
    loss = lanes_sum(loss);
    if (o.out && lane_index() == 0)
        o.out[image] = loss;
}

__device__ int first_largest(const float *logits, int classes) {
    const float largest = warp_softmax(logits, classes).largest;
    int first = classes - 1;
    for (int c = lane_index(); c < classes; c += WARP)
        if (logits[c] == largest)
            first = min(first, c);
    return __reduce_min_sync(ALL_LANES, first);
}

__global__ void class_logit(const Objective o) {
    await_inputs();
    const size_t image = blockIdx.x;
    const float *logits = o.logits + image * o.classes;
    const int label = o.labels[image];
    const int chosen = label >= 0 && label < o.classes ? label : first_largest(logits, o.classes);
    if (o.out && lane_index() == 0)
        o.out[image] = logits[chosen];
    for (int c = lane_index(); o.grad && c < o.classes; c += WARP)
        o.grad[image * o.classes + c] = c == chosen;
}

void launch_objective(Backend *backend, void (*kernel)(Objective), const Op *op, int images,
                      bool backward) {
    const Tensor *logits = op->in[OBJECTIVE_IN_LOGITS];
    const Objective o = {data_of<float>(logits),
                         data_of<int32_t>(op->in[OBJECTIVE_IN_LABEL]),
                         data_of<float>(op->in[OBJECTIVE_IN_WEIGHT]),
                         logits->width,
                         op->smoothing,
                         backward ? nullptr : data_of<float>(op->out[0]),
                         backward ? grad_of<float>(logits) : nullptr};
    launch(device_of(backend), kernel, {unsigned(images), WARP}, o);
}

} // namespace

void cross_entropy_forward(Backend *backend, const Op *op, int images) {
    launch_objective(backend, cross_entropy, op, images, false);
}

void cross_entropy_backward(Backend *backend, const Op *op, int images) {
    launch_objective(backend, cross_entropy, op, images, true);
}

void class_logit_forward(Backend *backend, const Op *op, int images) {
    launch_objective(backend, class_logit, op, images, false);
}

void class_logit_backward(Backend *backend, const Op *op, int images) {
    launch_objective(backend, class_logit, op, images, true);
}
