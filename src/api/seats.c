#include "api/seats.h"

#include <stdlib.h>

#include "train/inference.h"

/* Of every model's idle seats and parameters. There is one, so that a fork can wait for it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void acquire(void) {
    pthread_mutex_lock(&lock);
}

static void release(void) {
    pthread_mutex_unlock(&lock);
}

static void hold_during_forks(void) {
    pthread_atfork(acquire, release, release);
}

static void seat_free(Seat *seat) {
    if (!seat)
        return;
    buffer_free(&seat->pixels);
    network_free(&seat->network);
    free(seat);
}

static pith_status pack_once(Seats *seats, Gradients gradients) {
    Parameters *parameters = &seats->parameters[gradients];
    if (parameters->list)
        return PITH_OK;
    const pith_status status =
        parameters_create(seats->backend, &seats->model->weights, gradients, parameters);
    if (status != PITH_OK)
        parameters_free(parameters);
    return status;
}

static pith_status furnish(Seats *seats, Model *model, Seat *seat) {
    NetworkOptions options = {seats->batch, .explains = seat->explains};
    const Gradients gradients = network_gradients(model, &options);
    TRY(pack_once(seats, gradients));
    options.shared = &seats->parameters[gradients];
    TRY(network_create(seats->backend, model, &options, &seat->network));
    seat->batch = inference_batch(&seat->network);
    return buffer_create(seats->backend, MEMORY_STAGING,
                         (size_t)seat->batch * network_image_bytes(&seat->network), &seat->pixels);
}

static pith_status seat_create(Seats *seats, Model *model, bool explains, Seat **seat) {
    if (!(*seat = calloc(1, sizeof **seat)))
        return FAIL_NO_MEMORY();
    (*seat)->explains = explains;
    const pith_status status = furnish(seats, model, *seat);
    if (status != PITH_OK) {
        seat_free(*seat);
        *seat = NULL;
    }
    return status;
}

pith_status seats_create(Backend *backend, Model *model, int batch, Seats *seats) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hold_during_forks);
    *seats = (Seats){backend, model, batch, .turn = PTHREAD_MUTEX_INITIALIZER};
    return seat_create(seats, model, false, &seats->idle);
}

void seats_free(Seats *seats) {
    for (Seat *seat; (seat = seats->idle); seat_free(seat))
        seats->idle = seat->next;
    parameters_free(&seats->parameters[GRADIENTS_NONE]);
    parameters_free(&seats->parameters[GRADIENTS_OF_INPUTS]);
}

/* A seat that explains can also predict, so it replaces one that cannot. */
static pith_status find_or_create(Seats *seats, Model *model, bool explains, Seat **seat) {
    *seat = model == seats->model ? seats->idle : NULL;
    if (*seat) {
        seats->idle = (*seat)->next;
        if ((*seat)->explains || !explains)
            return PITH_OK;
        seat_free(*seat);
    }
    return seat_create(seats, model, explains, seat);
}

pith_status seat_take(Seats *seats, Model *model, bool explains, Seat **seat) {
    if (!seats->backend->shares_host_memory)
        pthread_mutex_lock(&seats->turn);
    acquire();
    const pith_status status = find_or_create(seats, model, explains, seat);
    release();
    if (status != PITH_OK)
        seat_return(seats, NULL);
    return status;
}

void seat_return(Seats *seats, Seat *seat) {
    if (seat && seat->network.model == seats->model) {
        acquire();
        seat->next = seats->idle;
        seats->idle = seat;
        release();
    } else {
        seat_free(seat);
    }
    if (!seats->backend->shares_host_memory)
        pthread_mutex_unlock(&seats->turn);
}
