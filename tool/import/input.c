#include "readers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE = 1 << 18 };

static bool cannot_read(const Input *input, Error *error) {
    return FAIL(error, "cannot read %s: %s", input->name, strerror(errno ? errno : EIO));
}

#ifdef HAVE_ZLIB
#include <zlib.h>

/* zlib passes on a plain file as it is. */
static void *open_file(const char *name) {
    gzFile file = gzopen(name, "rb");
    if (file)
        gzbuffer(file, PIECE / 4);
    return file;
}

static void close_file(void *file) {
    gzclose(file);
}

static bool read_piece(Input *input, Error *error) {
    int size = gzread(input->file, input->piece, PIECE);
    int status = Z_OK;
    gzerror(input->file, &status);
    if (status == Z_ERRNO)
        return cannot_read(input, error);
    if (status != Z_OK)
        return FAIL(error, "%s is %s", input->name,
                    status == Z_BUF_ERROR ? "cut off: its gzip data ends early"
                                          : "damaged: its gzip data cannot be unpacked");
    input->is_gzip = !gzdirect(input->file);
    input->size = (size_t)MAX(size, 0);
    return true;
}

#else
static void *open_file(const char *name) {
    return fopen(name, "rb");
}

static void close_file(void *file) {
    fclose(file);
}

static bool read_piece(Input *input, Error *error) {
    bool is_first = input->size == 0;
    input->size = fread(input->piece, 1, PIECE, input->file);
    if (is_first && starts_with(input->piece, "\x1F\x8B"))
        return lacks_library(input->name, "gzipped", "zlib1g-dev", error);
    return !ferror(input->file) || cannot_read(input, error);
}
#endif

bool input_open(Input *input, const char *file_name, Error *error) {
    *input = (Input){.name = file_name, .piece = calloc(PIECE + 1, 1)};
    if (!input->piece)
        return OUT_OF_MEMORY(error);
    input->file = open_file(file_name);
    return input->file ? input_next(input, error) : cannot_read(input, error);
}

bool input_next(Input *input, Error *error) {
    if (!read_piece(input, error))
        return false;
    input->piece[input->size] = '\0';
    return true;
}

void input_close(Input *input) {
    if (input->file)
        close_file(input->file);
    free(input->piece);
    *input = (Input){0};
}

bool input_rest(Input *input, char **content, size_t *size, Error *error) {
    char *all = NULL;
    size_t capacity = 0;
    for (*size = 0;;) {
        char *grown = array_grow(all, &capacity, *size + input->size + 1, 1);
        if (!grown) {
            free(all);
            return OUT_OF_MEMORY(error);
        }
        all = grown;
        memcpy(all + *size, input->piece, input->size + 1);
        *size += input->size;
        /* No text has a NUL, and a device may give them without end. */
        if (input->size == 0 || strlen(input->piece) < input->size)
            break;
        if (!input_next(input, error)) {
            free(all);
            return false;
        }
    }
    *content = all;
    return true;
}
