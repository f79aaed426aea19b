#include "io/hub_settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACE " \t\r\n"

static const char *variable(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

static bool is_on(const char *name) {
    const char *value = variable(name, "");
    return strcmp(value, "1") == 0 || strcasecmp(value, "on") == 0 ||
           strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0;
}

static long seconds(const char *name, long fallback) {
    const long value = strtol(variable(name, ""), NULL, 10);
    return value > 0 ? value : fallback;
}

/* Joins two parts of a path, and expands a leading "~/". */
static pith_status expand(Path *path, const char *base, const char *rest) {
    if (strncmp(base, "~/", 2) != 0)
        return path_format(path, "%s%s", base, rest);
    const char *home = variable("HOME", NULL);
    if (!home)
        return FAIL(PITH_IO_ERROR, "HOME is not set, so the cache has no place; set HF_HOME");
    return path_format(path, "%s%s%s", home, base + 1, rest);
}

/* The path `given`, or else `name` in the client's own folder. */
static pith_status locate(Path *path, const char *given, const char *name) {
    if (given)
        return expand(path, given, "");
    const char *own = variable("HF_HOME", NULL);
    Path home;
    TRY(own ? expand(&home, own, "")
            : expand(&home, variable("XDG_CACHE_HOME", "~/.cache"), "/huggingface"));
    return path_format(path, "%s/%s", home.text, name);
}

pith_status hub_cache_folder(Path *folder) {
    return locate(folder, variable("HF_HUB_CACHE", variable("HUGGINGFACE_HUB_CACHE", NULL)), "hub");
}

/* HF_TOKEN, or else the one that `hf auth login` stored. */
static void find_token(char *token, int size) {
    snprintf(token, (size_t)size, "%s", variable("HF_TOKEN", ""));
    Path path;
    if (!*token && locate(&path, variable("HF_TOKEN_PATH", NULL), "token") == PITH_OK) {
        FILE *file = fopen(path.text, "re");
        if (file && !fgets(token, size, file))
            *token = '\0';
        if (file)
            fclose(file);
    }
    const char *start = token + strspn(token, SPACE);
    const size_t length = strcspn(start, SPACE);
    memmove(token, start, length);
    token[length] = '\0';
}

pith_status hub_settings(HubSettings *settings) {
    *settings = (HubSettings){.offline = is_on("HF_HUB_OFFLINE"),
                              .connect_seconds = seconds("HF_HUB_ETAG_TIMEOUT", 10),
                              .stall_seconds = seconds("HF_HUB_DOWNLOAD_TIMEOUT", 30)};
    if (!is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"))
        find_token(settings->token, sizeof settings->token);
    const char *endpoint = variable("HF_ENDPOINT", "https://huggingface.co");
    int length = (int)strlen(endpoint);
    while (length > 0 && endpoint[length - 1] == '/')
        length--;
    return path_format(&settings->endpoint, "%.*s", length, endpoint);
}
