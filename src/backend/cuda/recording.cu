/* A list of operations as a CUDA graph, and what is fused across it. */
#include <cstdlib>

#include "backend/cuda/passes.cuh"

namespace {

/* One for each count of images that the list has run with. */
struct Recording {
    int images;
    cudaGraphExec_t graph;
    Recording *next;
};

void run_fused(Device &device, const Op *ops, int count, int images) {
    device.ops = ops;
    device.op_count = count;
    device.host.run_passes(&device, ops, count, images);
    device.ops = nullptr;
    device.op_count = 0;
}

cudaGraphExec_t record(Device &device, const Op *ops, int count, int images) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    check(device, cudaStreamBeginCapture(device.stream, cudaStreamCaptureModeRelaxed));
    run_fused(device, ops, count, images);
    check(device, cudaStreamEndCapture(device.stream, &graph));
    if (graph) {
        check(device, cudaGraphInstantiate(&executable, graph));
        cudaGraphDestroy(graph);
    }
    return executable;
}

Parameter *last_bias(const Op *layer) {
    return layer->parameters[layer->kind == OP_MLP ? +MLP_DOWN_BIAS : +LINEAR_BIAS];
}

int reader_count(const Device &device, const Tensor *tensor) {
    int count = 0;
    for (const Op *op = device.ops; op < device.ops + device.op_count; op++)
        for (const Tensor *in : op->in)
            count += in == tensor;
    return count;
}

bool adopts(const Device &device, const Op *reader, const Op *layer) {
    const Tensor *between = layer->out[0];
    if (layer->kind != OP_LINEAR && layer->kind != OP_MLP)
        return false;
    if (layer->backward && !reader->backward)
        return false;
    if (reader->kind == OP_NORM)
        return reader->in[NORM_IN_BRANCH] == between && reader_count(device, between) == 1;
    return reader->kind == OP_ATTENTION && reader->in[ATTENTION_IN_QKV] == between &&
           attention_uses_tensor_cores(reader);
}

const Op *adopted_layer(const Device &device, const Op *reader) {
    for (const Op *layer = device.ops; layer < device.ops + device.op_count; layer++)
        if (adopts(device, reader, layer))
            return layer;
    return nullptr;
}

const Op *adopting_reader(const Device &device, const Op *layer) {
    for (const Op *reader = device.ops; reader < device.ops + device.op_count; reader++)
        if (adopts(device, reader, layer))
            return reader;
    return nullptr;
}

float *wanted_bias_grad(const Op *layer) {
    return layer && layer->backward && layer->trains ? last_bias(layer)->grad : nullptr;
}

} // namespace

const float *adopted_bias(const Device &device, const Op *reader) {
    const Op *layer = adopted_layer(device, reader);
    return layer && reader->kind == OP_NORM ? last_bias(layer)->value : nullptr;
}

float *adopted_bias_grad(const Device &device, const Op *reader) {
    return wanted_bias_grad(adopted_layer(device, reader));
}

const float *own_bias(const Device &device, const Op *layer) {
    const Op *reader = adopting_reader(device, layer);
    return reader && reader->kind == OP_NORM ? nullptr : last_bias(layer)->value;
}

float *own_bias_grad(const Device &device, const Op *layer) {
    return adopting_reader(device, layer) ? nullptr : wanted_bias_grad(layer);
}

void run(Backend *backend, const Op *ops, int count, int images, void **recordings) {
    Device &device = device_of(backend);
    if (device.profile)
        return run_fused(device, ops, count, images);
    auto *recording = static_cast<Recording *>(*recordings);
    while (recording && recording->images != images)
        recording = recording->next;
    if (!recording) {
        if (!(recording = static_cast<Recording *>(malloc(sizeof *recording))))
            return check(device, cudaErrorMemoryAllocation);
        *recording = {images, record(device, ops, count, images),
                      static_cast<Recording *>(*recordings)};
        *recordings = recording;
    }
    if (!device.failure)
        check(device, cudaGraphLaunch(recording->graph, device.stream));
}

void forget(Backend *, void *recordings) {
    for (auto *recording = static_cast<Recording *>(recordings); recording;) {
        Recording *next = recording->next;
        if (recording->graph)
            cudaGraphExecDestroy(recording->graph);
        free(recording);
        recording = next;
    }
}
