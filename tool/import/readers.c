#include "readers.h"

bool finish_import(Assembler *assembler, const char *file_name, const char *advice, Error *error) {
    Trace *trace = assembler->trace;
    if (!pairs_set(&trace->meta, "source", "imported", error) || !assemble_finish(assembler, error))
        return FAIL(error, "%s: %s", file_name, error->message);
    const char *warning = trace_warning(trace, 0);
    return trace_work(trace, 0) || FAIL(error, "%s has no kernel, copy or memset. %s", file_name,
                                        warning ? warning : advice);
}

bool lacks_library(const char *file_name, const char *format, const char *package, Error *error) {
    return FAIL(error,
                "%s is %s, and this streamscope was built without the library for that. Install "
                "the package %s and build again. In a checkout, ./run_all.sh --install --recorded "
                "does both",
                file_name, format, package);
}

int64_t shape_product(const int64_t sizes[3]) {
    int64_t product = 1;
    for (int i = 0; i < 3; i++)
        if (sizes[i] <= 0 || __builtin_mul_overflow(product, sizes[i], &product))
            return UNKNOWN;
    return product;
}

int gpu_limit(int64_t value) {
    return value > 0 && value <= 16 * MIB ? (int)value : 0;
}
