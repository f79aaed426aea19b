/* One graph in every form of file, bad files, and what Pith writes read back. */
#include <string.h>

#include "base/numbers.h"
#include "graph/sample.h"
#include "io/graph_file.h"
#include "report/graph_export.h"
#include "support/check.h"
#include "support/pictures.h"

static Arena arena;
static NoticeLog notices;

static pith_status read_with(const char *text, pith_graph_file file, NamedGraph *graph) {
    file.path = scratch_path("graph");
    bytes_save(file.path, text, strlen(text));
    return graph_file_read(&arena, &file, notice_log_start(&notices), graph);
}

static NamedGraph read_text(const char *text) {
    NamedGraph graph;
    assert_ok(read_with(text, (pith_graph_file){0}, &graph));
    return graph;
}

static bool joins(const NamedGraph *graph, const char *a, const char *b) {
    int from = names_find(&graph->names, a), to = names_find(&graph->names, b);
    return from >= 0 && to >= 0 && graph_joined(&graph->graph, from, to);
}

/* A triangle with a tail, and a node on its own. `names` has a letter or digit for each. */
static void expect_kite(const char *text, const char *names) {
    NamedGraph graph = read_text(text);
    bool same = graph.graph.nodes == 5 && graph_edges(&graph.graph) == 4 && !graph.needs_cut;
    for (const char *pair = "01021223"; *pair; pair += 2)
        same &= joins(&graph, (char[]){names[pair[0] - '0'], 0}, (char[]){names[pair[1] - '0'], 0});
    if (!same)
        fail_msg("misread, as %d nodes:\n%s", graph.graph.nodes, text);
}

#define GRAPHML(keys, body)                                                                        \
    "<?xml version='1.0'?>\n<graphml xmlns='http://graphml.graphdrawing.org/xmlns'>" keys          \
    "<graph edgedefault='undirected'>\n" body "</graph></graphml>"
