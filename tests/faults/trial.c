#include "faults/trial.h"

#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/folder_lock.h"
#include "base/pattern.h"
#include "support/check.h"

enum { MOST_DESCRIPTORS = 32 };

/* A process that is to be killed shares it with this one. */
typedef struct {
    Told told;
    Stack where;
    pith_status status;
    char message[ERROR_BYTES];
    bool leaked, printed;
} Record;

static Record *record;

/* These say what is wrong as the library's own checks do. */
#define WRONG(...) FAIL(PITH_BAD_INPUT, __VA_ARGS__)

typedef struct {
    int64_t heap, mappings, descriptors;
} Holdings;

static Holdings holdings(void) {
    Holdings now = {heap_in_use(), mappings_in_use(), 0};
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
        now.descriptors += fcntl(descriptor, F_GETFD) >= 0;
    return now;
}

static double real_seconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void rehearse(const Job *job, Rehearsal *rehearsal) {
    if (!record)
        record =
            mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(record != MAP_FAILED);
    rehearsal->job = job;
    rehearsal->resumed_count = 0;
    tree_restore(OUT, &(Tree){0});
    if (job->prepare)
        job->prepare();
    tree_read(OUT, &rehearsal->before);

    const double start = real_seconds();
    assert_ok(job->run(&(Told){0})); /* whatever is set up once, is so now */
    rehearsal->seconds = real_seconds() - start;
    tree_restore(OUT, &rehearsal->before);
    rehearsal->told = (Told){0};
    fault_list_calls(&rehearsal->calls);
    const pith_status status = job->run(&rehearsal->told);
    fault_end();
    assert_ok(status);
    tree_read(OUT, &rehearsal->after);
}

static ssize_t note_printing(void *cookie, const char *bytes, size_t size) {
    record->printed = true;
    return write(STDERR_FILENO, bytes, size);
}

static void run_with(Fault fault, const Job *job) {
    FILE *out = stdout, *err = stderr;
    stdout = stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = note_printing});
    setbuf(stderr, NULL);
    const Holdings before = holdings();
    error_set("no message");
    fault_begin(fault, &record->where);
    record->status = job->run(&record->told);
    fault_end();
    const Holdings after = holdings();
    fclose(stderr);
    stdout = out;
    stderr = err;
    record->status = record->status ? record->status : record->told.file_failure;
    record->leaked = memcmp(&before, &after, sizeof after) != 0;
    snprintf(record->message, sizeof record->message, "%s", pith_error_message());
}

/* Returns the wait status. */
static int run_in_child(Fault fault, const Job *job) {
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL); /* cmocka would go on to its next test in this process */
        run_with(fault, job);
        _exit(EXIT_SUCCESS);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static bool is_temporary(const char *path) {
    return pattern_matches("*" PARTIAL_FILE_PATTERN "|*" LOCK_FILE, path);
}

static bool holds_times(const char *path) {
    return pattern_matches(
        "*/state.safetensors|*/metrics.csv|*/runs.csv|*/report.html|*/round*.json", path);
}

static bool has_same(const Tree *tree, const TreeFile *file) {
    const TreeFile *other = tree_find(tree, file->path);
    return other && other->hash == file->hash;
}

static pith_status check_same_end(const Rehearsal *rehearsal, const Told *told, const Tree *tree,
                                  bool same_times) {
    const Tree *after = &rehearsal->after;
    for (const TreeFile *file = after->files; file < after->files + after->count; file++)
        if (same_times || !holds_times(file->path) ? !has_same(tree, file)
                                                   : !tree_find(tree, file->path))
            return WRONG("%s is missing, or is not as in an unbroken job", file->path);
    for (const TreeFile *file = tree->files; file < tree->files + tree->count; file++)
        if (!tree_find(after, file->path))
            return WRONG("%s is left over", file->path);
    return told->digest == rehearsal->told.digest ? PITH_OK : WRONG("its results differ");
}

