/* A model's folder in the cache holds
 *
 *     refs/REVISION           the commit that the revision stood for
 *     blobs/HASH              a file's bytes
 *     snapshots/COMMIT/FILE   a link to its blob
 *     .no_exist/COMMIT/FILE   empty, for a file that the commit lacks
 *
 * The cache is asked first and believed, so a model that has been used once needs no network and
 * does not change under its user. Of a reply, only hexadecimal digits ever become part of a path.
 */
#include "io/hub.h"

#include <errno.h>
#include <nettle/base16.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "io/http.h"
#include "io/hub_settings.h"

enum { SHA1_DIGITS = 2 * SHA1_DIGEST_SIZE, SHA256_DIGITS = 2 * SHA256_DIGEST_SIZE, MOST_WORD = 96 };

/* The length of the owner, name or revision that starts here; 0 if none does. */
static size_t word_length(const char *text) {
    const size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
    if (memmem(text, length, "--", 2)) /* which parts the owner from the name in the cache */
        return 0;
    return *text == '.' || *text == '-' || length > MOST_WORD ? 0 : length;
}

bool hub_is_name(const char *text) {
    for (const char *separator = "/@";; separator++) {
        const size_t length = word_length(text);
        if (length == 0 || text[length] == '\0')
            return length > 0 && *separator != '/';
        if (text[length] != *separator)
            return false;
        text += length + 1;
    }
}

/* Copies the text if it is exactly this many hexadecimal digits, in quotes or not. */
static bool take_digits(char *to, const char *text, size_t digits) {
    text += strspn(text, "W/\"");
    if (strspn(text, "0123456789abcdef") != digits || !strchr("\"\r\n", text[digits]))
        return false;
    memcpy(to, text, digits);
    to[digits] = '\0';
    return true;
}

static pith_status read_ref(HubModel *model) {
    Path path;
    TRY(path_format(&path, "%s/refs/%s", model->folder.text, model->revision));
    FILE *file = fopen(path.text, "re");
    if (!file)
        return PITH_OK;
    char line[2 * HUB_COMMIT_DIGITS];
    if (fgets(line, sizeof line, file))
        take_digits(model->commit, line, HUB_COMMIT_DIGITS);
    fclose(file);
    return PITH_OK;
}

pith_status hub_open(const char *name, const pith_monitor *monitor, HubModel *model) {
    *model = (HubModel){.monitor = monitor};
    if (!hub_is_name(name))
        return FAIL(PITH_BAD_OPTION, "%s: not a Hugging Face name, which is OWNER/NAME", name);
    const int owner = (int)strcspn(name, "/"), length = (int)strcspn(name, "@");
    snprintf(model->name, sizeof model->name, "%.*s", length, name);
    snprintf(model->revision, sizeof model->revision, "%s",
             name[length] ? name + length + 1 : "main");
    TRY(hub_cache_folder(&model->cache));
    TRY(path_format(&model->folder, "%s/models--%.*s--%s", model->cache.text, owner, name,
                    model->name + owner + 1));
    return take_digits(model->commit, model->revision, HUB_COMMIT_DIGITS) ? PITH_OK
                                                                          : read_ref(model);
}

/* What the headers say. A large file's come with the redirect to its storage, whose own etag is
 * no hash of the content. */
typedef struct {
    long code;
    char commit[HUB_COMMIT_DIGITS + 1];
    char hash[SHA256_DIGITS + 1];
    bool hash_is_linked;
    bool no_such_file; /* in a model that exists */
} Reply;

static void on_header(void *user, const char *name, const char *value) {
    Reply *reply = user;
    const bool linked = strcasecmp(name, "x-linked-etag") == 0;
    if ((linked || strcasecmp(name, "etag") == 0) && !reply->hash_is_linked) {
        if (take_digits(reply->hash, value, SHA256_DIGITS) ||
            take_digits(reply->hash, value, SHA1_DIGITS))
            reply->hash_is_linked = linked;
    } else if (strcasecmp(name, "x-repo-commit") == 0 && !*reply->commit) {
        take_digits(reply->commit, value, HUB_COMMIT_DIGITS);
    } else if (strcasecmp(name, "x-error-code") == 0) {
        reply->no_such_file = strcmp(value, "EntryNotFound") == 0;
    }
}

/* Large files go by their SHA-256, and the others by the SHA-1 of their blob in Git. */
static pith_status verify(const NewFile *download, const char *expected) {
    if (fflush(download->stream) != 0)
        return fail_errno(download->temporary.text, "write");
    FILE *file = fopen(download->temporary.text, "rbe");
    if (!file)
        return fail_errno(download->temporary.text, "read");
    const bool git = strlen(expected) == SHA1_DIGITS;
    const struct nettle_hash *hash = git ? &nettle_sha1 : &nettle_sha256;
    union {
        struct sha1_ctx sha1;
        struct sha256_ctx sha256;
    } state;
    hash->init(&state);
    uint8_t bytes[1 << 15];
    if (git)
        hash->update(
            &state, (size_t)sprintf((char *)bytes, "blob %ld", ftell(download->stream)) + 1, bytes);
    for (size_t count; (count = fread(bytes, 1, sizeof bytes, file));)
        hash->update(&state, count, bytes);
    fclose(file);
    hash->digest(&state, hash->digest_size, bytes);
    char actual[SHA256_DIGITS + 1] = "";
    base16_encode_update(actual, hash->digest_size, bytes);
    if (strcmp(actual, expected) != 0)
        return FAIL(PITH_IO_ERROR, "what came does not match its hash; try again");
    return PITH_OK;
}