#define EDGE(from, to) "<edge source='" from "' target='" to "'/>"
#define NODE(id, name) "<node id='" id "'><data key='k'>" name "</data></node>"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long files are split over lines
static void every_form_reads_the_same(void **state) {
    const char *const numbered[] = {
        "1 2\n1 3\n2 3\n3 4\n5\n",
        "# a comment\n% another\n5\t5\n4\t3\n3\t2\n3\t1\n2\t1\n1\t2\n1\t2",
        "\xEF\xBB\xBFSource;Target;Type\r\n1;2;x\r\n1;3;x\r\n\r\n2;3;x\r\n3;4;x\r\n5;;\r\n",
        "My network\nperson,friend\n1,2\n1,3\n2,3\n3,4\n5,5\n",
        ",weight,to,from\n0,1,2,1\n1,1,3,1\n2,1,3,2\n3,1,4,3\n4,0,5,4\n",
        "1 2 {}\n1 3 {'weight': 1}\n2 3 {}\n3 4 {}\n5\n",
        "  1   2  2.5\n  1   3  2.5\n  2   3  2.5\n  3   4  2.5\n  5   5  9\n",
        "0 1 1 0 0\n1 0 1 0 0\n1 1 0 1 0\n0 0 1 0 0\n0 0 0 0 0\n",
        "1.0e0,1,1,0,0\n0,nan,1,0,0\n0,0,1,1,0\n0,0,0,inf,0\n0,0,0,0,1\n",
        ",1,1,0,0\n1,,1,0,0\n1,1,,1,0\n0,0,1,,0\n0,0,0,0,\n",
        "1;2;3;4;5\n0;1,0;1;0;0\n1;0;1;0;0\n1;1;0;1;0\n0;0;1;0;0\n0;0;0;0;0\n",
        "\t1\t2\t3\t4\t5\n1\t0\t1\t1\t0\t0\n2\t1\t0\t1\t0\t0\n3\t1\t1\t0\t1\t0\n4\t0\t0\t1\t0\t0\n5"
        "\t0\t0\t0\t0\t0\n",
        "```\n%%MatrixMarket matrix coordinate pattern general\n5 5 4\n2 1\n3 1\n3 2\n4 3\n```",
        "%%MatrixMarket matrix coordinate pattern symmetric\n% c\n5 5 4\n2 1\n3 1\n3 2\n4 3\n",
        "%%MatrixMarket matrix coordinate real general\n5 5 5\n1 2 1.0\n2 1 1\n1 3 1\n2 3 1\n3 4 "
        "1\n",
        "%%MatrixMarket matrix array integer symmetric\n5 "
        "5\n0\n1\n1\n0\n0\n0\n1\n0\n0\n0\n1\n0\n0\n0\n0\n",
    };
    const char *const named[] = {
        "a,b\na,c\nb,c\nc,d\ne\n",
        "a b {'weight': 1, 'k': 2}\na c {'k': 2, 'weight': 1}\nb c {'j': 1, 'k': 2}\nc d {}\ne\n",
        "a,b,{'weight': 1, 'k': 2}\na,c,{'k': 2, 'weight': 1}\nb,c,{}\nc,d,{}\ne\n",
        "```\n" GRAPHML("", EDGE("a", "b") EDGE("a", "c") EDGE("c", "b")
                                EDGE("c", "d") "<node id='e'/>") "\n```\n",
        "```text\na b\na c\nb c\nc d\ne\n```\n",
        "| from | to |\n|---|---|\n| a | b |\n| a | c |\n| b | c |\n| c | d |\n| e | |\n",
        "gene1 gene2\na b\na c\nb c\nc d\ne\n",
        "first\tsecond\tstrong\na\tb\t1\na\tc\t1\nb\tc\t1\nc\td\t1\nd\te\t0\n",
        "a,b,c,d,e\n0,1,1,0,0\n1,0,1,0,0\n1,1,0,1,0\n0,0,1,0,0\n0,0,0,0,0\n",
        "a,0,1,1,0,0\nb,1,0,1,0,0\nc,1,1,0,1,0\nd,0,0,1,0,0\ne,0,0,0,0,0\n",
        "Ties\nwho,a,b,c,d,e\nc,1,1,0,1,0\na,0,1,1,0,0\nb,1,0,1,0,0\nd,0,0,1,0,0\ne,0,0,0,0,0\n",
        "\"a\" \"b\" \"c\" \"d\" \"e\"\n\"a\" 0 1 1 0 0\n\"b\" 1 0 1 0 0\n\"c\" 1 1 0 1 0\n\"d\" 0 "
        "0 1 0 0\n\"e\" 0 0 0 0 0\n",
        GRAPHML("", EDGE("a", "b") EDGE("a", "c") EDGE("c", "b") EDGE("c", "d") "<node id='e'/>"),
        GRAPHML("<key id='k' for='node' attr.name='name'/>",
                NODE("0", "a") NODE("1", "b") NODE("2", "c") NODE("3", "d") NODE("4", "e")
                    EDGE("0", "1") EDGE("0", "2") EDGE("1", "2") EDGE("2", "3")),
    };
    for (size_t i = 0; i < COUNT_OF(numbered); i++)
        expect_kite(numbered[i], "12345");
    for (size_t i = 0; i < COUNT_OF(named); i++)
        expect_kite(named[i], "abcde");
}

// NOLINTEND(bugprone-suspicious-missing-comma)

static void a_small_square_is_a_matrix_only_if_it_looks_like_one(void **state) {
    assert_int_equal(read_text("0 1 1\n1 0 0\n1 0 0\n").graph.nodes, 3);
    assert_int_equal(read_text("1 2\n2 3\n").graph.nodes, 3);
    assert_int_equal(read_text("1 2 1\n2 3 1\n3 4 1\n").graph.nodes, 4);
    assert_int_equal(read_text("a,b,c\n0,1,1\n1,0,0\n1,0,0\n").graph.nodes, 3);
    NamedGraph graph;
    assert_ok(
        read_with("0 1 1\n1 0 0\n1 0 0\n", (pith_graph_file){.format = PITH_FORMAT_EDGES}, &graph));
    assert_int_equal(graph.graph.nodes, 2);
}

static void an_accent_is_the_same_however_it_is_encoded(void **state) {
    assert_int_equal(read_text("caf\u00E9 b\ncafe\u0301 c\nb c\n").graph.nodes, 3);
}

static void one_word_in_two_spellings_is_two_nodes_and_a_notice(void **state) {
    assert_int_equal(read_text("from,to\nann,bob\nbob,Ann.\n").graph.nodes, 3);
    assert_non_null(strstr(notices.text, "'ann' and 'Ann.' are two nodes"));
    read_text("from,to\na,A\nA,1\n");
    assert_int_equal(notices.count, 0);
}

