#include "backend/cuda/open.h"

#include <dlfcn.h>

#include "backend/cuda/module.h"
#include "base/cluster.h"
#include "base/private_files.h"

pith_status cuda_open(pith_precision precision, Backend **backend) {
    const void *table;
    if (private_module_load(CUDA_MODULE_FILE, RTLD_LOCAL, "pith_cuda_module", &table) != PITH_OK)
        return FAIL(PITH_UNSUPPORTED,
                    "--device cuda: %s; install the CUDA toolkit and build again, or use "
                    "--device cpu",
                    pith_error_message());
    const CudaModule *module = table;
    CudaHost host = {error_set,         backend_run_passes, pith_cluster_rank,
                     pith_cluster_size, cluster_broadcast,  cluster_rank_on_host()};
    return module->open(precision, host, backend);
}
