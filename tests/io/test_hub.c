#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "io/hub.h"
#include "io/hub_settings.h"
#include "support/check.h"
#include "support/server.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"
#define SMALL_HASH "64c3ecd7abb014643a372e0155b41cfca014c01f" /* git hash-object, of "small" */
#define LARGE_HASH                                                                                 \
    "d35c416a85b807e9b5384915d6ebb4a9f7352713efd89857b45a242f473728a9" /* sha256sum */
#define HEADERS(commit, hash) "\r\nX-Repo-Commit: " commit "\r\nETag: W/\"" hash "\""
#define SMALL_OK "200 OK" HEADERS(COMMIT, SMALL_HASH)

static Server hub;
static const char *home;
static Path path;

static int start(void **state) {
    server_start(&hub);
    home = server_be_hub(&hub);
    return 0;
}

static int stop(void **state) {
    server_stop(&hub);
    return 0;
}

static pith_status fetch(const char *name, const char *file, const pith_monitor *monitor) {
    HubModel model;
    TRY(hub_open(name, monitor, &model));
    return hub_fetch(&model, file, &path);
}

/* The answers to HEAD and then to GET. */
static void offer_small(const char *body, int missing) {
    server_reply(&hub, SMALL_OK, "", 5);
    server_reply(&hub, "200 OK", body, missing);
}

static void assert_holds(const char *name, const char *text) {
    Path whole;
    MappedFile file;
    assert_ok(path_format(&whole, "%s/hub/models--me--vit/%s", home, name));
    assert_ok(file_map(whole.text, &file));
    assert_int_equal(file.size, strlen(text));
    assert_memory_equal(file.bytes, text, file.size);
    file_unmap(&file);
}

static int is_not_folder(const char *name, const struct stat *info, int type, struct FTW *walk) {
    return type != FTW_D;
}

static void assert_cache_is_empty(void) {
    assert_int_equal(nftw(home, is_not_folder, 8, FTW_PHYS), 0);
}

static void a_download_fills_the_standard_cache_and_is_not_repeated(void **state) {
    offer_small("small", 0);
    assert_ok(fetch("me/vit", "config.json", NULL));
    assert_non_null(strstr(hub.requests[0], "HEAD /me/vit/resolve/main/config.json "));
    assert_non_null(strstr(hub.requests[1], "GET /me/vit/resolve/" COMMIT "/config.json "));
    assert_null(strstr(hub.requests[0], "Authorization"));
    assert_holds("refs/main", COMMIT);
    assert_holds("blobs/" SMALL_HASH, "small");
    assert_holds("snapshots/" COMMIT "/config.json", "small");
    char target[128] = "";
    assert_true(readlink(path.text, target, sizeof target - 1) > 0);
    assert_string_equal(target, "../../blobs/" SMALL_HASH);

    server_reply(&hub, "404 Not Found\r\nX-Error-Code: EntryNotFound", "", 0);
    for (int round = 0; round < 2; round++) {
        assert_ok(fetch("me/vit", "other.json", NULL));
        assert_string_equal(path.text, "");
        assert_ok(fetch("me/vit@" COMMIT, "config.json", NULL));
        assert_true(is_file(path.text));
    }
    assert_non_null(strstr(hub.requests[2], "/resolve/" COMMIT "/other.json "));
    assert_int_equal(hub.served, 3);

    server_reply(&hub, SMALL_OK, "", 5);
    assert_ok(fetch("me/vit", "same.json", NULL));
    assert_holds("snapshots/" COMMIT "/same.json", "small");
}

static void a_deleted_blob_is_fetched_again(void **state) {
    for (int round = 0; round < 2; round++) {
        offer_small("small", 0);
        assert_ok(fetch("me/vit@v1.0", "config.json", NULL));
        assert_holds("refs/v1.0", COMMIT);
        Path blob;
        assert_non_null(realpath(path.text, blob.text));
        assert_int_equal(unlink(blob.text), 0);
    }
}