static void direction_gets_a_notice(void **state) {
    read_text("0 1 0 0\n1 0 1 0\n0 1 0 0\n0 0 0 0\n");
    assert_int_equal(notices.count, 0);
    read_text("0 1 0 0\n0 0 1 0\n0 1 0 0\n0 0 0 0\n");
    assert_non_null(strstr(notices.text, "directed"));
    NamedGraph graph = read_text("1 2 3\n2 1 5\n2 3 1\n3 4 1\n");
    assert_non_null(strstr(notices.text, "larger weight"));
    assert_near(graph.graph.weights[0], 5, 0);
}

static void a_bad_file_gives_its_line_and_the_cause(void **state) {
    const char *const cases[][2] = {
        {"", "no rows"},
        {"source,target\n", "no nodes"},
        {"# c\n0 1 1 0\n1 0 1\n1 1 0 1\n0 0 1 0\n", "line 3 has 3 cells"},
        {"0 1 1 0\n1 0 NaN 0\n1 1 0 1\n0 0 1 0\n", "line 2 has 'NaN'"},
        {"0,1,1,0\n#N/A,0,1,0\n1,1,0,1\n0,0,1,0\n", "line 2 has '#N/A'"},
        {"0,1,x,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n", "line 1 has 'x'"},
        {"0 1 1 0\n1 0 1 0\n1 1 0 1\n", "3 rows of 4"},
        {".1 .2 .3\n.4 .5 .6\n.7 .8 .9\n.1 .3 .5\n.2 .4 .6\n", "time series"},
        {"a,b,b,d\n0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n", "line 1 repeats the name 'b'"},
        {"1 2 1\n2 3\n3 4 1\n4 5 1\n", "line 2 has ''"},
        {"1 2\n2 3\n3 4 1\n4 5\n5 6\n", "line 3 has 3 cells"},
        {"1,2,nan\n2,3,1\n3,4,1\n4,5,1\n", "line 1 has 'nan'"},
        {"from,to\n1,2\n,3\n", "line 3 lacks a node"},
        {"%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n4 1\n", "line 4 has '4'"},
        {"%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n", "line 2 promises 2"},
        {"%%MatrixMarket matrix coordinate pattern general\n2000000000 2000000000 0\n", "line 2"},
        {"<graphml>\n<graph>\n<node id='a'>\n</graph>", "line 4 is not well-formed"},
        {GRAPHML("", "<edge source='a'/>"), "line 3 has no target"},
        {GRAPHML("<key id='w' for='edge' attr.name='weight'/>",
                 "<edge source='a' target='b'><data key='w'>NaN</data></edge>"),
         "line 3 has the weight 'NaN'"},
    };
    NamedGraph graph;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(read_with(cases[i][0], (pith_graph_file){0}, &graph), PITH_BAD_INPUT,
                     cases[i][1]);
}

static void weights_become_edges_only_by_a_cut(void **state) {
    const char *text = "1,2,0.9\n1,3,0.5\n2,3,-0.7\n3,4,0.1\n";
    NamedGraph graph = read_text(text);
    assert_fails(named_graph_check_edges(&graph), PITH_BAD_INPUT, "negative one on line 3");
    assert_ok(read_with(text, (pith_graph_file){.cut.threshold = {true, 0.1}}, &graph));
    assert_true(!graph.needs_cut && graph_edges(&graph.graph) == 2 && joins(&graph, "1", "3"));
    assert_ok(read_with(text, (pith_graph_file){.cut.density = {true, 1}}, &graph));
    assert_int_equal(graph_edges(&graph.graph), 3);
    assert_non_null(strstr(notices.text, "asks for 6 edges"));
}

