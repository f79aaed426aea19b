/* Hands a file to the program `pith-decode`. GDCM aborts on many truncated files and prints on
 * sound ones, neither of which a library may do to its caller; and with libtiff it brings some
 * thirty shared libraries that a JPEG should not wait for.
 *
 * A worker starts when a thread finds none idle, and ends with this process. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/private_files.h"
#include "base/threads.h"
#include "io/decoder_link.h"

typedef struct {
    pid_t process, parent;
    int socket;
} Worker;

static struct {
    pthread_mutex_t lock;
    Worker workers[MAX_THREADS];
    int count;
} idle = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void worker_stop(Worker worker) {
    close(worker.socket);
    kill(worker.process, SIGKILL);
    while (waitpid(worker.process, NULL, 0) < 0 && errno == EINTR)
        ;
}

/* After a fork, the workers are still the parent's. */
static bool take_idle(Worker *worker) {
    pthread_mutex_lock(&idle.lock);
    while (idle.count > 0 && idle.workers[idle.count - 1].parent != getpid())
        close(idle.workers[--idle.count].socket);
    const bool found = idle.count > 0;
    if (found)
        *worker = idle.workers[--idle.count];
    pthread_mutex_unlock(&idle.lock);
    return found;
}

static void make_idle(Worker worker) {
    pthread_mutex_lock(&idle.lock);
    const bool has_room = idle.count < MAX_THREADS;
    if (has_room)
        idle.workers[idle.count++] = worker;
    pthread_mutex_unlock(&idle.lock);
    if (!has_room)
        worker_stop(worker);
}

/* In a process group of its own, so that Ctrl-C is not taken for a damaged file. Returns errno. */
static int spawn(char *program, int socket, pid_t *process) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error =
        posix_spawn(process, program, &actions, &attributes, (char *[]){program, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* No other child may inherit them. */
static bool open_sockets(int sockets[2]) {
#ifdef SOCK_CLOEXEC
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0;
#else
    return socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0 &&
           fcntl(sockets[0], F_SETFD, FD_CLOEXEC) == 0 &&
           fcntl(sockets[1], F_SETFD, FD_CLOEXEC) == 0;
#endif
}

/* A worker greets with its version, which shows that it found its libraries. */
static pith_status worker_start(const Decoding *decoding, Worker *worker) {
    Path program;
    int sockets[2];
    if (private_file_find(DECODER_PROGRAM, &program) != PITH_OK)
        return FAIL(PITH_UNSUPPORTED, "%s: cannot read %s: %s; install Pith again", decoding->path,
                    decoding->format, pith_error_message());
    if (!open_sockets(sockets))
        return fail_errno(program.text, "start");
    *worker = (Worker){.parent = getpid(), .socket = sockets[0]};
    const int error = spawn(program.text, sockets[1], &worker->process);
    close(sockets[1]);
    char version[sizeof PITH_VERSION];
    if (!error && link_receive(worker->socket, version, sizeof version) &&
        memcmp(version, PITH_VERSION, sizeof version) == 0)
        return PITH_OK;
    if (error)
        close(worker->socket);
    else
        worker_stop(*worker);
    return FAIL(PITH_UNSUPPORTED, "%s: %s files need %s (%s); install Pith again", decoding->path,
                decoding->format, program.text,
                error ? strerror(error) : "it lacks a library, or is of another version");
}

/* Uses the worker up: it is idle or stopped afterwards. False if it died. */
static bool ask(Worker worker, const DecodeRequest *request, Decoding *decoding,
                pith_status *status) {
    DecodeReply reply;
    Image *image = &decoding->image;
    bool alive = link_send(worker.socket, request, sizeof *request) &&
                 link_receive(worker.socket, &reply, sizeof reply);
    bool in_step = alive;
    if (alive && reply.status != PITH_OK) {
        *status = FAIL(reply.status, "%.*s", ERROR_BYTES - 1, reply.message);
    } else if (alive) {
        decoding->orientation = reply.orientation;
        decoding->frame = reply.frame;
        image_free(image);
        *status = image_create(reply.height, reply.width, image);
        in_step = *status == PITH_OK;
        if (in_step)
            in_step = alive =
                link_receive(worker.socket, image->pixels, image_bytes(reply.height, reply.width));
    }
    (in_step ? make_idle : worker_stop)(worker);
    return alive;
}

pith_status decode_apart(Decoding *decoding) {
    DecodeRequest request = {0};
    snprintf(request.format, sizeof request.format, "%s", decoding->format);
    TRY(path_format(&request.name, "%s", decoding->path));
    if (!realpath(decoding->location, request.location.text))
        return fail_errno(decoding->path, "open");
    Worker worker;
    pith_status status;
    if (take_idle(&worker) && ask(worker, &request, decoding, &status))
        return status;
    TRY(worker_start(decoding, &worker)); /* only a fresh worker's death is this file's fault */
    if (ask(worker, &request, decoding, &status))
        return status;
    return decoding_fail(decoding, "it is truncated or damaged");
}