static void the_token_stays_with_the_hub(void **state) {
    static Server storage;
    server_start(&storage);
    Path stored;
    assert_ok(path_format(&stored, "%s/token", home));
    assert_ok(file_write(stored.text, "made-up\n", 8));
    char redirect[512];
    snprintf(redirect, sizeof redirect,
             "302 Found\r\nx-repo-commit: " COMMIT "\r\nx-linked-etag: \"" LARGE_HASH
             "\"\r\nLocation: http://localhost:%d/blob",
             storage.port);
    server_reply(&hub, "307 Moved\r\nLocation: /me/renamed", "", 0);
    server_reply(&hub, redirect, "", 0);
    server_reply(&storage, "403 Forbidden\r\nETag: \"" SMALL_HASH "\"", "", 0);
    server_reply(&hub, redirect, "moved", 0);
    server_reply(&storage, "200 OK\r\nETag: \"" SMALL_HASH "\"", "large", 0);
    assert_ok(fetch("me/vit", "model.safetensors", NULL));
    server_stop(&storage);
    assert_holds("blobs/" LARGE_HASH, "large");
    assert_true(hub.served == 3 && storage.served == 2);
    for (int turn = 0; turn < 3; turn++) {
        assert_non_null(strstr(hub.requests[turn], "Authorization: Bearer made-up\r\n"));
        assert_null(strstr(storage.requests[turn], "made-up"));
    }
}

static void a_failure_gives_its_cause_and_leaves_nothing(void **state) {
    static const char *const cases[][2] = {
        {"401 Unauthorized", "HF_TOKEN"},
        {"429 Too Many Requests", "too many requests"},
        {"503 Unavailable", "HTTP 503"},
        {"200 OK", "not the hub's"},
        {"200 OK" HEADERS("../../../up", SMALL_HASH), "not the hub's"},
        {"200 OK" HEADERS(COMMIT, SMALL_HASH "/../../up"), "not the hub's"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        server_reply(&hub, cases[i][0], "", 0);
        assert_fails(fetch("me/vit", "config.json", NULL), PITH_IO_ERROR, cases[i][1]);
    }
    offer_small("sma", 2);
    assert_fails(fetch("me/vit", "config.json", NULL), PITH_IO_ERROR, "check the network");
    offer_small("smell", 0);
    assert_fails(fetch("me/vit", "config.json", NULL), PITH_IO_ERROR, "does not match its hash");
    assert_cache_is_empty();
}

static void a_download_that_is_refused_after_its_headers_leaves_nothing(void **state) {
    static const char *const heads[] = {"401 Unauthorized", "403 Forbidden", "404 Not Found",
                                        "429 Too Many Requests", "206 Partial Content"};
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        server_reply(&hub, SMALL_OK, "", 5);
        server_reply(&hub, heads[i], "small", 0);
        char code[16];
        snprintf(code, sizeof code, "HTTP %.3s", heads[i]);
        assert_fails(fetch("me/vit", "config.json", NULL), PITH_IO_ERROR, code);
    }
    server_reply(&hub, "200 OK" HEADERS(COMMIT, LARGE_HASH), "", 5);
    server_reply(&hub, "200 OK", "lorge", 0);
    assert_fails(fetch("me/vit", "config.json", NULL), PITH_IO_ERROR, "does not match its hash");
    assert_cache_is_empty();
}

static void a_model_that_is_not_there_is_not_remembered(void **state) {
    server_reply(&hub, "404 Not Found\r\nX-Error-Code: RepoNotFound", "", 0);
    assert_ok(fetch("me/vit@" COMMIT, "config.json", NULL));
    assert_string_equal(path.text, "");
    assert_cache_is_empty();
}

static void redirects_end_and_stay_with_http(void **state) {
    const char *local = scratch_path("local");
    assert_ok(file_write(local, "small", 5));
    char heads[2][SERVER_TEXT / 2];
    snprintf(heads[0], sizeof *heads, "302 Found\r\nLocation: file://%s", local);
    snprintf(heads[1], sizeof *heads, "302 Found\r\nLocation: ftp://127.0.0.1:%d/a", hub.port);
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        server_reply(&hub, SMALL_OK, "", 5);
        server_reply(&hub, heads[i], "", 0);
        assert_fails(fetch("me/vit", "config.json", NULL), PITH_IO_ERROR, i ? "ftp" : "file");
    }
    while (hub.queued < SERVER_TURNS)
        server_reply(&hub, "302 Found\r\nLocation: /again", "", 0);
    assert_fails(fetch("me/vit", "config.json", NULL), PITH_IO_ERROR, "redirects");
    assert_cache_is_empty();
}

