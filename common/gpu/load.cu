/* Keeps the GPU and its link busy while NVML is asked about them. */
#include "device.h"

#include "kernels.cuh"

static const int64_t ramp_ns = 100 * MS; /* for clocks and link to leave their idle state */
static const size_t copy_bytes = 8 * MIB;

typedef struct {
    void *host, *device;
    cudaStream_t streams[2];
} Load;

static bool read_under_load(Load *load, const Nvml *nvml, NvmlState *nvml_state, Error *error) {
    TRY(cudaMallocHost(&load->host, copy_bytes));
    TRY(cudaMalloc(&load->device, copy_bytes));
    memset(load->host, 0, copy_bytes);
    for (int s = 0; s < COUNT_OF(load->streams); s++)
        TRY(cudaStreamCreateWithFlags(&load->streams[s], cudaStreamNonBlocking));
    spin<<<1, 1, 0, load->streams[0]>>>(Probe{}, ramp_ns + 20 * MS);
    TRY(cudaGetLastError());
    int64_t ramped_ns = host_now_ns() + ramp_ns;
    do { /* the last copies are still running when the loop ends */
        TRY(cudaStreamSynchronize(load->streams[1]));
        for (int i = 0; i < 16; i++)
            TRY(cudaMemcpyAsync(load->device, load->host, copy_bytes, cudaMemcpyHostToDevice,
                                load->streams[1]));
    } while (host_now_ns() < ramped_ns);
    *nvml_state = nvml_read_state(nvml);
    TRY(cudaDeviceSynchronize());
    for (int s = 0; s < COUNT_OF(load->streams); s++)
        TRY(cudaStreamDestroy(load->streams[s]));
    TRY(cudaFree(load->device));
    TRY(cudaFreeHost(load->host));
    return true;
}

bool device_nvml_state(int device, NvmlState *nvml_state, Error *error) {
    char bus_id[32] = "";
    if (cudaDeviceGetPCIBusId(bus_id, sizeof bus_id, device) != cudaSuccess)
        return cudaGetLastError() != cudaSuccess; /* clears the error: the GPU is on no bus */
    Load load = {};
    Nvml nvml = nvml_open("libnvidia-ml.so.1", bus_id);
    bool ok = !nvml.device || read_under_load(&load, &nvml, nvml_state, error);
    nvml_close(&nvml);
    return ok;
}
