/* pith-decode: decodes the files that the library asks for on standard input, until that closes. */
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#ifdef __linux__
#include <malloc.h>
#include <sys/prctl.h>
#endif

#include "base/numbers.h"
#include "io/decode/decode.h"
#include "io/decoder_link.h"

enum { MOST_SECONDS = 120 }; /* of CPU time for one file, lest a damaged one loop for ever */

enum { IDLE_MILLISECONDS = 500 };

static const struct {
    const char *format;
    pith_status (*decode)(Arena *arena, Decoding *decoding);
} DECODERS[] = {{"DICOM", decode_dicom},
                {"TIFF", decode_tiff},
                {"WebP", decode_webp},
                {"BMP", decode_bmp_or_gif},
                {"GIF", decode_bmp_or_gif}};

static pith_status decode(Arena *arena, Decoding *decoding) {
    TRY(file_map(decoding->location, &decoding->file));
    for (size_t i = 0; i < COUNT_OF(DECODERS); i++)
        if (strcmp(DECODERS[i].format, decoding->format) == 0)
            return DECODERS[i].decode(arena, decoding);
    return decoding_fail(decoding, "this build has no decoder for it");
}

static bool answer(const DecodeRequest *request) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MOST_SECONDS}, NULL);
    Arena arena = {0};
    Decoding decoding = {
        .path = request->name.text, .location = request->location.text, .format = request->format};
    const pith_status status = decode(&arena, &decoding);
    arena_free(&arena);
    file_unmap(&decoding.file);

    const Image image = decoding.image;
    DecodeReply reply = {status, image.height, image.width, decoding.orientation, decoding.frame,
                         ""};
    snprintf(reply.message, sizeof reply.message, "%s", pith_error_message());
    const bool sent = link_send(STDIN_FILENO, &reply, sizeof reply) &&
                      (status != PITH_OK || link_send(STDIN_FILENO, image.pixels,
                                                      image_bytes(image.height, image.width)));
    image_free(&decoding.image);
    return sent;
}

/* Fresh pages cost more than decoding does, so memory is kept for as long as files keep coming. */
static bool next_request(DecodeRequest *request) {
#ifdef __GLIBC__
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, IDLE_MILLISECONDS) == 0)
        malloc_trim(0);
#endif
    return link_receive(STDIN_FILENO, request, sizeof *request);
}

/* One would hold a patient's record. */
static void forbid_core_files(void) {
#ifdef __linux__
    prctl(PR_SET_DUMPABLE, 0); /* the limit does not bind a program that collects them */
#else
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
#endif
}

int main(void) {
#ifdef __GLIBC__
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
#endif
    forbid_core_files();
    if (!link_send(STDIN_FILENO, PITH_VERSION, sizeof PITH_VERSION)) {
        fputs(DECODER_PROGRAM " is run by pith; try 'pith inspect IMAGE --out FILE.png'\n", stderr);
        return 2;
    }
    for (DecodeRequest request; next_request(&request) && answer(&request);)
        ;
    return 0;
}
