/* Sums over the GPUs of all ranks, by NCCL. It is large, and only a job of several ranks loads it.
 */
#include <dlfcn.h>

#include "backend/cuda/passes.cuh"

#if __has_include(<nccl.h>)
#include <nccl.h>

namespace {

#define NCCL_FILE "libnccl.so.2"

struct {
    decltype(&ncclGetUniqueId) get_id;
    decltype(&ncclCommInitRank) join;
    decltype(&ncclCommDestroy) leave;
    decltype(&ncclAllReduce) all_reduce;
    decltype(&ncclGetErrorString) describe;
} nccl;

template <typename Function>
bool find(void *library, const char *name, Function &function) {
    return (function = reinterpret_cast<Function>(dlsym(library, name)));
}

bool load_nccl() {
    void *file = dlopen(NCCL_FILE, RTLD_NOW | RTLD_LOCAL);
    return file && find(file, "ncclGetUniqueId", nccl.get_id) &&
           find(file, "ncclCommInitRank", nccl.join) && find(file, "ncclCommDestroy", nccl.leave) &&
           find(file, "ncclAllReduce", nccl.all_reduce) &&
           find(file, "ncclGetErrorString", nccl.describe);
}

pith_status checked(const Device &device, ncclResult_t result) {
    if (result == ncclSuccess)
        return PITH_OK;
    device.host.error_set("--device cuda: NCCL: %s; start no more ranks on a host than it has GPUs",
                          nccl.describe(result));
    return PITH_UNSUPPORTED;
}

} // namespace

pith_status link_gpus(Backend *backend, pith_cluster *cluster) {
    Device &device = device_of(backend);
    if (device.communicator)
        return PITH_OK;
    if (!load_nccl()) {
        device.host.error_set("--device cuda: %s; install NCCL, or start one rank", dlerror());
        return PITH_UNSUPPORTED;
    }
    const int rank = device.host.rank(cluster);
    ncclUniqueId id = {};
    if (rank == 0)
        TRY(checked(device, nccl.get_id(&id)));
    TRY(device.host.broadcast(cluster, &id, sizeof id));
    return checked(device, nccl.join(&device.communicator, device.host.size(cluster), id, rank));
}

void unlink_gpus(Device &device) {
    if (device.communicator)
        nccl.leave(device.communicator);
}

void start_sum(Backend *backend, float *values, size_t count) {
    Device &device = device_of(backend);
    order_streams(device, device.stream, device.sums);
    const ncclResult_t result = nccl.all_reduce(values, values, count, ncclFloat, ncclSum,
                                                device.communicator, device.sums);
    if (result != ncclSuccess && !device.failure)
        device.failure = nccl.describe(result);
}

#else

pith_status link_gpus(Backend *backend, pith_cluster *) {
    device_of(backend).host.error_set("--device cuda: this build has no NCCL; install it and build "
                                      "again, or start one rank");
    return PITH_UNSUPPORTED;
}

void unlink_gpus(Device &) {}
void start_sum(Backend *, float *, size_t) {}

#endif

void finish_sums(Backend *backend) {
    Device &device = device_of(backend);
    order_streams(device, device.sums, device.stream);
}
