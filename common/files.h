/* Paths, folders, and files that appear whole or not at all. */
#pragma once

#include "base.h"

#include <stdio.h>

/* Longer than any path that the system accepts, so one that was cut short is refused. */
typedef struct {
    char s[4352];
} Path;

Path path(const char *format, ...) PRINTF_LIKE(1);
const char *base_name(const char *name); /* what follows its last slash */
bool path_exists(const char *name);
bool is_folder(const char *name);

/* Letters, digits, '_' and '-' only: safe as a file name, in a URL and in a command. */
bool is_plain_name(const char *name);

bool make_folders(const char *name, Error *error);

/* A new folder in $TMPDIR that only this user can open. */
bool make_scratch_folder(Path *folder, Error *error);

/* Removes a folder and all below it, or a file. Links are removed, not followed. */
void remove_folder(const char *name);

/* Reads a file, or stdin for the name "-", and adds a NUL. The caller frees *content. */
bool read_file(const char *name, char **content, size_t *size, Error *error);
bool read_file_up_to(const char *name, size_t most, char **content, size_t *size, Error *error);
bool write_file(const char *name, const void *content, size_t size, Error *error);
bool copy_file(const char *from, const char *to, Error *error);

/* Writes under a temporary name. output_close gives the file its real name if every write
 * succeeded, and otherwise removes it. */
typedef struct {
    FILE *file;
    Path name, temporary;
} Output;

bool output_open(Output *output, const char *name, Error *error);
bool output_close(Output *output, Error *error);
void output_discard(Output *output);
bool output_finish(Output *output, bool written, Error *error); /* closes, or else discards */

/* For a signal handler that ends the program: the file of each open Output, and each scratch
 * folder. */
void for_each_temporary_path(void (*visit)(const char *name));
