/* docs/limits.md: what is past a limit is refused by name, in little time and memory. And a
 * checkpoint cannot lead Pith out of its folders. */
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "io/safetensors.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "support/check.h"
#include "support/command.h"
#include "support/tiny.h"

/* A process that takes more CPU time is killed. The address sanitizer reserves terabytes, so there
 * the cap is on each allocation. */
#ifdef __SANITIZE_ADDRESS__
#define CAPS "ulimit -t 4; export ASAN_OPTIONS=max_allocation_size_mb=64"
#else
#define CAPS "ulimit -t 1; ulimit -d 65536"
#endif

typedef struct {
    const char *setup, *arguments;
    int status;
    const char *complaint;
} Refusal;

static void expect_refusals(const Refusal *refusals, size_t count) {
    for (const Refusal *refusal = refusals; refusal < refusals + count; refusal++) {
        char line[1024];
        snprintf(line, sizeof line, "%s && (" CAPS "; pith %s --threads 1)", refusal->setup,
                 refusal->arguments);
        expect_complaint(line, refusal->status, refusal->complaint);
    }
}

static void save(const char *name, const void *bytes, size_t size) {
    assert_ok(file_write(scratch_path("%s", name), bytes, size));
}

#define SAVE(name, text) save(name, text, sizeof(text) - 1)

/* The headers of a JPEG of 65,000 pixels a side. */
#define WIDE_JPEG "\xFF\xD8\xFF\xC0\0\x0B\x08\xFD\xE8\xFD\xE8\1\1\x11\0\xFF\xDA\0\x08\1\1\0\0\x3F\0"

static void images_and_data_sets_are_judged_by_their_headers(void **state) {
    SAVE("wide.jpg", WIDE_JPEG);
    SAVE("wide.png", "\x89PNG\r\n\x1A\n\0\0\0\rIHDR\0\0\xFD\xE8\0\0\xFD\xE8\x08\0\0\0\0\x87\x3C\x86"
                     "\xD6\0\0\0\0IDAT");
    SAVE("huge/train-images-idx3-ubyte", "\0\0\x08\3\0\0\1\0\0\0\x10\0\0\0\x10\0");
    SAVE("short/train-images-idx3-ubyte", "\0\0\x08\3\0\0\0\x40\0\0\x10\0\0\0\x10\0");
    SAVE("huge/train-labels-idx1-ubyte", "\0\0\x08\1\0\0\0\1\0");
    const Refusal refusals[] = {
        {"true", "inspect wide.jpg", 1, "limit of 250 megapixels"},
        {"true", "inspect wide.png", 1, "limit of 250 megapixels"},
        {"printf 'P5 100001 1 255 ' >long.pgm", "inspect long.pgm", 1, "100000 a side"},
        {"printf 'P2 15000 15000 9 1' >short.pgm", "inspect short.pgm", 1, "truncated"},
        {"true", "inspect huge", 1, "limit of 2 GB"},
        {"cp huge/train-labels* short", "inspect short", 1, "truncated"},
        {"gzip short/train-images*", "inspect short", 1, "truncated"},
        {"mkdir cifar && truncate -s $((3074 * 4000001)) cifar/train.bin", "inspect cifar", 1,
         "more than 4000000 images"},
        {"truncate -s 1000000001 labels.csv", "inspect labels.csv", 1, "limit of 1000 MB"},
    };
    expect_refusals(refusals, COUNT_OF(refusals));
}

#define TIMM(arguments)                                                                            \
    "mkdir -p model && echo '{\"architecture\": \"vit_tiny_patch16_224\", \"input_size\": [3, "    \
    "224, 224], \"model_args\": {" arguments "}}' >model/config.json"
#define PREDICT "predict model tiny-data/test/red/0.png"

static void a_model_is_judged_before_its_weights(void **state) {
    tiny_data();
    SAVE("header.safetensors", "\1\xE1\xF5\5\0\0\0\0{");
    const Refusal refusals[] = {
        {TIMM("\"depth\": 65"), PREDICT, 1, "1 to 64"},
        {TIMM("\"patch_size\": 65"), PREDICT, 1, "1 to 64"},
        {TIMM("\"embed_dim\": 4112"), PREDICT, 1, "16 to 4096"},
        {TIMM("\"mlp_ratio\": 1e300"), PREDICT, 1, "16 to 32768"},
        {TIMM("\"num_heads\": 1"), PREDICT, 1, "16 to 128"},
        {TIMM("\"num_classes\": 2000000000"), PREDICT, 1, "limit of 100000"},
        {TIMM("\"img_size\": 2000000000"), PREDICT " --size 32", 1, "limit of 16384 patches"},
        {TIMM(""), PREDICT " --size 2064", 2, "limit is 16384"},
        {"truncate -s 2000000001 model/config.json", PREDICT, 1, "limit of 2000 MB"},
        {"truncate -s 200000000 header.safetensors", "hcore header.safetensors --out new", 1,
         "limit of 100 MB"},
        {"true", "bench infer --arch lenet:513,16,10", 1, "1 to 512"},
        {"true", "bench infer --arch mlp:4097", 1, "1 to 4096"},
        {"true", "bench infer --arch mlp:1,1,1,1,1,1,1,1,1", 2, "1 to 8 dense layers"},
        {"true", "bench infer --arch lenet --size 1025", 2, "to 1024 pixels"},
        {"true", "bench infer --arch mlp --size 1024", 2, "limit is 262144"},
    };
    expect_refusals(refusals, COUNT_OF(refusals));
}

#define TRAIN "train tiny-data --from tiny-checkpoint --out refused "

