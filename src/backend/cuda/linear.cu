/* Linear layers, by cuBLASLt wherever the narrow kernel does not serve. */
#include "backend/cuda/lanes.cuh"
#include "backend/cuda/layer.cuh"
#include "backend/cuda/passes.cuh"

namespace {

/* Dense and row-major; `transposed` says how it enters the product. */
struct Matrix {
    const void *data;
    ElementType type;
    int rows, columns;
    bool transposed = false;
};

/* The workspace ends with room for one bias. */
constexpr size_t BIAS_BYTES = size_t{1} << 20, BLAS_BYTES = WORKSPACE_BYTES - BIAS_BYTES;

void check(Device &device, cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS && !device.failure)
        device.failure = cublasLtGetStatusString(status);
}

/* cuBLASLt is column-major, so it sees each matrix transposed. */
cublasLtMatrixLayoutOpaque_t layout_of(Device &device, const Matrix &m) {
    cublasLtMatrixLayoutOpaque_t layout;
    check(device, cublasLtMatrixLayoutInit(&layout, m.type == TYPE_BF16 ? CUDA_R_16BF : CUDA_R_32F,
                                           m.columns, m.rows, m.columns));
    return layout;
}

cublasLtMatmulDescOpaque_t describe(Device &device, const Matrix &a, const Matrix &b,
                                    const void *bias) {
    cublasLtMatmulDescOpaque_t product;
    const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
        check(device, cublasLtMatmulDescSetAttribute(&product, attribute, &value, sizeof value));
    };
    /* CUBLAS_COMPUTE_32F never rounds fp32 inputs to TF32. */
    check(device, cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    set(CUBLASLT_MATMUL_DESC_TRANSA, b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(CUBLASLT_MATMUL_DESC_TRANSB, a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    if (bias) {
        set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
        set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    }
    return product;
}

/* A product that is split along its depth must be summed in fp32, and not in place. */
cublasLtMatmulPreferenceOpaque_t preferences(Device &device) {
    cublasLtMatmulPreferenceOpaque_t preference;
    const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
        check(device,
              cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof value));
    };
    check(device, cublasLtMatmulPreferenceInit(&preference));
    set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{BLAS_BYTES});
    set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
        uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    return preference;
}

/* c = a b + kept c + bias. The algorithm is the heuristic's first: to choose by timing would make
 * the result differ from run to run. */
void multiply(Device &device, Matrix a, Matrix b, Matrix c, float kept, const void *bias) {
    auto product = describe(device, a, b, bias);
    auto preference = preferences(device);
    auto first = layout_of(device, b), second = layout_of(device, a), result = layout_of(device, c);
    cublasLtMatmulHeuristicResult_t choice;
    int found = 0;
    check(device, cublasLtMatmulAlgoGetHeuristic(device.blas, &product, &first, &second, &result,
                                                 &result, &preference, 1, &choice, &found));
    if (!found)
        return check(device, CUBLAS_STATUS_NOT_SUPPORTED);
    const float one = 1;
    check(device, cublasLtMatmul(device.blas, &product, &one, b.data, &first, a.data, &second,
                                 &kept, c.data, &result, const_cast<void *>(c.data), &result,
                                 &choice.algo, device.workspace, BLAS_BYTES, device.stream));
}

Matrix matrix_of(const Parameter *weight, bool transposed) {
    const void *data = weight->packed_type == TYPE_BF16 ? weight->packed : weight->value;
    return {data, weight->packed_type, weight->rows, weight->columns, transposed};
}

__global__ void round_bias(const float *bias, int count, bf16 *rounded) {
    await_inputs();
    if (const size_t i = thread_in_grid(); i < count)
        rounded[i] = bias[i];
}

/* cuBLASLt takes a bias of the result's type. */
const void *bias_as(Device &device, ElementType type, const float *bias, int count) {
    if (!bias || type == TYPE_F32)
        return bias;
    auto *rounded = reinterpret_cast<bf16 *>(static_cast<char *>(device.workspace) + BLAS_BYTES);
    launch(device, round_bias, grid_for(count), bias, count, rounded);
    return rounded;
}

} // namespace

void layer_forward(Device &device, const Parameter *weight, const float *bias, const void *x,
                   int rows, void *y) {
    const ElementType type = weight->packed_type;
    if (narrow_serves(device, type, weight->columns, weight->rows))
        return narrow_product(device, Narrow::FORWARD, {weight, x, y, rows, bias});
    multiply(device, {x, type, rows, weight->columns}, matrix_of(weight, true),
             {y, type, rows, weight->rows}, 0, bias_as(device, type, bias, weight->rows));
}

void layer_input_grad(Device &device, const Parameter *weight, const void *dy, int rows, void *dx) {
    const ElementType type = weight->packed_type;
    if (narrow_serves(device, type, weight->rows, weight->columns))
        return narrow_product(device, Narrow::BACKWARD, {weight, dy, dx, rows});
    multiply(device, {dy, type, rows, weight->rows}, matrix_of(weight, false),
             {dx, type, rows, weight->columns}, 0, nullptr);
}

void layer_parameter_grads(Device &device, const Parameter *weight, float *bias_grad, const void *x,
                           const void *dy, int rows) {
    const ElementType type = weight->packed_type;
    multiply(device, {dy, type, rows, weight->rows, true}, {x, type, rows, weight->columns},
             {weight->grad, TYPE_F32, weight->rows, weight->columns}, 1, nullptr);
    if (bias_grad)
        add_column_sums(device, type, dy, rows, weight->rows, weight->rows, bias_grad);
}

void linear_forward(Backend *backend, const Op *op, int images) {
    Device &device = device_of(backend);
    layer_forward(device, op->parameters[LINEAR_WEIGHT], own_bias(device, op), op->in[0]->data,
                  row_count(op->in[0], images), op->out[0]->data);
}

void linear_backward(Backend *backend, const Op *op, int images) {
    Device &device = device_of(backend);
    const Tensor *in = op->in[0], *out = op->out[0];
    const Parameter *weight = op->parameters[LINEAR_WEIGHT];
    const int rows = row_count(in, images);
    if (op->trains)
        layer_parameter_grads(device, weight, own_bias_grad(device, op), in->data, out->grad, rows);
    if (in->has_grad)
        layer_input_grad(device, weight, out->grad, rows, in->grad);
}
