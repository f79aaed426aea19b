#include "report/onnx/graph.h"

#include <onnx.pb-c.h>
#include <string.h>

#include "base/numbers.h"

#define UNLESS_FAILED(onnx, call) ((onnx)->status = (onnx)->status ? (onnx)->status : (call))

/* Points `message` at a new one of its type, with the schema's defaults. */
#define TRY_MESSAGE(onnx, message, type)                                                           \
    do {                                                                                           \
        TRY_NEW(&(onnx)->arena, message, 1);                                                       \
        onnx__##type##__init(message);                                                             \
    } while (0)

#define TRY_APPEND(onnx, owner, field, item)                                                       \
    do {                                                                                           \
        TRY_SET((owner)->field, with_room(&(onnx)->arena, (owner)->field, (owner)->n_##field));    \
        (owner)->field[(owner)->n_##field++] = (item);                                             \
    } while (0)

/* A list of pointers doubles whenever its length reaches a power of two. */
static void *with_room(Arena *arena, void *list, size_t count) {
    if (count & (count - 1))
        return list;
    void *longer = arena_allocate(arena, MAX(2 * count, 1), sizeof(void *));
    return longer && count ? memcpy(longer, list, count * sizeof(void *)) : longer;
}

static pith_status make_name(Onnx *onnx, const char *kind, Value *name) {
    const char *made;
    TRY_SET(made, arena_format(&onnx->arena, "%s/%s_%d", onnx->scope, kind, onnx->named++));
    *name = made;
    return PITH_OK;
}

static Value name_or_new(Onnx *onnx, const char *name, const char *kind) {
    if (name)
        return name;
    name = "";
    UNLESS_FAILED(onnx, make_name(onnx, kind, &name));
    return name;
}

static pith_status copy_ints(Onnx *onnx, Ints ints, int64_t **list, size_t *count) {
    TRY_NEW(&onnx->arena, *list, ints.count);
    *count = (size_t)ints.count;
    memcpy(*list, ints.list, *count * sizeof **list);
    return PITH_OK;
}

static pith_status open_graph(Onnx *onnx, const char *name) {
    TRY_MESSAGE(onnx, onnx->current, graph_proto);
    onnx->current->name = (char *)name;
    return PITH_OK;
}

void onnx_begin(Onnx *onnx) {
    *onnx = (Onnx){.scope = "input"};
    onnx->status = open_graph(onnx, "pith");
    onnx->main = onnx->current;
}

void onnx_enter(Onnx *onnx) {
    const char *name = name_or_new(onnx, NULL, "body");
    UNLESS_FAILED(onnx, open_graph(onnx, name));
}

GraphProto *onnx_leave(Onnx *onnx) {
    GraphProto *body = onnx->current;
    onnx->current = onnx->main;
    return body;
}

void *onnx_allocate(Onnx *onnx, size_t count, size_t size) {
    void *memory = onnx->status ? NULL : arena_allocate(&onnx->arena, count, size);
    UNLESS_FAILED(onnx, memory ? PITH_OK : PITH_NO_MEMORY);
    return memory;
}

static pith_status add_attribute(Onnx *onnx, const Attribute *given, Onnx__NodeProto *node) {
    Onnx__AttributeProto *attribute;
    TRY_MESSAGE(onnx, attribute, attribute_proto);
    attribute->name = (char *)given->name;
    attribute->has_type = 1;
    if (given->graph) {
        attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPH;
        attribute->g = given->graph;
    } else if (given->list.count) {
        attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS;
        TRY(copy_ints(onnx, given->list, &attribute->ints, &attribute->n_ints));
    } else if (given->real) {
        attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT;
        attribute->has_f = 1;
        attribute->f = *given->real;
    } else {
        attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
        attribute->has_i = 1;
        attribute->i = given->whole;
    }
    TRY_APPEND(onnx, node, attribute, attribute);
    return PITH_OK;
}

static pith_status add_node(Onnx *onnx, const Node *given, Value output) {
    Onnx__NodeProto *node;
    TRY_MESSAGE(onnx, node, node_proto);
    node->name = (char *)output;
    node->op_type = (char *)given->type;
    for (size_t i = 0; i < COUNT_OF(given->inputs) && given->inputs[i]; i++)
        TRY_APPEND(onnx, node, input, (char *)given->inputs[i]);
    for (size_t i = 0; i < COUNT_OF(given->attributes) && given->attributes[i].name; i++)
        TRY(add_attribute(onnx, &given->attributes[i], node));
    TRY_APPEND(onnx, node, output, (char *)output);
    if (given->second)
        TRY_APPEND(onnx, node, output, (char *)*given->second);
    TRY_APPEND(onnx, onnx->current, node, node);
    return PITH_OK;
}

Value onnx_node(Onnx *onnx, const Node *node) {
    Value output = name_or_new(onnx, NULL, node->type);
    if (node->second)
        *node->second = name_or_new(onnx, NULL, node->type);
    UNLESS_FAILED(onnx, add_node(onnx, node, output));
    return output;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "ONNX's raw data is little-endian");

static pith_status add_constant(Onnx *onnx, Value name, OnnxType type, Ints shape,
                                const void *data) {
    static const size_t element_bytes[] = {
        [ONNX_FLOAT] = 4, [ONNX_UINT8] = 1, [ONNX_INT64] = 8, [ONNX_BOOL] = 1, [ONNX_DOUBLE] = 8};
    Onnx__TensorProto *tensor;
    TRY_MESSAGE(onnx, tensor, tensor_proto);
    TRY(copy_ints(onnx, shape, &tensor->dims, &tensor->n_dims));
    tensor->name = (char *)name;
    tensor->has_data_type = tensor->has_raw_data = 1;
    tensor->data_type = (int32_t)type;
    tensor->raw_data = (ProtobufCBinaryData){element_bytes[type], (uint8_t *)data};
    for (int axis = 0; axis < shape.count; axis++)
        tensor->raw_data.len *= (size_t)shape.list[axis];
    TRY_APPEND(onnx, onnx->main, initializer, tensor);
    return PITH_OK;
}

Value onnx_constant(Onnx *onnx, const char *name, OnnxType type, Ints shape, const void *data) {
    name = name_or_new(onnx, name, "constant");
    UNLESS_FAILED(onnx, add_constant(onnx, name, type, shape, data));
    return name;
}

static pith_status describe_tensor(Onnx *onnx, OnnxType type, Ints shape,
                                   Onnx__TypeProto__Tensor *tensor) {
    static char *const free_axes[] = {
        [-ANY_BATCH] = "batch", [-ANY_HEIGHT] = "height", [-ANY_WIDTH] = "width"};
    tensor->has_elem_type = 1;
    tensor->elem_type = (int32_t)type;
    TRY_MESSAGE(onnx, tensor->shape, tensor_shape_proto);
    for (const int64_t *extent = shape.list; extent < shape.list + shape.count; extent++) {
        Onnx__TensorShapeProto__Dimension *axis;
        TRY_MESSAGE(onnx, axis, tensor_shape_proto__dimension);
        if (*extent < 0) {
            axis->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
            axis->dim_param = free_axes[-*extent];
        } else {
            axis->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
            axis->dim_value = *extent;
        }
        TRY_APPEND(onnx, tensor->shape, dim, axis);
    }
    return PITH_OK;
}

/* An input or, if it has a `source`, an output. */
static pith_status add_port(Onnx *onnx, Value name, OnnxType type, Ints shape, Value source) {
    Onnx__ValueInfoProto *port;
    TRY_MESSAGE(onnx, port, value_info_proto);
    TRY_MESSAGE(onnx, port->type, type_proto);
    TRY_MESSAGE(onnx, port->type->tensor_type, type_proto__tensor);
    port->name = (char *)name;
    port->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    TRY(describe_tensor(onnx, type, shape, port->type->tensor_type));
    if (!source) {
        TRY_APPEND(onnx, onnx->current, input, port);
        return PITH_OK;
    }
    TRY_APPEND(onnx, onnx->current, output, port);
    return add_node(onnx, &(Node){{source}, .type = "Identity"}, name);
}

Value onnx_input(Onnx *onnx, const char *name, OnnxType type, Ints shape) {
    name = name_or_new(onnx, name, "input");
    UNLESS_FAILED(onnx, add_port(onnx, name, type, shape, NULL));
    return name;
}

void onnx_output(Onnx *onnx, const char *name, OnnxType type, Ints shape, Value value) {
    name = name_or_new(onnx, name, "output");
    UNLESS_FAILED(onnx, add_port(onnx, name, type, shape, value));
}
