/* Names the place of each call that has a stack: the innermost frame that is the program's own.
 * addr2line, from the binutils that nvcc needs too, reads the symbols and debug information. */
#include "reader.h"

#include "explain/explain.h"
#include "files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void add_site(CallSites *all, Assembler *assembler, const LogEntry *entry, const char *words) {
    int32_t number = id_map_add(&all->numbers, (IdKey){{entry->process, entry->count}});
    if (!allocated(assembler, number >= 0) || (size_t)number < all->site_count)
        return;
    CallSite site = {0};
    if (entry->kind == LOG_PYTHON_SITE)
        site.name = trace_name(assembler->trace, words);
    else
        site.stack = strdup(words);
    if (!allocated(assembler, (site.name || site.stack) &&
                                  APPEND(all->sites, all->site_count, all->site_capacity, site)))
        free(site.stack);
}

void add_site_visit(CallSites *all, Assembler *assembler, const LogEntry *entry, int64_t thread) {
    SiteVisit visit = {entry->process, thread, entry->start_ns, entry->end_ns, entry->count};
    SiteVisit last = all->visit_count > 0 ? all->visits[all->visit_count - 1] : (SiteVisit){0};
    if (all->visit_count > 0 && last.thread == thread && last.site == visit.site &&
        last.end_ns == visit.start_ns)
        all->visits[all->visit_count - 1].end_ns = visit.end_ns;
    else
        allocated(assembler, APPEND(all->visits, all->visit_count, all->visit_capacity, visit));
}

void call_sites_free(CallSites *all) {
    for (size_t s = 0; s < all->site_count; s++)
        free(all->sites[s].stack);
    id_map_free(&all->numbers);
    free(all->sites);
    free(all->visits);
}

/* ---- What is not the program's own ---- */

static bool is_library_file(const char *file) {
    static const char *const starts[] = {
        "libcuda",        "libcupti",  "libcublas",  "libcufft",    "libcudnn",
        "libcurand",      "libcusol",  "libcuspar",  "libcutensor", "libnccl",
        "libnpp",         "libnv",     "libtorch",   "libc10",      "libc.",
        "libc-",          "libstdc++", "libpthread", "libgomp",     "ld-linux",
        "libstreamscope", "libpython", "linux-vdso", "libffi",      "python3"};
    for (int s = 0; s < COUNT_OF(starts); s++)
        if (starts_with(base_name(file), starts[s]))
            return true;
    return false;
}

/* What follows a template's return type. */
static const char *qualified_name(const char *function) {
    const char *name = function;
    int depth = 0;
    for (const char *at = function; *at && (depth > 0 || *at != '('); at++) {
        depth += (*at == '<') - (*at == '>');
        name = depth == 0 && *at == ' ' ? at + 1 : name;
    }
    return name;
}

/* The static runtime and header libraries are part of the program's file. An inlined function may
 * come without its namespace, so its source file counts too. */
static bool is_library_function(const char *function, const char *source) {
    static const char *const scopes[] = {
        "thrust::", "cub::", "cuda::", "cudart::", "std::", "at::", "c10::"};
    static const char *const sources[] = {"/thrust/",       "/cub/",         "/include/cuda/",
                                          "/cccl/",         "/include/c++/", "/include/crt/",
                                          "/cuda_runtime.h"};
    for (int s = 0; s < COUNT_OF(scopes); s++)
        if (starts_with(qualified_name(function), scopes[s]))
            return true;
    for (int s = 0; s < COUNT_OF(sources); s++)
        if (strstr(source, sources[s]))
            return true;
    return starts_with(function, "__") || starts_with(function, "libcudart_static") ||
           starts_with(function, "??") || strcmp(function, "_start") == 0 ||
           (starts_with(function, "cuda") && isupper((unsigned char)function[4]));
}

/* ---- Frames ---- */

typedef struct {
    IdMap lines;        /* "0xADDRESS FILE" */
    const char **names; /* by line: the innermost function at it that is the program's own */
    IdMap kernels;
    Assembler *assembler;
} Frames;

static const char *file_of(const char *line) {
    return line + strcspn(line, " ") + (strchr(line, ' ') != NULL);
}

static Text bare_name(const char *function) {
    Text name = short_kernel_name(qualified_name(function));
    name.s[strcspn(name.s, "<")] = '\0';
    return name;
}

/* A launch passes through a host function that has its kernel's name. */
static void list_kernels(Frames *frames) {
    const Trace *trace = frames->assembler->trace;
    IdMap seen = {0};
    for (const Op *op = trace->ops; frames->lines.count > 0 && op < trace->ops + trace->op_count;
         op++) {
        size_t count = seen.count;
        if (op->kind == OP_KERNEL &&
            id_map_add(&seen, (IdKey){{(intptr_t)op->name}}) == (int32_t)count)
            allocated(frames->assembler,
                      id_map_add_string(&frames->kernels, bare_name(op->name).s) >= 0);
    }
    id_map_free(&seen);
}

