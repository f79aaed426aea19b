/* What the library and the program `pith-decode` say to each other over a socket. */
#ifndef PITH_IO_DECODER_LINK_H
#define PITH_IO_DECODER_LINK_H

#include "io/decoder.h"

#define DECODER_PROGRAM "pith-decode"

typedef struct {
    char format[16];
    Path name;     /* as messages give it */
    Path location; /* from the root, since the caller may change its folder */
} DecodeRequest;

/* The pixels follow, unless it is a failure. */
typedef struct {
    pith_status status;
    int height, width, orientation;
    Frame frame;
    char message[ERROR_BYTES];
} DecodeReply;

/* False if the other end has gone. */
bool link_send(int socket, const void *bytes, size_t size);
bool link_receive(int socket, void *bytes, size_t size);

#endif
