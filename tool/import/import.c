#include "import.h"

#include "encoding.h"
#include "readers.h"

#include <stdlib.h>

/* What tells its kind may lie beyond the first piece, as when nsys printed the calls first. */
static bool read_text(Assembler *assembler, Input *input, FileKind kind, Error *error) {
    char *content = NULL;
    size_t size = 0;
    if (!input_rest(input, &content, &size, error))
        return false;
    if (kind != FILE_TRACE && kind != FILE_NSYS_CSV)
        kind = file_kind_of_content(input->file_name, content, size, error);
    if (kind == FILE_TRACE)
        return trace_read_content(assembler->trace, input->name, content, size, error);
    if (kind == FILE_NSYS_CSV && decode_to_utf8(&content, &size, error))
        return read_nsys_csv(assembler, input->name, content, size, error);
    free(content);
    return false;
}

static bool read_input(Assembler *assembler, Input *input, Error *error) {
    FileKind kind = file_kind_of_content(input->file_name, input->piece, input->size, error);
    if (kind == FILE_NSYS_SQLITE)
        return read_nsys_sqlite(assembler, input, error);
    if (kind == FILE_JSON)
        return read_pytorch(assembler, input, error);
    return read_text(assembler, input, kind, error);
}

bool import_trace(Trace *trace, const char *file_name, Error *error) {
    if (describe_if_folder(file_name, error))
        return false;
    Input input;
    Assembler assembler = {.trace = trace};
    Error reason; /* on success it holds the file's description, which is no error */
    bool ok = input_open(&input, file_name, &reason) && read_input(&assembler, &input, &reason);
    input_close(&input);
    assembler_free(&assembler);
    return ok || FAIL(error, "%s", reason.message);
}