static void a_run_is_judged_before_it_begins(void **state) {
    tiny_data();
    tiny_checkpoint();
    const Refusal refusals[] = {
        {"true", TRAIN "--epochs 100001", 2, "100000"},
        {"true", TRAIN "--batch 65537", 2, "65536"},
        {"true", TRAIN "--cv 1001", 2, "1000"},
        {"true", "sweep tiny-data --from tiny-checkpoint --out refused --grid 1 --seeds 60", 2,
         "limit is 100000"},
    };
    expect_refusals(refusals, COUNT_OF(refusals));
}

static void save_scan(const char *name, int16_t side) {
    struct {
        int32_t size;
        char before[36];
        int16_t axes[8];
        char between[14];
        int16_t type;
        char after[272], magic[8];
    } header = {348, .axes = {4, side, side, side, 3}, .type = 16, .magic = "n+1"};
    save(name, &header, sizeof header);
}

#define MARKET(size) "printf '%%%%MatrixMarket matrix coordinate pattern general\\n" size "' >graph"
#define GRAPHML(command, rest) "(echo '<graphml>'; " command "; echo '" rest "</graphml>') >graph"

static void a_graph_is_judged_before_it_is_built(void **state) {
    save_scan("huge.nii", 465);
    save_scan("short.nii", 464);
    const Refusal refusals[] = {
        {MARKET("20000001 20000001 0"), "graph cores graph", 1, "1 to 20000000"},
        {MARKET("9 9 100000001"), "graph cores graph", 1, "0 to 100000000"},
        {MARKET("20000000 20000000 100000000"), "graph cores graph", 1, "0 follow"},
        {"echo '<graphml>' >graph && truncate -s 1000000001 graph", "graph cores graph", 1,
         "limit of 1000 MB"},
        {"true", "graph cores graph --bipartite", 1, "limit of 1000 MB"},
        {GRAPHML(
             "printf '<key id=\"n\" attr.name=\"name\"/><node id=\"a\"><data key=\"n\">%010001d' 0",
             "</data></node>"),
         "graph cores graph", 1, "limit of 10000 bytes"},
        {GRAPHML("seq -f '<key id=\"%g\" attr.name=\"name\"/>' 20000", ""), "graph cores graph", 1,
         "no nodes"},
        {"true", "graph generate er --nodes 20000001", 2, "20000000"},
        {"true", "graph generate complete --nodes 20000", 2, "100000000"},
        {"true", "graph generate cp --nodes 100000", 2, "100000000"},
        {"true", "graph correlate huge.nii", 1, "limit of 100000000 voxels"},
        {"true", "graph correlate short.nii", 1, "cut off"},
    };
    expect_refusals(refusals, COUNT_OF(refusals));
}

/* Runs a line in a/b, and expects no file below a but those in a/b/out. */
static void expect_files_only_in_out(const char *command) {
    char line[1024];
    snprintf(line, sizeof line,
             "rm -rf a && mkdir -p a/b && cd a/b && %s >/dev/null && test -n \"$(ls out)\" && "
             "cd .. && find . -type f ! -path './b/out/*'",
             command);
    const Outcome *outcome = shell(line);
    if (outcome->status != 0 || *outcome->out)
        fail_msg("%s: status %d, %s%s", command, outcome->status, outcome->out, outcome->err);
}

static void names_in_a_checkpoint_become_no_paths(void **state) {
    static const float values[] = {1, -2, 3, 4};
    const StoredTensor tensors[] = {{"../up.weight", 2, {2, 2}, .data = values},
                                    {scratch_path("a/whole.weight"), 2, {2, 2}, .data = values}};
    assert_ok(safetensors_write(scratch_path("named.safetensors"), tensors, 2, NULL));
    expect_files_only_in_out("pith hcore ../../named.safetensors --out ../../new --graphs out");

    Model model;
    tiny_model(1, &model);
    const char *const classes[] = {"../0", "../../1", scratch_path("a/2")};
    assert_ok(architecture_name_classes(&model, classes, TINY_CLASSES));
    assert_ok(model_save(&model, scratch_path("named")));
    model_free(&model);
    tiny_data();
    expect_files_only_in_out("pith explain ../../named ../../tiny-data/test/*/0.png --out out");
}

static void an_index_of_shards_is_not_followed(void **state) {
    tiny_checkpoint();
    SAVE("shards/model.safetensors.index.json",
         "{\"weight_map\": {\"cls_token\": \"../tiny-checkpoint/model.safetensors\"}}");
    expect_complaint("cp tiny-checkpoint/config.json shards && pith inspect shards", 1,
                     "as one safetensors file");
}

static void overwriting_a_run_follows_none_of_its_links(void **state) {
    tiny_data();
    tiny_checkpoint();
    const Outcome *outcome =
        shell("cp -r tiny-checkpoint mine && cp -r mine theirs && touch mine/photo.png && "
              "mkdir theirs/folds && echo {} >theirs/folds/index.json && "
              "ln -s ../mine theirs/figures && ln -s ../../mine theirs/folds/1 && "
              "pith train tiny-data --from tiny-checkpoint --head-only --threads 1 --out theirs "
              "--overwrite >/dev/null && ls mine");
    assert_int_equal(outcome->status, 0);
    assert_string_equal(outcome->out, "config.json\nmodel.safetensors\nphoto.png\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(images_and_data_sets_are_judged_by_their_headers),
        cmocka_unit_test(a_model_is_judged_before_its_weights),
        cmocka_unit_test(a_run_is_judged_before_it_begins),
        cmocka_unit_test(a_graph_is_judged_before_it_is_built),
        cmocka_unit_test(names_in_a_checkpoint_become_no_paths),
        cmocka_unit_test(an_index_of_shards_is_not_followed),
        cmocka_unit_test(overwriting_a_run_follows_none_of_its_links),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
