/* One download over HTTP. libcurl brings some thirty libraries with it, so it is loaded only when
 * the first download starts. */
#ifndef PITH_IO_HTTP_H
#define PITH_IO_HTTP_H

#include <stdio.h>

#include "base/monitor.h"

typedef struct {
    const char *url;
    const char *token; /* a bearer token that only the first host sees; or NULL */
    long connect_seconds, stall_seconds;
    FILE *body; /* NULL asks for the headers only */
    /* Called with each header of each reply, those of redirects too. May be NULL. */
    void (*on_header)(void *user, const char *name, const char *value);
    void *user;
    const pith_monitor *monitor;
} HttpRequest;

/* Follows redirects, and gives the last reply's status code. Fails only without a whole reply, and
 * then the message is the bare cause, for the caller to put in its context. */
pith_status http_send(const HttpRequest *request, long *code);

#endif
