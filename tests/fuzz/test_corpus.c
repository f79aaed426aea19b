/* Replays fuzz/corpus. An input named good-... must be read, and one named bad-... refused. */
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"
#include "support/check.h"

static void replay(const FuzzTarget *target, const char *path) {
    MappedFile input;
    assert_ok(file_map(path, &input));
    const pith_status status = fuzz_run(target, input.bytes, input.size);
    const bool is_good = strncmp(strrchr(path, '/'), "/good-", strlen("/good-")) == 0;
    if (is_good != (status == PITH_OK) || status == PITH_NO_MEMORY)
        fail_msg("%s: status %d, %s", path, status, pith_error_message());
    /* However it is cut short, it breaks no promise. */
    for (size_t size = 0; size < input.size; size += 1 + input.size / 16)
        fuzz_run(target, input.bytes, size);
    file_unmap(&input);
}

static void the_corpus_replays(void **state) {
    const FuzzTarget *target = *state;
    Path pattern;
    glob_t found;
    assert_ok(path_format(&pattern, CORPUS_FOLDER "/%s/*", target->name));
    assert_int_equal(glob(pattern.text, 0, NULL, &found), 0);
    assert_int_equal(chdir(scratch_path("%s/", target->name)), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        replay(target, found.gl_pathv[i]);
    globfree(&found);
}

#define REPLAY(target)                                                                             \
    { #target, the_corpus_replays, .initial_state = (void *)&(target) }

int main(void) {
    const struct CMUnitTest tests[] = {
        REPLAY(FUZZ_CIFAR), REPLAY(FUZZ_CONFIGURATIONS), REPLAY(FUZZ_GRAPHS),
        REPLAY(FUZZ_IDX),   REPLAY(FUZZ_SAFETENSORS),    REPLAY(FUZZ_TABLES),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
