#include "backend/cuda/open.h"

#include <dlfcn.h>
#include <string.h>

#include "backend/cuda/module.h"
#include "base/cluster.h"

pith_status cuda_open(pith_precision precision, Backend **backend) {
    /* The program's run path names its own folder. Never closed: CUDA's runtime outlives us. */
    void *file = dlopen(CUDA_MODULE_FILE, RTLD_NOW | RTLD_LOCAL);
    if (!file)
        return FAIL(PITH_UNSUPPORTED,
                    "--device cuda: %s; install the CUDA toolkit and build again, or use "
                    "--device cpu",
                    dlerror());
    const CudaModule *module = dlsym(file, "pith_cuda_module");
    if (!module || strcmp(module->version, PITH_VERSION) != 0)
        return FAIL(PITH_UNSUPPORTED,
                    "--device cuda: " CUDA_MODULE_FILE " is of another version; build it again");
    CudaHost host = {error_set,         backend_run_passes, pith_cluster_rank,
                     pith_cluster_size, cluster_broadcast,  cluster_rank_on_host()};
    return module->open(precision, host, backend);
}