static void a_reply_or_a_cached_ref_names_no_path(void **state) {
    server_reply(&hub,
                 "302 Found\r\nX-Repo-Commit: " COMMIT
                 "\r\nX-Linked-ETag: \"../../../up\"\r\nLocation: /b",
                 "", 0);
    server_reply(&hub, "200 OK", "", 0);
    assert_fails(fetch("me/vit", "config.json", NULL), PITH_IO_ERROR, "not the hub's");
    assert_cache_is_empty();

    offer_small("small", 0);
    assert_ok(fetch("me/vit", "config.json", NULL));
    Path ref;
    assert_ok(path_format(&ref, "%s/hub/models--me--vit/refs/main", home));
    assert_ok(file_write(ref.text, "../../../up", 11));
    server_reply(&hub, SMALL_OK "\r\nContent-Disposition: attachment; filename=../up", "", 5);
    assert_ok(fetch("me/vit", "config.json", NULL));
    assert_null(strstr(path.text, ".."));
    assert_holds("refs/main", COMMIT);
}

static bool cancel(void *user, const pith_progress *progress) {
    *(pith_progress *)user = *progress;
    return false;
}

static void a_download_reports_progress_and_can_be_cancelled(void **state) {
    pith_progress seen = {0};
    offer_small("small", 5000000);
    assert_fails(fetch("me/vit", "a", &(pith_monitor){.progress = cancel, .user = &seen}),
                 PITH_CANCELLED, "downloading");
    assert_string_equal(seen.unit, "bytes");
    assert_cache_is_empty();
}

static void without_the_hub_only_the_cache_serves(void **state) {
    offer_small("small", 0);
    assert_ok(fetch("me/vit", "config.json", NULL));
    assert_fails(fetch("me/vit", "a", NULL), PITH_IO_ERROR, "check the network"); /* it hangs up */
    setenv("HF_HUB_OFFLINE", "True", 1);
    assert_fails(fetch("me/vit", "a", NULL), PITH_IO_ERROR, "HF_HUB_OFFLINE");
    assert_ok(fetch("me/vit", "config.json", NULL));
    assert_int_equal(hub.served, 3);
}

static void the_cache_is_where_python_keeps_it(void **state) {
    static const char *const steps[][3] = {
        {"HOME", "/h", "/h/.cache/huggingface/hub"},
        {"XDG_CACHE_HOME", "/x", "/x/huggingface/hub"},
        {"HF_HOME", "~/f", "/h/f/hub"},
        {"HF_HUB_CACHE", "/c", "/c"},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        unsetenv(steps[i][0]);
    assert_fails(hub_cache_folder(&path), PITH_IO_ERROR, "HF_HOME");
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        setenv(steps[i][0], steps[i][1], 1);
        assert_ok(hub_cache_folder(&path));
        assert_string_equal(path.text, steps[i][2]);
    }
}

static void a_path_is_not_a_name(void **state) {
    static const char *const paths[] = {"",       "run",   "/a/b", "./a",     "../a",
                                        "a/..",   "a/b/c", "a/b/", "a b/c",   "a/b@",
                                        "a/b@..", "a/b?c", "a@b",  "a/b@c@d", "a--b/c"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_false(hub_is_name(paths[i]));
    assert_true(hub_is_name("timm/deit_small_patch16_224.fb_in1k@main"));
}

#define WITH_HUB(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_HUB(a_download_fills_the_standard_cache_and_is_not_repeated),
        WITH_HUB(a_deleted_blob_is_fetched_again),
        WITH_HUB(the_token_stays_with_the_hub),
        WITH_HUB(a_failure_gives_its_cause_and_leaves_nothing),
        WITH_HUB(a_download_that_is_refused_after_its_headers_leaves_nothing),
        WITH_HUB(a_model_that_is_not_there_is_not_remembered),
        WITH_HUB(redirects_end_and_stay_with_http),
        WITH_HUB(a_reply_or_a_cached_ref_names_no_path),
        WITH_HUB(a_download_reports_progress_and_can_be_cancelled),
        WITH_HUB(without_the_hub_only_the_cache_serves),
        WITH_HUB(the_cache_is_where_python_keeps_it),
        cmocka_unit_test(a_path_is_not_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
