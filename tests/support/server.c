#include "support/server.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "support/check.h"

static void answer(Server *server, int connection) {
    const int turn = server->served;
    char *request = server->requests[turn];
    for (ssize_t size = 0, more = 1; more > 0 && !strstr(request, "\r\n\r\n"); size += more)
        more = read(connection, request + size, (size_t)(SERVER_TEXT - 1 - size));
    server->served++;
    if (turn < server->queued)
        send(connection, server->replies[turn], strlen(server->replies[turn]), MSG_NOSIGNAL);
}

static void *serve(void *user) {
    Server *server = user;
    for (int connection; (connection = accept(server->socket, NULL, NULL)) >= 0; close(connection))
        if (server->served < SERVER_TURNS)
            answer(server, connection);
    return NULL;
}

void server_start(Server *server) {
    *server = (Server){.socket = socket(AF_INET, SOCK_STREAM, 0)};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    assert_int_equal(bind(server->socket, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(server->socket, 4), 0);
    assert_int_equal(getsockname(server->socket, (struct sockaddr *)&address, &size), 0);
    server->port = ntohs(address.sin_port);
    assert_int_equal(pthread_create(&server->thread, NULL, serve, server), 0);
}

void server_stop(Server *server) {
    shutdown(server->socket, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    close(server->socket);
}

void server_reply(Server *server, const char *head, const char *body, int missing) {
    assert_true(server->queued < SERVER_TURNS);
    snprintf(server->replies[server->queued], SERVER_TEXT,
             "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", head,
             (int)strlen(body) + missing, body);
    server->queued++;
}

const char *server_be_hub(const Server *server) {
    static const char *const unset[] = {"HF_HUB_CACHE",   "HUGGINGFACE_HUB_CACHE",
                                        "HF_TOKEN",       "HF_TOKEN_PATH",
                                        "HF_HUB_OFFLINE", "HF_HUB_DISABLE_IMPLICIT_TOKEN"};
    for (size_t i = 0; i < COUNT_OF(unset); i++)
        unsetenv(unset[i]);
    static int homes;
    const char *home = scratch_path("home-%d/", homes++);
    char endpoint[64];
    snprintf(endpoint, sizeof endpoint, "http://127.0.0.1:%d/", server->port);
    setenv("HF_HOME", home, 1);
    setenv("HF_ENDPOINT", endpoint, 1);
    setenv("no_proxy", "*", 1);
    return home;
}