static void a_core_is_a_list_or_a_file(void **state) {
    const char *const files[] = {"1\n2\n4\n", "node\n1 2 4\n", "1\n1\n0\n1\n0\n",
                                 "id,part\n4,core\n3,periphery\n1,core\n2,core\n"};
    const char *text = "# core nodes: 5\n1 2\n2 3\n3 4\n4 5\n", *path = scratch_path("core");
    NamedGraph graph;
    for (size_t i = 0; i <= COUNT_OF(files); i++) {
        if (i < COUNT_OF(files))
            bytes_save(path, files[i], strlen(files[i]));
        assert_ok(read_with(text, (pith_graph_file){.core = i < COUNT_OF(files) ? path : "4, 1-2"},
                            &graph));
        assert_memory_equal(graph.in_core, ((bool[]){true, true, false, true, false}), 5);
    }
    assert_true(read_text(text).in_core[4]);
    assert_fails(read_with(text, (pith_graph_file){.core = "1-999999999999"}, &graph),
                 PITH_BAD_INPUT, "'6' is no node");
}

static NamedGraph awkward_graph(uint64_t seed) {
    const char *const names[] = {"007",  "7",     "a b",  "c,d",       "=1+1",
                                 "<b>&", "\"q\"", "#tag", "caf\u00E9", "1-2"};
    Random random = random_stream(seed, "test", 0, 0);
    NamedGraph graph = {0};
    int nodes = 2 + (int)(seed % 9), node;
    for (int i = 0; seed % 2 && i < nodes; i++)
        assert_ok(names_add(&arena, &graph.names, names[i], &node));
    if (seed % 2 == 0)
        assert_ok(names_count_to(&arena, &graph.names, nodes));
    assert_ok(graph_sample(&arena, nodes, 0, (Blocks){.pp = 0.4}, random, &graph.graph));
    graph.in_core = arena_allocate(&arena, (size_t)nodes, 1);
    for (int i = 0; i < nodes; i++)
        graph.in_core[i] = i == 0 || random_below(&random, 2);
    return graph;
}

static void what_is_written_reads_back(void **state) {
    const char *const endings[] = {"txt", "csv", "tsv", "graphml", "mtx"};
    for (uint64_t seed = 0; seed < 180; seed++) {
        NamedGraph graph = awkward_graph(seed), back;
        const char *path = scratch_path("out.%s", endings[seed % 5]);
        assert_ok(graph_export(&graph, path));
        assert_ok(graph_file_read(&arena, &(pith_graph_file){.path = path}, NULL, &back));
        assert_int_equal(back.graph.nodes, graph.graph.nodes);
        assert_int_equal(graph_edges(&back.graph), graph_edges(&graph.graph));
        const char **names = seed % 5 == 4 ? back.names.items : graph.names.items;
        for (int a = 0; a < graph.graph.nodes; a++) {
            assert_int_equal(back.in_core[names_find(&back.names, names[a])], graph.in_core[a]);
            for (int b = 0; b < a; b++)
                assert_int_equal(joins(&back, names[a], names[b]),
                                 graph_joined(&graph.graph, a, b));
        }
    }
}

static void a_written_edge_is_not_taken_for_a_title(void **state) {
    const char *path = scratch_path("out.txt");
    NamedGraph graph = read_text("from,to\ngene1,gene2\na,b\nb,c\n");
    assert_ok(graph_export(&graph, path));
    assert_ok(graph_file_read(&arena, &(pith_graph_file){.path = path}, NULL, &graph));
    assert_true(joins(&graph, "gene1", "gene2"));
}

static void a_written_range_is_not_taken_for_a_name(void **state) {
    const char *path = scratch_path("out.csv");
    NamedGraph graph;
    assert_ok(read_with("from,to\n1,2\n2,1-2\n", (pith_graph_file){.core = "1,2"}, &graph));
    assert_ok(graph_export(&graph, path));
    assert_ok(graph_file_read(&arena, &(pith_graph_file){.path = path}, NULL, &graph));
    assert_memory_equal(graph.in_core, ((bool[]){true, true, false}), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_reads_the_same),
        cmocka_unit_test(a_small_square_is_a_matrix_only_if_it_looks_like_one),
        cmocka_unit_test(an_accent_is_the_same_however_it_is_encoded),
        cmocka_unit_test(one_word_in_two_spellings_is_two_nodes_and_a_notice),
        cmocka_unit_test(direction_gets_a_notice),
        cmocka_unit_test(a_bad_file_gives_its_line_and_the_cause),
        cmocka_unit_test(weights_become_edges_only_by_a_cut),
        cmocka_unit_test(a_core_is_a_list_or_a_file),
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(a_written_edge_is_not_taken_for_a_title),
        cmocka_unit_test(a_written_range_is_not_taken_for_a_name),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
