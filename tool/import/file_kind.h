/* Tells what a file is from its content and name, and says which command takes it. */
#pragma once

#include "base.h"

typedef enum {
    FILE_TRACE,
    FILE_JSON,
    FILE_NSYS_SQLITE,
    FILE_NSYS_CSV, /* import_trace reads the kinds up to here */
    FILE_SCENARIO,
    FILE_OTHER_TEXT,
    FILE_OTHER /* an archive, another program's report, or anything else that no command reads */
} FileKind;

/* `content` is the file or its start, already gunzipped, with a NUL after its `size` bytes.
 * `description` becomes a sentence that says what the file is and what to do with it. */
FileKind file_kind_of_content(const char *file_name, const char *content, size_t size,
                              Error *description);

/* True for a folder, and the error then says what to do with it. */
bool describe_if_folder(const char *file_name, Error *error);

/* For a file that failed to load. Its description replaces the error if it has a format that no
 * command reads, such as an archive's. */
void describe_if_foreign(const char *file_name, Error *error);

/* Likewise, if it is clearly no scenario. `source` is its text, or NULL if that was not read. */
void describe_if_not_scenario(const char *file_name, const char *source, Error *error);
