/* Says whether a GPU can be measured, and what it is. A sweep asks this first. */
#include "gpu/clock.h"
#include "gpu/device.h"

static bool print_gpu(int device, CsvWriter *writer, Error *error) {
    cudaDeviceProp properties;
    TRY(cudaGetDeviceProperties(&properties, device));
    Text id = text("%s", "");
    for (int i = 0; i < COUNT_OF(properties.uuid.bytes); i++)
        id = text("%s%02x", id.s, (unsigned char)properties.uuid.bytes[i]);
    Text number = number_text(device);
    const char *cells[] = {number.s, id.s, properties.name};
    csv_put_row(writer, cells, COUNT_OF(cells));
    return true;
}

static int print_list(Error *error) {
    int count = 0;
    int status = device_count(&count, error);
    if (status != STATUS_DONE)
        return status;
    CsvWriter writer = {};
    writer.file = stdout;
    puts("device,uuid,gpu");
    for (int device = 0; device < count; device++)
        if (!print_gpu(device, &writer, error))
            return STATUS_FAILED;
    return STATUS_DONE;
}

static int print_machine(int device, Error *error) {
    Gpu gpu = {};
    NvmlState nvml_state = {};
    Pairs machine = {};
    int status = device_open(device, &gpu, error);
    if (status != STATUS_DONE)
        return status;
    bool ok = clock_open(&gpu, 0, error) && device_nvml_state(device, &nvml_state, error) &&
              pairs_set_number(&machine, "format_version", RESULTS_FORMAT_VERSION, error) &&
              describe_machine(&gpu, &nvml_state, &machine, error);
    if (ok)
        pairs_print(&machine, stdout);
    pairs_free(&machine);
    return ok ? STATUS_DONE : STATUS_FAILED;
}

int main(int argc, char **argv) {
    int device = 0;
    bool list = false;
    const Option options[] = {
        {"device", OPTION_COUNT, &device, 0, 1023, "the GPU's number"},
        {"list", OPTION_FLAG, &list, 0, 0, "only list the GPUs, which puts no work on them"},
    };
    const Command command = {"gpu_info",
                             "Checks that a GPU can be measured, and prints the machine as CSV.",
                             NULL, options, COUNT_OF(options)};
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, NULL, &status))
        return status;
    Error error;
    status = list ? print_list(&error) : print_machine(device, &error);
    if (status != STATUS_DONE)
        fprintf(stderr, "gpu_info: %s\n", error.message);
    return status;
}