static pith_status check_message(Fault fault, const Tree *tree) {
    const char *cause = fault.kind == CALL_ALLOCATE ? "memory" : strerror(fault_errno(fault.kind));
    if (!strstr(record->message, cause) || strchr(record->message, '\n'))
        return WRONG("its message is not one line with the cause");
    for (const TreeFile *file = tree->files; file < tree->files + tree->count; file++)
        if (is_temporary(file->path))
            return WRONG("%s is left over", file->path);
    return PITH_OK;
}

static pith_status check_files_are_whole(const Rehearsal *rehearsal, const Tree *tree) {
    for (const TreeFile *file = tree->files; file < tree->files + tree->count; file++)
        if (!is_temporary(file->path) && !has_same(&rehearsal->after, file))
            return WRONG("%s is not whole", file->path);
    return PITH_OK;
}

static pith_status check_model_opens(const Rehearsal *rehearsal) {
    const char *folder = rehearsal->job->model;
    Path config;
    TRY(path_format(&config, "%s/config.json", folder));
    if (!record->told.last_epoch && !tree_find(&rehearsal->before, config.text) &&
        !is_file(config.text))
        return PITH_OK;
    const pith_runtime runtime = job_runtime(NULL);
    pith_model *model;
    TRY(pith_model_open(&(pith_model_options){.from = folder}, &runtime, 0, &model));
    pith_model_close(model);
    return PITH_OK;
}

static pith_status check_resumes(Rehearsal *rehearsal, Tree *tree) {
    const uint64_t hash = tree_hash(tree) + (uint64_t)record->told.last_epoch;
    for (int i = 0; i < rehearsal->resumed_count; i++)
        if (rehearsal->resumed[i] == hash)
            return PITH_OK;
    TRY(check_model_opens(rehearsal));
    Told told = {0};
    TRY(rehearsal->job->resume(&told));
    if (told.first_epoch && told.first_epoch <= record->told.last_epoch)
        return WRONG("an epoch that had ended was lost");
    tree_read(OUT, tree);
    TRY(check_same_end(rehearsal, &told, tree, false));
    if (rehearsal->resumed_count < MOST_RESUMED)
        rehearsal->resumed[rehearsal->resumed_count++] = hash;
    return PITH_OK;
}

static pith_status check(Fault fault, Rehearsal *rehearsal, int exit_status, TrialEnd *end) {
    static Tree tree;
    const bool was_killed = WIFSIGNALED(exit_status) && WTERMSIG(exit_status) == SIGKILL;
    if (exit_status != 0 && !was_killed)
        return WRONG("it crashed (wait status %d)", exit_status);
    if (record->leaked)
        return WRONG("it leaked memory or a descriptor");
    if (record->printed)
        return WRONG("it printed");
    tree_read(OUT, &tree);
    *end = was_killed || record->status != PITH_OK ? TRIAL_STOPPED : TRIAL_ABSORBED;
    if (*end == TRIAL_ABSORBED)
        return check_same_end(rehearsal, &record->told, &tree, true);
    if (!was_killed)
        TRY(check_message(fault, &tree));
    if (record->told.file_failure) /* the job has named it, and done the rest */
        return PITH_OK;
    return rehearsal->job->resume ? check_resumes(rehearsal, &tree)
                                  : check_files_are_whole(rehearsal, &tree);
}

TrialEnd trial_with(Fault fault, Rehearsal *rehearsal) {
    tree_restore(OUT, &rehearsal->before);
    *record = (Record){0};
    int exit_status = 0;
    if (fault.effect >= KILL_AT_CALL)
        exit_status = run_in_child(fault, rehearsal->job);
    else
        run_with(fault, rehearsal->job);
    TrialEnd end;
    if (check(fault, rehearsal, exit_status, &end) == PITH_OK)
        return end;
    fprintf(stderr, "wrong: %s: %s; it said \"%s\" at call %d:\n", rehearsal->job->name,
            pith_error_message(), record->message, fault.call);
    backtrace_symbols_fd(record->where.frames, record->where.depth, STDERR_FILENO);
    return TRIAL_WRONG;
}
