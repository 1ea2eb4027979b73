/* One reader a format. Each feeds the assembler and finishes it, and names the file in its errors.
 */
#pragma once

#include "assemble.h"
#include "input.h"

#define NSYS_GRAPH_ADVICE "Profile again with nsys profile --cuda-graph-trace=node."

bool read_pytorch(Assembler *assembler, Input *input, Error *error);
bool read_nsys_sqlite(Assembler *assembler, const Input *input, Error *error);

/* Takes over the file's whole content, as input_rest gives it. */
bool read_nsys_csv(Assembler *assembler, const char *file_name, char *content, size_t size,
                   Error *error);

/* assemble_finish, which fails with `advice` if there is no work on a GPU. */
bool finish_import(Assembler *assembler, const char *file_name, const char *advice, Error *error);

/* Always fails. */
bool lacks_library(const char *file_name, const char *format, const char *package, Error *error);

/* UNKNOWN if one of them is, or if they are no grid's or block's sizes. */
int64_t shape_product(const int64_t sizes[3]);

/* 0, which is "not known" in a Gpu, for what can be no limit. */
int gpu_limit(int64_t value);
