#include "readers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PIECE = 1 << 18 };

static bool cannot_read(const Input *input, Error *error) {
    return FAIL(error, "cannot read %s: %s", input->name, strerror(errno ? errno : EIO));
}

#ifdef HAVE_ZLIB
#include <zlib.h>

/* zlib passes on a plain file as it is. */
#define open_descriptor gzdopen
#define close_file gzclose

bool input_next(Input *input, Error *error) {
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
    input->piece[input->size] = '\0';
    return true;
}

#else
#define open_descriptor fdopen
#define close_file fclose

bool input_next(Input *input, Error *error) {
    bool is_first = input->size == 0;
    input->size = fread(input->piece, 1, PIECE, input->file);
    input->piece[input->size] = '\0';
    if (is_first && starts_with(input->piece, "\x1F\x8B"))
        return lacks_library(input->name, "gzipped", "zlib1g-dev", error);
    return !ferror(input->file) || cannot_read(input, error);
}
#endif

bool is_stdin(const char *file_name) {
    return strcmp(file_name, "-") == 0;
}

const char *input_name(const char *file_name) {
    return is_stdin(file_name) ? "stdin" : file_name;
}

bool input_open(Input *input, const char *file_name, Error *error) {
    *input = (Input){
        .file_name = file_name, .name = input_name(file_name), .piece = calloc(PIECE + 1, 1)};
    if (!input->piece)
        return OUT_OF_MEMORY(error);
    if (describe_if_folder(file_name, error))
        return false;
    int descriptor = is_stdin(file_name) ? dup(STDIN_FILENO) : open(file_name, O_RDONLY);
    if (descriptor < 0)
        return cannot_read(input, error);
    input->file = open_descriptor(descriptor, "rb");
    if (!input->file)
        close(descriptor);
    return input->file ? input_next(input, error) : OUT_OF_MEMORY(error);
}

void input_close(Input *input) {
    if (input->file)
        close_file(input->file);
    free(input->piece);
    *input = (Input){0};
}

bool input_rest(Input *input, size_t max_bytes, char **content, size_t *size, Error *error) {
    size_t capacity = 0;
    *content = NULL;
    *size = 0;
    do {
        if (input->size > max_bytes - *size)
            return FAIL(error, "cannot read %s: %s", input->name, strerror(EFBIG));
        if (!RESERVE(*content, capacity, *size + input->size + 1))
            return OUT_OF_MEMORY(error);
        memcpy(*content + *size, input->piece, input->size + 1);
        *size += input->size;
        /* Of text, only UTF-16 has NULs, and a device may give them without end. */
        bool is_binary = strlen(input->piece) < input->size && !has_utf16_bom(*content);
        if (input->size == 0 || (is_binary && max_bytes == SIZE_MAX))
            return true;
    } while (input_next(input, error));
    return false;
}
