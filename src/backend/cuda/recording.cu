/* A list of operations as a CUDA graph, and what is fused across it. */
#include <cstdlib>

#include "backend/cuda/passes.cuh"

namespace {

/* One for each count of images that the list has run with. For a listener it is several graphs, cut
 * after backward passes, and these follow one another in the chain. */
struct Recording {
    int images;
    bool is_cut;
    cudaGraphExec_t graph;
    const Op *last; /* before the cut; NULL at the end of the list */
    Recording *next;
};

/* A cut costs microseconds, so there is one only after about half a block of ViT-S. */
constexpr size_t PARAMETERS_BETWEEN_CUTS = 1 << 20;

void run_fused(Device &device, const Op *ops, int count, int images) {
    device.ops = ops;
    device.op_count = count;
    device.host.run_passes(&device, ops, count, images);
    device.ops = nullptr;
    device.op_count = 0;
}

struct Recorder {
    Device &device;
    int images;
    bool is_cut;
    Recording **end;       /* of the chain */
    size_t parameters = 0; /* since the last cut */

    void begin() {
        check(device, cudaStreamBeginCapture(device.stream, cudaStreamCaptureModeRelaxed));
    }

    void finish(const Op *last) {
        cudaGraph_t graph = nullptr;
        check(device, cudaStreamEndCapture(device.stream, &graph));
        if (!graph)
            return;
        if ((*end = static_cast<Recording *>(malloc(sizeof(Recording))))) {
            **end = {images, is_cut, nullptr, last};
            check(device, cudaGraphInstantiate(&(*end)->graph, graph));
            end = &(*end)->next;
        } else {
            check(device, cudaErrorMemoryAllocation);
        }
        cudaGraphDestroy(graph);
    }
};

void consider_cut(void *user, const Op *op) {
    Recorder &recorder = *static_cast<Recorder *>(user);
    for (const Parameter *parameter : op->parameters)
        recorder.parameters += parameter ? parameter_count(parameter) : 0;
    if (!recorder.is_cut || recorder.parameters < PARAMETERS_BETWEEN_CUTS)
        return;
    recorder.finish(op);
    recorder.begin();
    recorder.parameters = 0;
}

void record(Recorder recorder, const Op *ops, int count) {
    Device &device = recorder.device;
    const Listener listener = device.listener;
    device.listener = {consider_cut, &recorder};
    recorder.begin();
    run_fused(device, ops, count, recorder.images);
    recorder.finish(nullptr);
    device.listener = listener;
}

void replay(Device &device, const Recording *recording) {
    for (; !device.failure; recording = recording->next) {
        check(device, cudaGraphLaunch(recording->graph, device.stream));
        if (!recording->last)
            return;
        device.listener.after_backward(device.listener.user, recording->last);
    }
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
    const bool is_cut = device.listener.after_backward;
    auto **found = reinterpret_cast<Recording **>(recordings);
    while (*found && ((*found)->images != images || (*found)->is_cut != is_cut))
        found = &(*found)->next;
    if (!*found)
        record({device, images, is_cut, found}, ops, count);
    replay(device, *found);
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
