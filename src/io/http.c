#include "io/http.h"

#define CURL_DISABLE_DEPRECATION /* what replaces CURLOPT_REDIR_PROTOCOLS needs libcurl 7.85 */
#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/private_files.h"

#ifdef __APPLE__
#define CURL_FILE "libcurl.4.dylib"
#else
#define CURL_FILE "libcurl.so.4"
#endif

enum { MOST_REDIRECTS = 10, LARGE_BYTES = 1 << 20 };

static struct {
    CURL *(*init)(void);
    CURLcode (*set)(CURL *, CURLoption, ...);
    CURLcode (*perform)(CURL *);
    CURLcode (*get)(CURL *, CURLINFO, ...);
    void (*cleanup)(CURL *);
    const char *(*describe)(CURLcode);
    bool loaded;
} curl;

/* The system's comes first, since it is kept up to date and knows where the certificates are. The
 * Python wheel has a copy for systems without one: see python/build.cmake. */
static void *open_curl(void) {
    void *library = dlopen(CURL_FILE, RTLD_LAZY | RTLD_LOCAL);
    Path bundled;
    if (!library && private_file_find("libpith-curl.so", &bundled) == PITH_OK)
        library = dlopen(bundled.text, RTLD_LAZY | RTLD_LOCAL);
    return library;
}

static void load_curl(void) {
    void *library = open_curl();
    if (!library)
        return;
    CURLcode (*global_init)(long) = dlsym(library, "curl_global_init");
    curl.init = dlsym(library, "curl_easy_init");
    curl.set = dlsym(library, "curl_easy_setopt");
    curl.perform = dlsym(library, "curl_easy_perform");
    curl.get = dlsym(library, "curl_easy_getinfo");
    curl.cleanup = dlsym(library, "curl_easy_cleanup");
    curl.describe = dlsym(library, "curl_easy_strerror");
    curl.loaded = global_init && global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

typedef struct {
    const HttpRequest *request;
    double started;
    int write_errno;
    char cause[CURL_ERROR_SIZE];
} Transfer;

static size_t on_body(char *bytes, size_t size, size_t count, void *user) {
    Transfer *transfer = user;
    const size_t written = fwrite(bytes, size, count, transfer->request->body);
    if (written < count)
        transfer->write_errno = errno;
    return written;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *user) {
    const HttpRequest *request = ((Transfer *)user)->request;
    char line[512];
    snprintf(line, sizeof line, "%.*s", (int)count, bytes);
    line[strcspn(line, "\r\n")] = '\0';
    char *value = strchr(line, ':');
    if (value && request->on_header) {
        *value++ = '\0';
        request->on_header(request->user, line, value + strspn(value, " \t"));
    }
    return count;
}

/* A small file that comes at once is not worth a progress bar. */
static int on_progress(void *user, curl_off_t total, curl_off_t done, curl_off_t to_send,
                       curl_off_t sent) {
    const Transfer *transfer = user;
    if (!transfer->request->body)
        total = 0;
    if (total < LARGE_BYTES && seconds_now() - transfer->started < 1)
        return 0;
    const pith_progress progress = {
        .stage = "downloading", .unit = "bytes", .done = done, .total = total};
    return monitor_progress(transfer->request->monitor, progress) != PITH_OK;
}

/* The curl command reads these variables; the library does not. */
static void trust_certificates(CURL *handle) {
    const char *bundle = getenv("CURL_CA_BUNDLE");
    if (!bundle || !*bundle)
        bundle = getenv("SSL_CERT_FILE");
    if (bundle && *bundle)
        curl.set(handle, CURLOPT_CAINFO, bundle);
}

static void configure(CURL *handle, Transfer *transfer) {
    const HttpRequest *request = transfer->request;
    curl.set(handle, CURLOPT_URL, request->url);
    curl.set(handle, CURLOPT_NOBODY, request->body ? 0L : 1L);
    curl.set(handle, CURLOPT_USERAGENT, "pith/" PITH_VERSION);
    curl.set(handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl.set(handle, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    /* Else a redirect could lead to FTP, or from a secure connection to an open one. */
    curl.set(handle, CURLOPT_REDIR_PROTOCOLS,
             strncasecmp(request->url, "https:", 6) == 0 ? CURLPROTO_HTTPS
                                                         : (long)CURLPROTO_HTTP | CURLPROTO_HTTPS);
    curl.set(handle, CURLOPT_NOSIGNAL, 1L);
    curl.set(handle, CURLOPT_CONNECTTIMEOUT, request->connect_seconds);
    curl.set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.set(handle, CURLOPT_LOW_SPEED_TIME, request->stall_seconds);
    curl.set(handle, CURLOPT_ERRORBUFFER, transfer->cause);
    curl.set(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl.set(handle, CURLOPT_WRITEDATA, transfer);
    curl.set(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl.set(handle, CURLOPT_HEADERDATA, transfer);
    curl.set(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl.set(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl.set(handle, CURLOPT_XFERINFODATA, transfer);
    curl.set(handle, CURLOPT_NOPROGRESS, 0L);
    trust_certificates(handle);
    if (request->token) { /* libcurl withholds it after a redirect to another host */
        curl.set(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl.set(handle, CURLOPT_XOAUTH2_BEARER, request->token);
    }
}

pith_status http_send(const HttpRequest *request, long *code) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_curl);
    if (!curl.loaded)
        return FAIL(PITH_UNSUPPORTED, CURL_FILE " is missing; install it, or give a folder");
    CURL *handle = curl.init();
    if (!handle)
        return FAIL_NO_MEMORY();
    Transfer transfer = {.request = request, .started = seconds_now()};
    configure(handle, &transfer);
    const CURLcode result = curl.perform(handle);
    curl.get(handle, CURLINFO_RESPONSE_CODE, code);
    curl.cleanup(handle);
    if (result == CURLE_ABORTED_BY_CALLBACK)
        return PITH_CANCELLED;
    if (transfer.write_errno)
        return FAIL(PITH_IO_ERROR, "%s", strerror(transfer.write_errno));
    if (result != CURLE_OK)
        return FAIL(PITH_IO_ERROR, "%s", *transfer.cause ? transfer.cause : curl.describe(result));
    return PITH_OK;
}
