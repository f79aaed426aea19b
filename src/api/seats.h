/* How one model serves several threads. The packed weights are only read, so all share them; what a
 * pass writes is in a seat, which one thread holds at a time. */
#ifndef PITH_API_SEATS_H
#define PITH_API_SEATS_H

#include <pthread.h>

#include "model/network.h"

typedef struct Seat {
    Network network;
    Buffer pixels; /* of `batch` images */
    int batch;
    bool explains;
    struct Seat *next; /* idle one */
} Seat;

/* As many as were ever in use at once. `Seats seats = {0};` is safe to free. It must not be moved.
 */
typedef struct {
    Backend *backend;
    Model *model;
    int batch;
    Parameters parameters[GRADIENTS_OF_WEIGHTS]; /* by what they are for; made on first use */
    Seat *idle;
    pthread_mutex_t turn; /* a GPU has one queue, so there threads take turns */
} Seats;

/* Packs the weights, and makes an idle seat. The model and back end must outlive it. */
pith_status seats_create(Backend *backend, Model *model, int batch, Seats *seats);
void seats_free(Seats *seats);

/* `model` is the seats' own, or a copy that is folded otherwise; a copy's seat is not kept. */
pith_status seat_take(Seats *seats, Model *model, bool explains, Seat **seat);
void seat_return(Seats *seats, Seat *seat);

#endif
