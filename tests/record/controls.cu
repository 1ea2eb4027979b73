// Launches a kernel in each way that the GPU has, and prints which those were.
#include "../../examples/example.cuh"
#include "gpu/partitions.h"

#include <dlfcn.h>

static void launch_with(cudaLaunchAttribute attribute, const char *name, float *result) {
    cudaLaunchConfig_t config = {2, 32, 0, NULL, &attribute, 1};
    bool launched = cudaLaunchKernelEx(&config, work, result, 1000) == cudaSuccess;
    if (cudaGetLastError() == cudaSuccess && launched)
        puts(name);
}

int main(void) {
    float *result = device_floats(1);
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
    launch_with(attribute, "cooperative", result);
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {2, 1, 1};
    launch_with(attribute, "clustered", result);

    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    launch_with(attribute, "dependent", result);

    Error error;
    Partition partition = {8, NULL};
    cudaStream_t stream = new_stream();
    if (partitions_create(&partition, 1, &error) &&
        partition_stream(&partition, 0, &stream, &error))
        printf("green %d\n", partition.sms);

    typedef int (*WaitValue)(cudaStream_t stream, void *address, unsigned value, unsigned flags);
    WaitValue wait_value =
        (WaitValue)dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuStreamWaitValue32_v2");
    CHECK(cudaMemsetAsync(result, 0, sizeof *result, stream));
    if (!wait_value || wait_value(stream, result, 0, 0) != 0)
        return 1;
    work<<<1, 32, 0, stream>>>(result, 1000);
    CHECK(cudaStreamSynchronize(stream));
    return finish();
}
