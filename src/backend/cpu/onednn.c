#include "backend/cpu/onednn.h"

#include <dnnl.h>
#include <omp.h>
#include <stdlib.h>

enum { A, B, SUMS, SCRATCHPAD, OPERANDS };

/* A primitive for one shape. Each part has its own, so none needs a lock. */
typedef struct Plan {
    struct Plan *next;
    OnednnShape shape;
    dnnl_primitive_t primitive; /* NULL if there is none for this shape */
    dnnl_memory_t memories[OPERANDS];
    dnnl_stream_t stream;
} Plan;

struct Onednn {
    dnnl_engine_t engine;
    dnnl_primitive_attr_t attributes;
    bool allow_reference;
    int parts;
    Plan *plans[]; /* of each part */
};

/* Version 3 made descriptors opaque, and dropped the descriptor of the operation. */
#if DNNL_VERSION_MAJOR >= 3
#define describe_by_tag dnnl_memory_desc_create_with_tag
#define DESCRIPTOR(descriptor) (descriptor)
#define forget_descriptor dnnl_memory_desc_destroy

static dnnl_status_t describe_product(const Onednn *onednn, const dnnl_memory_desc_t *operands,
                                      dnnl_primitive_desc_t *product) {
    return dnnl_matmul_primitive_desc_create(product, onednn->engine, operands[A], operands[B],
                                             NULL, operands[SUMS], onednn->attributes);
}
#else
#define describe_by_tag dnnl_memory_desc_init_by_tag
#define DESCRIPTOR(descriptor) (&(descriptor))
#define forget_descriptor(descriptor) (void)(descriptor)

static dnnl_status_t describe_product(const Onednn *onednn, const dnnl_memory_desc_t *operands,
                                      dnnl_primitive_desc_t *product) {
    dnnl_matmul_desc_t matmul;
    dnnl_status_t status =
        dnnl_matmul_desc_init(&matmul, &operands[A], &operands[B], NULL, &operands[SUMS]);
    return status ? status
                  : dnnl_primitive_desc_create(product, &matmul, onednn->attributes, onednn->engine,
                                               NULL);
}
#endif

bool onednn_has_amx(void) {
    return (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core_amx) ==
           dnnl_cpu_isa_avx512_core_amx;
}

Onednn *onednn_open(int parts, bool allow_reference) {
    Onednn *onednn = calloc(1, sizeof *onednn + (size_t)parts * sizeof(Plan *));
    if (!onednn)
        return NULL;
    onednn->parts = parts;
    onednn->allow_reference = allow_reference;
    if (dnnl_engine_create(&onednn->engine, dnnl_cpu, 0) ||
        dnnl_primitive_attr_create(&onednn->attributes) ||
        dnnl_primitive_attr_set_scratchpad_mode(onednn->attributes, dnnl_scratchpad_mode_user)) {
        onednn_close(onednn);
        return NULL;
    }
    return onednn;
}

void onednn_close(Onednn *onednn) {
    if (!onednn)
        return;
    for (int part = 0; part < onednn->parts; part++)
        for (Plan *plan = onednn->plans[part], *next; plan; plan = next) {
            next = plan->next;
            dnnl_primitive_destroy(plan->primitive);
            for (int i = 0; i < OPERANDS; i++)
                dnnl_memory_destroy(plan->memories[i]);
            dnnl_stream_destroy(plan->stream);
            free(plan);
        }
    dnnl_primitive_attr_destroy(onednn->attributes);
    dnnl_engine_destroy(onednn->engine);
    free(onednn);
}

static bool describe_operands(OnednnShape shape, dnnl_memory_desc_t *operands) {
    bool is_bf16 = shape.type == TYPE_BF16;
    dnnl_data_type_t type = is_bf16 ? dnnl_bf16 : dnnl_f32;
    dnnl_format_tag_t panels = is_bf16 ? dnnl_BA16a64b2a : dnnl_BA16a64b;
    return !describe_by_tag(&operands[A], 2, (dnnl_dims_t){shape.rows, shape.depth}, type,
                            dnnl_ab) &&
           !describe_by_tag(&operands[B], 2, (dnnl_dims_t){shape.depth, shape.columns}, type,
                            panels) &&
           !describe_by_tag(&operands[SUMS], 2, (dnnl_dims_t){shape.rows, shape.columns}, dnnl_f32,
                            dnnl_ab);
}

static bool is_fast(const_dnnl_primitive_desc_t product) {
    const char *kernel;
    return !dnnl_primitive_desc_query(product, dnnl_query_impl_info_str, 0, (void *)&kernel) &&
           strncmp(kernel, "ref", 3) != 0;
}

static void make_primitive(const Onednn *onednn, Plan *plan) {
    dnnl_memory_desc_t operands[SCRATCHPAD] = {0};
    dnnl_primitive_desc_t product = NULL;
    omp_set_num_threads(1); /* oneDNN plans for the team that it sees; this ends with our task */
    bool ready =
        describe_operands(plan->shape, operands) && !describe_product(onednn, operands, &product) &&
        (onednn->allow_reference || is_fast(product)) &&
        !dnnl_stream_create(&plan->stream, onednn->engine, dnnl_stream_default_flags) &&
        !dnnl_memory_create(&plan->memories[SCRATCHPAD],
                            dnnl_primitive_desc_query_md(product, dnnl_query_scratchpad_md, 0),
                            onednn->engine, DNNL_MEMORY_ALLOCATE); // NOLINT: oneDNN's macro
    for (int i = 0; i < SCRATCHPAD; i++) {
        ready = ready && !dnnl_memory_create(&plan->memories[i], DESCRIPTOR(operands[i]),
                                             onednn->engine, DNNL_MEMORY_NONE);
        forget_descriptor(operands[i]);
    }
    if (ready && dnnl_primitive_create(&plan->primitive, product))
        plan->primitive = NULL;
    dnnl_primitive_desc_destroy(product);
}

static const Plan *plan_for(Onednn *onednn, int part, OnednnShape shape) {
    Plan *plan = onednn->plans[part];
    while (plan && memcmp(&plan->shape, &shape, sizeof shape) != 0)
        plan = plan->next;
    if (!plan && (plan = malloc(sizeof *plan))) {
        *plan = (Plan){.next = onednn->plans[part], .shape = shape};
        onednn->plans[part] = plan;
        make_primitive(onednn, plan);
    }
    return plan;
}

bool onednn_multiply(Onednn *onednn, int part, OnednnShape shape, const void *a, const void *b,
                     float *sums) {
    const Plan *plan = plan_for(onednn, part, shape);
    if (!plan || !plan->primitive)
        return false;
    const dnnl_exec_arg_t arguments[OPERANDS] = {
        {DNNL_ARG_SRC, plan->memories[A]},
        {DNNL_ARG_WEIGHTS, plan->memories[B]},
        {DNNL_ARG_DST, plan->memories[SUMS]},
        {DNNL_ARG_SCRATCHPAD, plan->memories[SCRATCHPAD]},
    };
    return !dnnl_memory_set_data_handle(plan->memories[A], (void *)a) &&
           !dnnl_memory_set_data_handle(plan->memories[B], (void *)b) &&
           !dnnl_memory_set_data_handle(plan->memories[SUMS], sums) &&
           !dnnl_primitive_execute(plan->primitive, plan->stream, OPERANDS, arguments) &&
           !dnnl_stream_wait(plan->stream);
}
