/* GraphML, over Expat. Of its attributes, a node's `name` and `core` and an edge's `weight` count.
 */
#include <expat.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "io/edge_list.h"

enum { LONGEST_VALUE = 10000, CHUNK = 1 << 24 };

typedef enum { NAME, CORE, WEIGHT, ATTRIBUTES } Attribute;

static const char *const ATTRIBUTE_NAMES[] = {"name", "core", "weight"};

/* What a <node> said of itself. */
typedef struct Node {
    struct Node *earlier;
    int number;
    const char *name;
    bool in_core;
} Node;

typedef struct {
    XML_Parser parser;
    EdgeList *list;
    pith_status status;
    Names keys[ATTRIBUTES]; /* the ids under which the attributes come */
    double default_weight;
    bool default_core;
    int graphs;

    Node *nodes; /* the newest first */
    bool in_node, in_edge;
    Edge edge;
    double weight;
    int edge_line;
    Attribute declared, reading;   /* by the open <key>, and by the open <data> or <default> */
    char value[LONGEST_VALUE + 2]; /* with room to show that it is longer */
    size_t length;
} Reader;

static int line_of(const Reader *reader) {
    return (int)XML_GetCurrentLineNumber(reader->parser);
}

static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return "";
}

static bool is_tag(const char *tag, const char *name) {
    return strcmp(strchr(tag, ':') ? strchr(tag, ':') + 1 : tag, name) == 0;
}

static pith_status read_id(Reader *reader, const char **attributes, const char *name, int *node) {
    const char *id = attribute(attributes, name);
    if (!*id)
        return FAIL(PITH_BAD_INPUT, "%s: the element on line %d has no %s; give it one",
                    reader->list->path, line_of(reader), name);
    return names_add(reader->list->arena, &reader->list->nodes, id, node);
}

static pith_status begin_key(Reader *reader, const char **attributes) {
    const char *owner = attribute(attributes, "for"), *type = attribute(attributes, "attr.type");
    reader->declared = ATTRIBUTES;
    for (Attribute which = 0; which < ATTRIBUTES; which++) {
        if (strcasecmp(attribute(attributes, "attr.name"), ATTRIBUTE_NAMES[which]) == 0 &&
            strcmp(owner, "graph") != 0 && strcmp(owner, which == WEIGHT ? "node" : "edge") != 0 &&
            (which != CORE || strcmp(type, "boolean") == 0)) { /* a number would be a k-core's */
            reader->declared = which;
            int number; /* networkx declares a key for each type that the values have */
            TRY(names_add(reader->list->scratch, &reader->keys[which], attribute(attributes, "id"),
                          &number));
        }
    }
    return PITH_OK;
}

static void begin_data(Reader *reader, const char *key) {
    for (Attribute which = 0; which < ATTRIBUTES; which++)
        if (names_find(&reader->keys[which], key) >= 0 &&
            (which == WEIGHT ? reader->in_edge : reader->in_node))
            reader->reading = which;
}

static pith_status begin_node(Reader *reader, const char **attributes) {
    Node *node;
    TRY_NEW(reader->list->scratch, node, 1);
    *node = (Node){reader->nodes, .in_core = reader->default_core};
    reader->nodes = node;
    reader->in_node = true;
    return read_id(reader, attributes, "id", &node->number);
}

static pith_status begin_edge(Reader *reader, const char **attributes) {
    reader->in_edge = true;
    reader->weight = reader->default_weight;
    reader->edge_line = line_of(reader);
    reader->list->directed |= strcmp(attribute(attributes, "directed"), "true") == 0;
    TRY(read_id(reader, attributes, "source", &reader->edge.from));
    return read_id(reader, attributes, "target", &reader->edge.to);
}

static pith_status begin(Reader *reader, const char *tag, const char **attributes) {
    reader->length = 0;
    if (is_tag(tag, "key"))
        return begin_key(reader, attributes);
    if (is_tag(tag, "node"))
        return begin_node(reader, attributes);
    if (is_tag(tag, "edge"))
        return begin_edge(reader, attributes);
    if (is_tag(tag, "hyperedge") || (is_tag(tag, "graph") && ++reader->graphs > 1))
        return FAIL(PITH_BAD_INPUT,
                    "%s: line %d begins a second graph or a hyperedge; save one plain graph",
                    reader->list->path, line_of(reader));
    if (is_tag(tag, "graph"))
        reader->list->directed = strcmp(attribute(attributes, "edgedefault"), "directed") == 0;
    else if (is_tag(tag, "data"))
        begin_data(reader, attribute(attributes, "key"));
    else if (is_tag(tag, "default"))
        reader->reading = reader->declared;
    return PITH_OK;
}

