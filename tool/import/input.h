/* A file, a pipe or stdin, piece by piece, unpacked if it is gzipped. An Input owns its piece until
 * input_close, and borrows its names. */
#pragma once

#include "base.h"

typedef struct {
    const char *file_name, *name; /* as given, and for messages */
    void *file;
    char *piece; /* with a NUL after it */
    size_t size; /* of the piece, and 0 at the end */
    bool is_gzip;
} Input;

bool is_stdin(const char *file_name);          /* "-" */
const char *input_name(const char *file_name); /* for messages: "stdin" for "-" */

/* Reads the first piece. Call input_close even after a failure. */
bool input_open(Input *input, const char *file_name, Error *error);
bool input_next(Input *input, Error *error);
void input_close(Input *input);

/* The present piece and all that follow, with a NUL. The caller frees *content. */
bool input_rest(Input *input, char **content, size_t *size, Error *error);