/* `source` is "FILE:LINE", with question marks for what is not known, and perhaps more after it. */
static void add_function(Frames *frames, const char **own, char *function, char *source) {
    char *clone = strstr(function, " [clone "); /* the compiler's copy of a part of it */
    if (clone)
        *clone = '\0';
    if (*own || is_library_function(function, source) ||
        id_map_find_string(&frames->kernels, bare_name(function).s) >= 0)
        return;
    char *colon = strrchr(source, ':');
    long line = colon ? strtol(colon + 1, NULL, 10) : 0;
    Text name = short_kernel_name(qualified_name(function));
    if (line > 0) {
        *colon = '\0';
        name = text("%s(%ld): %s", base_name(source), line, name.s);
    }
    *own = trace_name(frames->assembler->trace, name.s);
    allocated(frames->assembler, *own != NULL);
}

static bool next_line(FILE *file, char **line, size_t *capacity) {
    if (getline(line, capacity, file) < 0)
        return false;
    (*line)[strcspn(*line, "\n")] = '\0';
    return true;
}

/* Each address is followed by two lines for each function at it. */
static void read_functions(Frames *frames, FILE *output, const int32_t *asked, int count) {
    char *function = NULL;
    char *source = NULL;
    size_t capacities[2] = {0};
    for (int at = -1; at < count && next_line(output, &function, &capacities[0]);) {
        if (starts_with(function, "0x"))
            at++;
        else if (at >= 0 && next_line(output, &source, &capacities[1]))
            add_function(frames, &frames->names[asked[at]], function, source);
    }
    free(function);
    free(source);
}

/* Takes the frames from `first` on that are in its file, as many as one command line holds. */
static bool name_frames(Frames *frames, int32_t first, bool *is_asked, ProgramOutput *run) {
    enum { OPTION_WORDS = 4, MAX_ADDRESSES = 1024 };
    const char *file = file_of(frames->lines.strings[first]);
    const char *words[OPTION_WORDS + MAX_ADDRESSES + 1] = {"addr2line", "-aCfi", "-e", file};
    char addresses[MAX_ADDRESSES][20];
    int32_t asked[MAX_ADDRESSES];
    int count = 0;
    for (int32_t f = first; (size_t)f < frames->lines.count && count < MAX_ADDRESSES; f++) {
        const char *line = frames->lines.strings[f];
        if (strcmp(file_of(line), file) != 0)
            continue;
        snprintf(addresses[count], sizeof addresses[count], "0x%llx", strtoull(line, NULL, 16));
        words[OPTION_WORDS + count] = addresses[count];
        asked[count++] = f;
        is_asked[f] = true;
    }
    FILE *output = run(words);
    if (!output)
        return false;
    read_functions(frames, output, asked, count);
    fclose(output);
    return true;
}

/* Each of its lines becomes a string, and an empty one follows the last. */
static void add_frames(Frames *frames, char *stack) {
    for (char *end = strchr(stack, '\n'); end; stack = end + 1, end = strchr(stack, '\n')) {
        *end = '\0';
        if (!is_library_file(file_of(stack)))
            allocated(frames->assembler, id_map_add_string(&frames->lines, stack) >= 0);
    }
    *stack = '\0';
}

static const char *own_frame(const Frames *frames, const char *stack) {
    for (const char *line = stack; *line; line += strlen(line) + 1) {
        int32_t number = id_map_find_string(&frames->lines, line);
        const char *name = number >= 0 ? frames->names[number] : NULL;
        if (name)
            return strcmp(name, "main") == 0 ? NULL : name; /* without a line it says nothing */
    }
    return NULL;
}

static void name_native_sites(CallSites *all, Assembler *assembler, ProgramOutput *run) {
    Frames frames = {.assembler = assembler};
    for (size_t s = 0; s < all->site_count; s++)
        if (all->sites[s].stack)
            add_frames(&frames, all->sites[s].stack);
    list_kernels(&frames);
    frames.names = (const char **)calloc(frames.lines.count + 1, sizeof *frames.names);
    bool *is_asked = calloc(frames.lines.count + 1, sizeof(bool));
    bool runs = allocated(assembler, frames.names && is_asked);
    for (int32_t f = 0; runs && (size_t)f < frames.lines.count; f++)
        runs = is_asked[f] || name_frames(&frames, f, is_asked, run);
    for (size_t s = 0; runs && s < all->site_count; s++)
        if (all->sites[s].stack)
            all->sites[s].name = own_frame(&frames, all->sites[s].stack);
    if (!runs)
        assemble_warning(assembler, "symbols",
                         "The functions that made the calls are not named, since addr2line does "
                         "not start. It is in the package binutils.");
    id_map_free(&frames.lines);
    id_map_free(&frames.kernels);
    free((void *)frames.names);
    free(is_asked);
}

void add_site_ranges(CallSites *all, Assembler *assembler, ProgramOutput *run) {
    if (!assembler->failed)
        name_native_sites(all, assembler, run);
    for (size_t v = 0; !assembler->failed && v < all->visit_count; v++) {
        const SiteVisit *visit = &all->visits[v];
        int32_t site = id_map_find(&all->numbers, (IdKey){{visit->process, visit->site}});
        if (site >= 0 && all->sites[site].name)
            assemble_range(assembler, RANGE_FRAME,
                           &(Op){.name = all->sites[site].name,
                                 .process = visit->process,
                                 .thread = visit->thread,
                                 .start_ns = visit->start_ns,
                                 .end_ns = visit->end_ns});
    }
}
