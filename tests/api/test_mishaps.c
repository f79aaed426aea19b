/* What befalls a long run, as the system really deals it. tests/faults injects the rest. */
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "base/file.h"
#include "model/checkpoint.h"
#include "pith/pith.h"
#include "support/check.h"
#include "support/tiny.h"

static pith_train_options run_into(const char *name) {
    return (pith_train_options){tiny_data(),
                                scratch_path("%s", name),
                                {.from = tiny_checkpoint()},
                                .limit = 12,
                                .epochs = 2,
                                .resume = true};
}

static pith_status train(pith_train_options options, void *user) {
    pith_train_result result;
    const pith_status status = pith_train(&options, &(pith_runtime){.monitor.user = user}, &result);
    pith_train_result_free(&result);
    return status;
}

static void expect_same_file(const char *a, const char *b) {
    MappedFile files[2];
    assert_ok(file_map(scratch_path("%s", a), &files[0]));
    assert_ok(file_map(scratch_path("%s", b), &files[1]));
    assert_int_equal(files[0].size, files[1].size);
    assert_memory_equal(files[0].bytes, files[1].bytes, files[0].size);
    file_unmap(&files[0]);
    file_unmap(&files[1]);
}

static int train_unbroken(void **state) {
    return train(run_into("unbroken"), NULL);
}

static void limit_files_to(rlim_t bytes) {
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = bytes ? bytes : limit.rlim_max;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void run_out_of_room(void *user, const pith_epoch *epoch) {
    limit_files_to(50000);
}

static void a_run_that_ran_out_of_room_resumes_to_the_same_bytes(void **state) {
    pith_train_options options = run_into("full");
    options.on_epoch = run_out_of_room;
    signal(SIGXFSZ, SIG_IGN);
    const pith_status status = train(options, NULL);
    limit_files_to(0);
    assert_fails(status, PITH_IO_ERROR, ".safetensors: cannot write: File too large");
    assert_ok(train(run_into("full"), NULL));
    expect_same_file("unbroken/model.safetensors", "full/model.safetensors");
    expect_same_file("unbroken/predictions.csv", "full/predictions.csv");
}

static void intrude(void *refusals, const pith_epoch *epoch) {
    pith_train_options other = run_into("contested");
    other.learning_rate = 0.01;
    for (int way = 0; way < 3; way++) {
        other.resume = way == 1;
        other.overwrite = way == 2;
        assert_fails(train(other, NULL), PITH_IO_ERROR, "another run is writing to it");
        ++*(int *)refusals;
    }
}

static void a_second_run_on_one_folder_is_refused_and_changes_nothing(void **state) {
    pith_train_options options = run_into("contested");
    options.on_epoch = intrude;
    int refusals = 0;
    assert_ok(train(options, &refusals));
    assert_int_equal(refusals, 9);
    expect_same_file("unbroken/model.safetensors", "contested/model.safetensors");
    expect_same_file("unbroken/options.json", "contested/options.json");
}

static void two_writers_of_one_file_do_not_mix(void **state) {
    NewFile first, second;
    assert_ok(file_begin(scratch_path("shared.txt"), &first));
    assert_ok(file_begin(scratch_path("shared.txt"), &second));
    fputs("the first, and longer", first.stream);
    fputs("the second", second.stream);
    assert_ok(file_finish(&first, PITH_OK));
    assert_ok(file_finish(&second, PITH_OK));
    assert_ok(file_write(scratch_path("expected.txt"), "the second", 10));
    expect_same_file("shared.txt", "expected.txt");
}

static void a_loss_that_turns_nan_leaves_the_last_good_model(void **state) {
    pith_train_options options = run_into("diverges");
    options.batch = 2;
    options.learning_rate = 1e6;
    options.weight_decay = (pith_optional){true, 100};
    assert_fails(train(options, NULL), PITH_DIVERGED, "lower --lr");
    assert_fails(train(options, NULL), PITH_DIVERGED,
                 "lower --lr"); /* it opens, and does as before */

    options = run_into("head");
    options.head_only = true;
    assert_ok(train(options, NULL));
    expect_same_file("head/model.safetensors", "diverges/model.safetensors");
}

static void expect_finite(void *count, const pith_answer *answer) {
    float probability = 0, importance = 0;
    for (int label = 0; label < TINY_CLASSES; label++)
        probability += answer->probabilities[label];
    for (int patch = 0; patch < TINY_PATCHES; patch++)
        importance += answer->importance[patch];
    assert_true(fabsf(answer->logits[0]) > 1e4);
    assert_near(probability, 1, 1e-5);
    assert_near(importance, 1, 1e-4);
    ++*(int *)count;
}

static void a_node_without_neighbours_and_huge_logits_give_finite_results(void **state) {
    static const char MATRIX[] = "0,1,1,0\n1,0,1,0\n1,1,0,0\n0,0,0,0\n";
    const char *graph = scratch_path("alone.csv");
    assert_ok(file_write(graph, MATRIX, strlen(MATRIX)));
    pith_train_options options = run_into("alone");
    options.model.wiring = (pith_wiring_options){PITH_GRAPH_FILE, .file = {graph, .core = "1,2"}};
    assert_ok(train(options, NULL));

    Model loud;
    assert_ok(model_load(options.out, 0, 0, NULL, &loud));
    assert_int_equal(loud.wiring.graph.offsets[3], loud.wiring.graph.offsets[4]);
    for (const Weight *weight = loud.weights.list; weight < loud.weights.list + loud.weights.count;
         weight++)
        for (size_t i = 0; i < weight->count; i++)
            weight_values(&loud.weights, weight)[i] *= strstr(weight->name, "head")  ? 1e9F
                                                       : strstr(weight->name, "qkv") ? 100
                                                                                     : 1;
    assert_ok(model_save(&loud, scratch_path("loud")));
    model_free(&loud);

    pith_model *model;
    int count = 0;
    assert_ok(pith_model_open(&(pith_model_options){.from = scratch_path("loud")},
                              &(pith_runtime){0}, 0, &model));
    assert_ok(pith_explain_files(model, (const char *[]){scratch_path("tiny-data/test/red")}, 1,
                                 &(pith_explain_options){0}, expect_finite, &count, NULL));
    assert_int_equal(count, 6);
    pith_model_close(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_that_ran_out_of_room_resumes_to_the_same_bytes),
        cmocka_unit_test(a_second_run_on_one_folder_is_refused_and_changes_nothing),
        cmocka_unit_test(two_writers_of_one_file_do_not_mix),
        cmocka_unit_test(a_loss_that_turns_nan_leaves_the_last_good_model),
        cmocka_unit_test(a_node_without_neighbours_and_huge_logits_give_finite_results),
    };
    return cmocka_run_group_tests(tests, train_unbroken, NULL);
}
