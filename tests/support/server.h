/* An HTTP server on the loopback address that plays back replies. */
#ifndef PITH_TESTS_SERVER_H
#define PITH_TESTS_SERVER_H

#include <pthread.h>
#include <stdatomic.h>

enum { SERVER_TURNS = 16, SERVER_TEXT = 2048 };

typedef struct {
    int socket, port;
    pthread_t thread;
    atomic_int queued, served;
    char replies[SERVER_TURNS][SERVER_TEXT], requests[SERVER_TURNS][SERVER_TEXT];
} Server;

void server_start(Server *server);
void server_stop(Server *server);

/* Queues a reply. `head` is a status such as "200 OK", with any header lines after it. The body is
 * announced as `missing` bytes longer than it is. */
void server_reply(Server *server, const char *head, const char *body, int missing);

/* Makes this the hub, with an empty cache and no token, and returns HF_HOME. */
const char *server_be_hub(const Server *server);

#endif
