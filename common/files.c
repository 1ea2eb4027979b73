#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for nftw
#include "files.h"

#include <errno.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A signal handler reads this list, so each change to it is one store. */
typedef struct TemporaryPath {
    struct TemporaryPath *volatile next;
    Path name;
} TemporaryPath;

static TemporaryPath *volatile temporary_paths;

static void remember(const Path *name) {
    TemporaryPath *entry = malloc(sizeof *entry);
    if (entry) {
        *entry = (TemporaryPath){temporary_paths, *name};
        atomic_signal_fence(memory_order_release);
        temporary_paths = entry;
    }
}

static void forget(const char *name) {
    TemporaryPath *volatile *link = &temporary_paths;
    while (*link && strcmp((*link)->name.s, name) != 0)
        link = &(*link)->next;
    TemporaryPath *entry = *link;
    if (entry)
        *link = entry->next;
    free(entry);
}

void for_each_temporary_path(void (*visit)(const char *name)) {
    for (const TemporaryPath *entry = temporary_paths; entry; entry = entry->next)
        visit(entry->name.s);
}

Path path(const char *format, ...) {
    Path result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.s, sizeof result.s, format, arguments);
    va_end(arguments);
    return result;
}

const char *base_name(const char *name) {
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

bool path_exists(const char *name) {
    return access(name, F_OK) == 0;
}

bool is_folder(const char *name) {
    struct stat status;
    return stat(name, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_plain_name(const char *name) {
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    return name[0] && name[0] != '-' && name[strspn(name, allowed)] == '\0';
}

bool make_folders(const char *name, Error *error) {
    Path partial = path("%s/", name);
    for (char *slash = strchr(partial.s + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int reason = mkdir(partial.s, 0777) == 0 ? 0 : errno;
        if (reason && !is_folder(partial.s))
            return FAIL(error, "cannot create the folder %s: %s", partial.s, strerror(reason));
        *slash = '/';
    }
    return is_folder(name) || FAIL(error, "cannot create the folder '%s'", name);
}

static int remove_entry(const char *name, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    remove(name);
    return 0;
}

void remove_folder(const char *name) {
    nftw(name, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    forget(name);
}

bool read_file(const char *name, char **content, size_t *size, Error *error) {
    return read_file_up_to(name, SIZE_MAX, content, size, error);
}

bool read_file_up_to(const char *name, size_t most, char **content, size_t *size, Error *error) {
    enum { CHUNK = 1 << 16 };
    bool piped = strcmp(name, "-") == 0;
    FILE *file = piped ? stdin : fopen(name, "rb");
    if (!file)
        return FAIL(error, "cannot read %s: %s", name, strerror(errno));
    char *data = NULL;
    size_t capacity = 0;
    size_t used = 0;
    int reason = 0;
    do {
        if (!RESERVE(data, capacity, used + CHUNK + 1)) {
            reason = ENOMEM;
            break;
        }
        memset(data + used, 0, CHUNK + 1);
        used += fread(data + used, 1, CHUNK, file);
        if (ferror(file))
            reason = errno ? errno : EIO;
        if (used > most)
            reason = EFBIG;
    } while (!reason && !feof(file));
    if (!piped)
        fclose(file);
    if (reason) {
        free(data);
        return FAIL(error, "cannot read %s: %s", name, strerror(reason));
    }
    *content = data;
    *size = used;
    return true;
}

bool write_file(const char *name, const void *content, size_t size, Error *error) {
    Output output;
    if (!output_open(&output, name, error))
        return false;
    fwrite(content, 1, size, output.file);
    return output_close(&output, error);
}

bool copy_file(const char *from, const char *to, Error *error) {
    char *content = NULL;
    size_t size = 0;
    bool ok = read_file(from, &content, &size, error) && write_file(to, content, size, error);
    free(content);
    return ok;
}

bool make_scratch_folder(Path *folder, Error *error) {
    const char *scratch = getenv("TMPDIR");
    *folder = path("%s/streamscope-XXXXXX", scratch && scratch[0] ? scratch : "/tmp");
    if (!mkdtemp(folder->s))
        return FAIL(error, "cannot create %s: %s", folder->s, strerror(errno));
    remember(folder);
    return true;
}

bool output_open(Output *output, const char *name, Error *error) {
    *output = (Output){NULL, path("%s", name), path("%s.%ld.partial", name, (long)getpid())};
    remember(&output->temporary);
    output->file = fopen(output->temporary.s, "wb");
    if (output->file)
        return true;
    error_set(error, "cannot write %s: %s", name, strerror(errno));
    forget(output->temporary.s);
    return false;
}

bool output_close(Output *output, Error *error) {
    bool written = fflush(output->file) == 0 && !ferror(output->file);
    written = fclose(output->file) == 0 && written;
    written = written && rename(output->temporary.s, output->name.s) == 0;
    output->file = NULL;
    if (!written) {
        error_set(error, "cannot write %s: %s", output->name.s, strerror(errno));
        unlink(output->temporary.s);
    }
    forget(output->temporary.s);
    return written;
}

void output_discard(Output *output) {
    fclose(output->file);
    output->file = NULL;
    unlink(output->temporary.s);
    forget(output->temporary.s);
}

bool output_finish(Output *output, bool written, Error *error) {
    if (!written && output->file)
        output_discard(output);
    return written && output_close(output, error);
}
