#include "io/decoder_link.h"

#include <errno.h>
#include <sys/socket.h>

bool link_send(int socket, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t sent = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool link_receive(int socket, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = recv(socket, (char *)bytes + done, size - done, MSG_WAITALL);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}
