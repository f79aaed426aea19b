#include "api/layer_graphs.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"

static void write_matrix(FILE *stream, const SignedWeights *matrix) {
    for (int row = 0; row < matrix->rows; row++)
        for (int column = 0; column < matrix->columns; column++)
            if (signed_weight(matrix, row, column) > 0)
                fprintf(stream, "out%d,in%d,%.9g\n", row, column,
                        signed_weight(matrix, row, column));
}

/* Each filter is a component of its own, named by its output and input channels. */
static void write_filter(FILE *stream, const LayerWeights *layer, size_t index,
                         const SignedWeights *filter) {
    const int output = (int)(index / (size_t)layer->inputs);
    const int input = (int)(index % (size_t)layer->inputs);
    for (int at = 0; at < layer->down * layer->across; at++)
        for (int tap = 0; tap < filter->rows * filter->columns; tap++) {
            const int row = at / layer->across, column = at % layer->across;
            const int y = tap / filter->columns, x = tap % filter->columns;
            if (signed_weight(filter, y, x) > 0)
                fprintf(stream, "filter%d_%d/out%d_%d,filter%d_%d/in%d_%d,%.9g\n", output, input,
                        row, column, output, input, row + y, column + x,
                        signed_weight(filter, y, x));
        }
}

/* A tensor's name may hold anything, so what could lead out of the folder is written as %XX. */
static pith_status graph_path(const char *folder, const char *name, float sign, Path *path) {
    char safe[NAME_MAX + 1];
    size_t length = 0;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (length + sizeof "%XX" > sizeof safe)
            return FAIL(PITH_BAD_INPUT, "--graphs: tensor %s has too long a name for a file", name);
        const bool plain = *at < 128 && (isalnum(*at) || strchr("._-", *at));
        length += (size_t)snprintf(safe + length, sizeof "%XX", plain ? "%c" : "%%%02X", *at);
    }
    return path_format(path, "%s/%.*s.%s.csv", folder, (int)length, safe,
                       sign > 0 ? "positive" : "negative");
}

static pith_status write_graph(const LayerWeights *layer, float sign, const char *folder) {
    Path path;
    NewFile file;
    TRY(graph_path(folder, layer->name, sign, &path));
    TRY(file_begin(path.text, &file));
    fputs("vertex,hyperedge,weight\n", file.stream);
    for (size_t i = 0; i < layer_hypergraphs(layer) && !ferror(file.stream); i++) {
        const SignedWeights graph = layer_hypergraph(layer, i, sign);
        if (layer_slides(layer))
            write_filter(file.stream, layer, i, &graph);
        else
            write_matrix(file.stream, &graph);
    }
    return file_finish(&file, PITH_OK);
}

pith_status layer_graphs_write(const LayerWeights *layer, const char *folder) {
    TRY(folder_create(folder));
    TRY(write_graph(layer, 1, folder));
    return write_graph(layer, -1, folder);
}
