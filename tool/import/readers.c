#include "readers.h"

#include <string.h>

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

int64_t known_id(int64_t value) {
    return value < 0 || value == UINT32_MAX ? UNKNOWN : value;
}

int gpu_limit(int64_t value) {
    return value > 0 && value <= 16 * MIB ? (int)value : 0;
}

uint8_t direction_in_words(const char *words) {
    /* An array is in the device's memory. */
    static const struct {
        const char *phrase;
        CopyDirection direction;
    } phrases[] = {
        {"HtoD", COPY_H2D},         {"HtoA", COPY_H2D},     {"DtoH", COPY_D2H},
        {"AtoH", COPY_D2H},         {"HtoH", COPY_H2H},     {"PtoP", COPY_PEER},
        {"toD", COPY_D2D},          {"toA", COPY_D2D},      {"Peer", COPY_PEER},
        {"Host-to-Host", COPY_H2H}, {"Host-to-", COPY_H2D}, {"-to-Host", COPY_D2H},
        {"-to-", COPY_D2D},
    };
    for (int p = 0; p < COUNT_OF(phrases); p++)
        if (strstr(words, phrases[p].phrase))
            return (uint8_t)phrases[p].direction;
    return 0;
}

uint8_t host_memory_in_words(const char *words) {
    if (strstr(words, "Pageable"))
        return MEMORY_PAGEABLE;
    if (strstr(words, "Pinned"))
        return MEMORY_PINNED;
    return strstr(words, "Managed") || strstr(words, "Unified") ? MEMORY_MANAGED : 0;
}
