/* An ONNX graph in the making, over protobuf-c. Its operators are those of ONNX_OPSET.
 *
 * It keeps its first failure and does nothing after it, so that calls nest as a formula does. */
#ifndef PITH_REPORT_ONNX_GRAPH_H
#define PITH_REPORT_ONNX_GRAPH_H

#include <stdint.h>

#include "base/arena.h"

/* The oldest that has LayerNormalization, and so the one that most runtimes read. */
enum { ONNX_OPSET = 17 };

typedef struct Onnx__GraphProto GraphProto;

typedef struct {
    GraphProto *main, *current; /* they differ inside a loop or a branch */
    const char *scope;          /* what the names of new values begin with */
    int named;
    pith_status status;
    Arena arena;
} Onnx;

/* A value's name. */
typedef const char *Value;

/* As the schema numbers them. */
typedef enum {
    ONNX_FLOAT = 1,
    ONNX_UINT8 = 2,
    ONNX_INT64 = 7,
    ONNX_BOOL = 9,
    ONNX_DOUBLE = 11,
} OnnxType;

typedef struct {
    int count;
    int64_t list[6];
} Ints;

#define INTS(...) ((Ints){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})
#define SCALAR ((Ints){0})

/* In the shape of an input or an output. */
enum { ANY_BATCH = -1, ANY_HEIGHT = -2, ANY_WIDTH = -3 };

/* A graph, a list or a real number if one is set, else the whole number. */
typedef struct {
    const char *name;
    int64_t whole;
    const float *real;
    Ints list;
    GraphProto *graph;
} Attribute;

#define WHOLE(key, number) ((Attribute){key, .whole = (number)})
#define LIST(key, ...) ((Attribute){key, .list = INTS(__VA_ARGS__)})

typedef struct {
    Value inputs[4];
    Attribute attributes[2];
    Value *second; /* gets the second output, of an operator that has two */
    const char *type;
} Node;

/* Free the arena after a failure too. */
void onnx_begin(Onnx *onnx);

/* `NODE(onnx, "Softmax", {x}, {WHOLE("axis", -1)})` adds that, and gives its first output. */
#define NODE(onnx, operator_type, ...) onnx_node(onnx, &(Node){__VA_ARGS__, .type = operator_type})
Value onnx_node(Onnx *onnx, const Node *node);

/* Zeroed memory that lasts as long as the graph, or NULL after a failure. */
void *onnx_allocate(Onnx *onnx, size_t count, size_t size);

/* `data` must outlive the graph. A NULL `name` is made up, here and below. */
Value onnx_constant(Onnx *onnx, const char *name, OnnxType type, Ints shape, const void *data);

/* These belong to the current graph. */
Value onnx_input(Onnx *onnx, const char *name, OnnxType type, Ints shape);
void onnx_output(Onnx *onnx, const char *name, OnnxType type, Ints shape, Value value);

/* Between these, nodes go to the body of a loop or a branch, which may read all earlier values. */
void onnx_enter(Onnx *onnx);
GraphProto *onnx_leave(Onnx *onnx);

typedef struct {
    const char *key, *text;
} Property;

/* PITH_UNSUPPORTED if a file of this size is past what protobuf reads. */
pith_status onnx_check_size(const char *path, size_t bytes);

/* Returns the graph's failure if it had one. The file appears whole or not at all. */
pith_status onnx_write(Onnx *onnx, const Property *metadata, size_t count, const char *path,
                       int64_t *bytes);

#endif