static pith_status end_value(Reader *reader, Attribute which) {
    if (reader->length == sizeof reader->value - 1)
        return FAIL(PITH_BAD_INPUT,
                    "%s: the %s on line %d is past the limit of %d bytes; shorten it",
                    reader->list->path, ATTRIBUTE_NAMES[which], line_of(reader), LONGEST_VALUE);
    while (reader->length > 0 && strchr(" \t\r\n", reader->value[reader->length - 1]))
        reader->length--;
    reader->value[reader->length] = '\0';
    const char *value = reader->value + strspn(reader->value, " \t\r\n");
    double *weight = reader->in_edge ? &reader->weight : &reader->default_weight;
    if (which == CORE) {
        *(reader->in_node ? &reader->nodes->in_core : &reader->default_core) =
            strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0;
    } else if (which == NAME && reader->in_node) {
        TRY_SET(reader->nodes->name, arena_format(reader->list->scratch, "%s", value));
    } else if (which == WEIGHT && (!table_is_number(&(Table){.delimiter = ','}, value, weight) ||
                                   !isfinite(*weight))) {
        return FAIL(PITH_BAD_INPUT, "%s: line %d has the weight '%.60s'; give a finite number",
                    reader->list->path, line_of(reader), value);
    }
    return PITH_OK;
}

static pith_status end(Reader *reader, const char *tag) {
    Attribute which = reader->reading;
    reader->reading = ATTRIBUTES;
    if (which != ATTRIBUTES)
        return end_value(reader, which);
    reader->in_node &= !is_tag(tag, "node");
    if (!is_tag(tag, "edge"))
        return PITH_OK;
    reader->in_edge = false;
    return edge_list_add(reader->list, reader->edge, reader->weight, reader->edge_line);
}

static void on_begin(void *user, const char *tag, const char **attributes) {
    Reader *reader = user;
    if (reader->status == PITH_OK && (reader->status = begin(reader, tag, attributes)) != PITH_OK)
        XML_StopParser(reader->parser, false);
}

static void on_end(void *user, const char *tag) {
    Reader *reader = user;
    if (reader->status == PITH_OK && (reader->status = end(reader, tag)) != PITH_OK)
        XML_StopParser(reader->parser, false);
}

static void on_text(void *user, const char *text, int length) {
    Reader *reader = user;
    size_t taken = MIN((size_t)length, sizeof reader->value - 1 - reader->length);
    memcpy(reader->value + reader->length, text, taken);
    reader->length += taken;
}

/* igraph numbers the ids, and keeps the names as attributes. They serve if each node has its own.
 */
static pith_status describe_nodes(const Reader *reader) {
    EdgeList *list = reader->list;
    const char **given;
    TRY_NEW(list->scratch, given, list->nodes.count);
    if (reader->keys[CORE].count)
        TRY_NEW(list->arena, list->in_core, list->nodes.count);
    for (const Node *node = reader->nodes; node; node = node->earlier) {
        given[node->number] = node->name;
        if (list->in_core)
            list->in_core[node->number] = node->in_core;
    }
    Names names = {0};
    for (int i = 0, number; i < list->nodes.count && given[i] && *given[i]; i++)
        TRY(names_add(list->arena, &names, given[i], &number));
    if (names.count == list->nodes.count)
        list->nodes = names;
    return PITH_OK;
}

static pith_status parse(Reader *reader, const char *text, size_t size) {
    XML_SetUserData(reader->parser, reader);
    XML_SetElementHandler(reader->parser, on_begin, on_end);
    XML_SetCharacterDataHandler(reader->parser, on_text);
    for (size_t at = 0; at < size; at += CHUNK) {
        if (XML_Parse(reader->parser, text + at, (int)MIN(size - at, CHUNK), size - at <= CHUNK))
            continue;
        TRY(reader->status);
        return FAIL(PITH_BAD_INPUT, "%s: line %d is not well-formed XML (%s); save the file again",
                    reader->list->path, line_of(reader),
                    XML_ErrorString(XML_GetErrorCode(reader->parser)));
    }
    return describe_nodes(reader);
}

pith_status edge_list_from_graphml(const char *text, size_t size, EdgeList *list) {
    Reader reader = {XML_ParserCreate(NULL), list, .default_weight = 1, .declared = ATTRIBUTES,
                     .reading = ATTRIBUTES};
    if (!reader.parser)
        return FAIL_NO_MEMORY_FOR(list->path);
    pith_status status = parse(&reader, text, size);
    XML_ParserFree(reader.parser);
    return status;
}
