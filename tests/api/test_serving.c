/* One model behind a server: many threads, many calls, and forked workers. */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/handle.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "pith/pith.h"
#include "support/check.h"
#include "support/tiny.h"

enum { CALLERS = 4, ROUNDS = 3 };

static pith_model *open_with(const char *folder, pith_wiring_options wiring, pith_runtime runtime) {
    pith_model *model;
    assert_ok(
        pith_model_open(&(pith_model_options){folder, .wiring = wiring}, &runtime, 0, &model));
    return model;
}

typedef struct {
    float logits[TINY_CLASSES], importance[TINY_PATCHES];
    double loss;
} Results;

typedef struct {
    pith_model *model;
    uint8_t pixels[TINY_BYTES];
    const char *data;
    Results alone;
    int right;
} Caller;

static void keep_importance(void *results, const pith_answer *answer) {
    memcpy(((Results *)results)->importance, answer->importance, TINY_PATCHES * sizeof(float));
}

static pith_status ask(const Caller *caller, Results *results) {
    const pith_image image = {caller->pixels, TINY_SIDE, .width = TINY_SIDE};
    pith_scores scores;
    memset(results, 0, sizeof *results);
    TRY(pith_predict_images(caller->model, &image, 1, results->logits, NULL));
    TRY(pith_explain_images(caller->model, &image, 1, &(pith_explain_options){0}, keep_importance,
                            results, NULL));
    if (!caller->data)
        return PITH_OK;
    TRY(pith_evaluate(caller->model, &(pith_eval_options){.data = caller->data}, &scores));
    results->loss = scores.loss;
    pith_scores_free(&scores);
    return PITH_OK;
}

static bool answers_as_alone(const Caller *caller) {
    Results results;
    return ask(caller, &results) == PITH_OK &&
           memcmp((char *)&results, (const char *)&caller->alone, sizeof results) == 0;
}

static void *keep_asking(void *any) {
    Caller *caller = any;
    for (int round = 0; round < ROUNDS; round++)
        caller->right += answers_as_alone(caller);
    return NULL;
}

static void prepare_callers(pith_model *model, Caller callers[CALLERS]) {
    Random random = random_stream(1, "callers", 0, 0);
    for (int i = 0; i < CALLERS; i++) {
        callers[i] = (Caller){model, .data = i == 0 ? tiny_data() : NULL};
        tiny_image(&random, i % TINY_CLASSES, callers[i].pixels);
        assert_ok(ask(&callers[i], &callers[i].alone));
    }
}

static void call_together(pith_model *model, Caller callers[CALLERS], void *(*work)(void *)) {
    pthread_t threads[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        callers[i].model = model;
        assert_int_equal(pthread_create(&threads[i], NULL, work, &callers[i]), 0);
    }
    for (int i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
}

static const char *checkpoint_with(Pooling pooling) {
    const char *folder = scratch_path("pooling-%d", pooling);
    Model model;
    tiny_model(1, &model);
    model.shape.pooling = pooling;
    model.class_names[0] = "blue";
    model.class_names[1] = "green";
    model.class_names[2] = "red";
    assert_ok(model_save(&model, folder));
    model_free(&model);
    return folder;
}

/* Where the head pools the patches, explaining packs the weights again, for a backward pass. */
static void threads_get_the_answers_that_they_would_alone(void **state) {
    const pith_wiring_options wirings[] = {{.speedup = 1.5}, {.graph = PITH_GRAPH_CORE_PERIPHERY}};
    const char *folders[] = {checkpoint_with(POOLING_CLASS), checkpoint_with(POOLING_MEAN)};
    for (int kind = 0; kind < 2; kind++) {
        const pith_runtime runtime = {.threads = 1 + kind};
        pith_model *alone = open_with(folders[kind], wirings[kind], runtime);
        pith_model *fresh = open_with(folders[kind], wirings[kind], runtime);
        Caller callers[CALLERS];
        prepare_callers(alone, callers);
        call_together(fresh, callers, keep_asking);
        for (int i = 0; i < CALLERS; i++)
            assert_int_equal(callers[i].right, ROUNDS);
        pith_model_close(alone);
        pith_model_close(fresh);
    }
}

static bool wait_for_all(void *barrier, const pith_progress *progress) {
    pthread_barrier_wait(barrier);
    return true;
}

static void *predict_once(void *any) {
    Caller *caller = any;
    const pith_image image = {caller->pixels, TINY_SIDE, .width = TINY_SIDE};
    caller->right =
        pith_predict_images(caller->model, &image, 1, caller->alone.logits, NULL) == PITH_OK;
    return NULL;
}

/* Calls that took turns would never all reach the barrier. */
static void calls_overlap_and_share_the_packed_weights(void **state) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, CALLERS);
    pith_model *model =
        open_with(tiny_checkpoint(), (pith_wiring_options){0},
                  (pith_runtime){.threads = 1, .monitor = {wait_for_all, NULL, &barrier}});
    Caller callers[CALLERS] = {0};
    call_together(model, callers, predict_once);
    int count = 0;
    for (const Seat *seat = model->seats->idle; seat; seat = seat->next, count++) {
        assert_true(callers[count].right);
        assert_null(seat->network.parameters.packed.memory);
    }
    assert_int_equal(count, CALLERS);
    pith_model_close(model);
}

static void a_forked_child_goes_on_with_the_model(void **state) {
    pith_model *model = open_with(checkpoint_with(POOLING_CLASS), (pith_wiring_options){0},
                                  (pith_runtime){.threads = 3});
    Caller callers[CALLERS];
    prepare_callers(model, callers);
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);
        _exit(!answers_as_alone(&callers[0]));
    }
    assert_true(answers_as_alone(&callers[0]));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    pith_model_close(model);
}

#ifdef __SANITIZE_ADDRESS__
enum { PREDICTIONS = 1000 };
size_t heap_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes");

/* Its own mappings grow as it pleases. */
static size_t bytes_held(void) {
    return heap_bytes();
}
#else
enum { PREDICTIONS = 100000 };

static size_t bytes_held(void) {
    char line[128];
    FILE *file = fopen("/proc/self/statm", "re");
    assert_true(file && fgets(line, sizeof line, file));
    fclose(file);
    return mallinfo2().uordblks + strtoul(line, NULL, 10) * (size_t)getpagesize();
}
#endif

static void predictions_leave_memory_flat(void **state) {
    const VitShape shape = {
        .patch = 2, .width = 16, .depth = 2, .heads = 1, .hidden = 16, .norm_epsilon = 1e-6F};
    Model least;
    assert_ok(model_from_shape(&shape, 4, 4, 1, &least));
    assert_ok(model_replace_head(&least, NULL, 2));
    assert_ok(model_save(&least, scratch_path("least")));
    model_free(&least);

    pith_model *model = open_with(scratch_path("least"), (pith_wiring_options){.schedule = "0:1+2"},
                                  (pith_runtime){.threads = 1});
    const uint8_t pixels[5 * 6 * 3] = {9, 99, 199};
    size_t early = 0;
    for (int i = 0; i < PREDICTIONS; i++) {
        assert_ok(pith_predict_images(model, &(pith_image){pixels, 5, .width = 6}, 1, (float[2]){0},
                                      NULL));
        early = i < 100 ? bytes_held() : early;
    }
    assert_int_equal(bytes_held(), early);
    pith_model_close(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_get_the_answers_that_they_would_alone),
        cmocka_unit_test(calls_overlap_and_share_the_packed_weights),
        cmocka_unit_test(a_forked_child_goes_on_with_the_model),
        cmocka_unit_test(predictions_leave_memory_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