/* The path of an entry in the model's folder, with the folders above it made. */
static pith_status prepare(const HubModel *model, const char *kind, const char *commit,
                           const char *name, Path *path) {
    Path folder;
    TRY(path_format(&folder, "%s/%s/%s", model->folder.text, kind, commit));
    TRY(folder_create(folder.text));
    return path_format(path, "%s%s%s", folder.text, *commit ? "/" : "", name);
}

static pith_status fail_reply(long code) {
    if (code == 401 || code == 403)
        return FAIL(PITH_IO_ERROR,
                    "the hub refuses it (HTTP %ld); check the name or, for a private or gated "
                    "model, set HF_TOKEN",
                    code);
    if (code == 429)
        return FAIL(PITH_IO_ERROR,
                    "the hub has had too many requests (HTTP 429); wait, or set HF_TOKEN");
    return FAIL(PITH_IO_ERROR, "the hub answers HTTP %ld; try again later", code);
}

static pith_status exchange(const HubModel *model, const char *file, const HubSettings *settings,
                            HttpRequest request, long *code) {
    Path url;
    TRY(path_format(&url, "%s/%s/resolve/%s/%s", settings->endpoint.text, model->name,
                    *model->commit ? model->commit : model->revision, file));
    request.url = url.text;
    request.token = *settings->token ? settings->token : NULL;
    request.connect_seconds = settings->connect_seconds;
    request.stall_seconds = settings->stall_seconds;
    request.monitor = model->monitor;
    const pith_status status = http_send(&request, code);
    if (status != PITH_IO_ERROR)
        return status;
    if (request.body && ferror(request.body))
        return FAIL(status, "%s: %s; make room, or set HF_HOME to another place", model->cache.text,
                    pith_error_message());
    return FAIL(status, "%s; check the network, or give a folder", pith_error_message());
}

static pith_status receive(const HubModel *model, const char *file, const HubSettings *settings,
                           const char *hash, const NewFile *blob) {
    long code;
    TRY(exchange(model, file, settings, (HttpRequest){.body = blob->stream}, &code));
    return code == 200 ? verify(blob, hash) : fail_reply(code);
}

static pith_status fetch_blob(const HubModel *model, const char *file, const HubSettings *settings,
                              const char *hash) {
    Path path;
    TRY(prepare(model, "blobs", "", hash, &path));
    if (is_file(path.text)) /* another commit has the same file */
        return PITH_OK;
    NewFile blob;
    TRY(file_begin(path.text, &blob));
    return file_finish(&blob, receive(model, file, settings, hash, &blob));
}

static pith_status link_blob(const HubModel *model, const char *file, const char *hash,
                             Path *link) {
    Path target;
    TRY(path_format(&target, "../../blobs/%s", hash));
    TRY(prepare(model, "snapshots", model->commit, file, link));
    if (is_file(link->text))
        return PITH_OK;
    unlink(link->text); /* one that leads nowhere */
    if (symlink(target.text, link->text) != 0 && errno != EEXIST)
        return fail_errno(link->text, "link");
    return PITH_OK;
}

static pith_status write_ref(const HubModel *model) {
    Path path;
    TRY(prepare(model, "refs", "", model->revision, &path));
    return file_write(path.text, model->commit, HUB_COMMIT_DIGITS);
}

static pith_status note_absence(const HubModel *model, const char *file, const Reply *reply) {
    if (!reply->no_such_file || !*model->commit)
        return PITH_OK;
    Path mark;
    TRY(prepare(model, ".no_exist", model->commit, file, &mark));
    return file_write(mark.text, "", 0);
}

static pith_status download(HubModel *model, const char *file, Path *path) {
    HubSettings settings;
    TRY(hub_settings(&settings));
    if (settings.offline)
        return FAIL(PITH_IO_ERROR, "HF_HUB_OFFLINE is set and it is not in %s; unset that",
                    model->cache.text);
    /* Some mirrors give the commit and the hash only in answer to HEAD. */
    Reply reply = {0};
    TRY(exchange(model, file, &settings, (HttpRequest){.on_header = on_header, .user = &reply},
                 &reply.code));
    if (!reply.hash_is_linked && reply.code != 200) /* storage need not accept HEAD */
        return reply.code == 404 ? note_absence(model, file, &reply) : fail_reply(reply.code);
    if (!*reply.commit || !*reply.hash)
        return FAIL(PITH_IO_ERROR,
                    "the reply has no commit or hash, so it is not the hub's; check HF_ENDPOINT "
                    "and any proxy");
    const bool first = !*model->commit;
    if (first)
        memcpy(model->commit, reply.commit, sizeof model->commit);
    TRY(fetch_blob(model, file, &settings, reply.hash));
    TRY(link_blob(model, file, reply.hash, path));
    return first ? write_ref(model) : PITH_OK;
}

pith_status hub_fetch(HubModel *model, const char *file, Path *path) {
    Path mark;
    TRY(path_format(path, "%s/snapshots/%s/%s", model->folder.text, model->commit, file));
    TRY(path_format(&mark, "%s/.no_exist/%s/%s", model->folder.text, model->commit, file));
    if (*model->commit && is_file(path->text))
        return PITH_OK;
    path->text[0] = '\0';
    if (*model->commit && is_file(mark.text))
        return PITH_OK;
    const pith_status status = download(model, file, path);
    if (status == PITH_OK || status == PITH_CANCELLED)
        return status;
    return FAIL(status, "cannot download %s: %s", file, pith_error_message());
}
