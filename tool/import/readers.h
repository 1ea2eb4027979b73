/* One reader per format, and what they share. Each feeds the assembler and finishes it, and names
 * the file in its errors. */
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

/* UNKNOWN for "none", which is -1, with or without its sign. */
int64_t known_id(int64_t value);

/* 0, which is "not known" in a Gpu, for what can be no limit. */
int gpu_limit(int64_t value);

/* PyTorch and Nsight's reports describe a copy only in words. Each gives 0 if they do not say. */
uint8_t direction_in_words(const char *words);   /* "HtoD", "Host-to-Device" */
uint8_t host_memory_in_words(const char *words); /* "Device -> Pageable" */
