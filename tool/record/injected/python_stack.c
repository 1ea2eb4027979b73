/* The line of Python from which the calling thread came.
 *
 * PyTorch and CuPy give up the GIL before they call CUDA, and taking it here could deadlock them.
 * CPython has no function that gives a frame without it, so the frames are read where each version
 * keeps them. They are this thread's own, and do not change while it is here. */
#include "injected.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

enum { NO_FIELD = -1, TYPE_FIELD = 8, STRING_HASH_FIELD = 24, BYTES_FIELD = 32 };
enum { MAX_FRAMES = 64, TAG_BITS = 3, FUNCTION_FLAG = 1 };

/* Offsets on 64-bit systems. Up to 3.10 a frame has the number of its instruction, and from 3.11 a
 * pointer into its code's instructions. */
typedef struct {
    const char *version;
    int thread_frame, inner_frame; /* from a thread's state to its frame, in one step or two */
    int caller, code, instruction; /* of a frame */
    int file, function, flags, lines, first_instruction; /* of a code object */
} PythonLayout;

static const PythonLayout layouts[] = {
    {"3.9.", 24, NO_FIELD, 24, 32, 104, 104, 112, 36, 120, NO_FIELD},
    {"3.10.", 24, NO_FIELD, 24, 32, 96, 104, 112, 36, 120, NO_FIELD},
    {"3.11.", 56, 8, 48, 32, 56, 112, 120, 48, 136, 184},
    {"3.12.", 56, 0, 8, 0, 56, 112, 120, 48, 136, 192},
    {"3.13.", 72, NO_FIELD, 8, 0, 56, 112, 120, 48, 136, 200},
    {"3.14.", 72, NO_FIELD, 8, 0, 56, 112, 120, 48, 136, 208},
};

/* None of these allocates or counts references. */
static struct {
    const PythonLayout *layout; /* NULL without a known Python */
    const void *code_type;
    int (*is_initialized)(void);
    const char *(*thread_state)(void);
    int (*line_of_frame)(const void *frame);
    int (*line_of_offset)(const void *code, int offset);
    ssize_t (*as_wide)(const void *string, wchar_t *wide, ssize_t size);
} python;

void find_python(void) {
    const char *(*version)(void) = NULL;
    python.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    bool found =
        python.code_type && find_function(RTLD_DEFAULT, "Py_GetVersion", (void *)&version) &&
        find_function(RTLD_DEFAULT, "Py_IsInitialized", (void *)&python.is_initialized) &&
        find_function(RTLD_DEFAULT, "PyGILState_GetThisThreadState",
                      (void *)&python.thread_state) &&
        find_function(RTLD_DEFAULT, "PyFrame_GetLineNumber", (void *)&python.line_of_frame) &&
        find_function(RTLD_DEFAULT, "PyCode_Addr2Line", (void *)&python.line_of_offset) &&
        find_function(RTLD_DEFAULT, "PyUnicode_AsWideChar", (void *)&python.as_wide);
    /* These builds have larger objects: the one without a GIL, and the one that traces references.
     */
    if (!found || strstr(version(), "free-threading") || dlsym(RTLD_DEFAULT, "_Py_AddToAllObjects"))
        return;
    for (int v = 0; v < COUNT_OF(layouts); v++)
        if (starts_with(version(), layouts[v].version))
            python.layout = &layouts[v];
}

static const char *field(const char *object, int offset) {
    const char *value = NULL;
    memcpy((void *)&value, object + offset, sizeof value);
    return value;
}

/* NULL for a frame that only marks a call from C. */
static const char *code_of(const char *frame) {
    const char *code = field(frame, python.layout->code);
    code -= (uintptr_t)code & TAG_BITS;
    return code && field(code, TYPE_FIELD) == python.code_type ? code : NULL;
}

static Text text_of(const char *string) {
    Text utf8;
    wchar_t wide[sizeof utf8.s] = {0};
    python.as_wide(string, wide, COUNT_OF(wide) - 1);
    utf8_from_wide(wide, utf8.s, sizeof utf8.s);
    return utf8;
}

/* "transformers/cache.py" for an installed file. NULL for those of Python and the frameworks. */
static const char *own_file(const char *file) {
    static const char *const frameworks[] = {"torch/", "cupy",   "triton/", "numba",   "jax/",
                                             "cuda/",  "numpy/", "scipy/",  "pandas/", "PIL/"};
    const char *installed = strstr(file, "-packages/");
    if (!installed)
        return strstr(file, "/lib/python3") || strstr(file, "/lib64/python3") ||
                       strstr(file, "/torchinductor_") || starts_with(file, "<frozen ") ||
                       starts_with(file, "<shim>") || strcmp(file, "__init__") == 0
                   ? NULL
                   : file;
    installed += strlen("-packages/");
    for (int f = 0; f < COUNT_OF(frameworks); f++)
        if (starts_with(installed, frameworks[f]))
            return NULL;
    return installed;
}

/* In the form of PyTorch's profiler: "train.py(20): log_loss". */
static void log_own_frame(uint64_t site, const char *frame) {
    const PythonLayout *at = python.layout;
    for (int f = 0; frame && f < MAX_FRAMES; f++, frame = field(frame, at->caller)) {
        const char *code = code_of(frame);
        Text whole = code ? text_of(field(code, at->file)) : text("%s", "");
        const char *file = code ? own_file(whole.s) : NULL;
        if (!file)
            continue;
        int line = at->first_instruction == NO_FIELD
                       ? python.line_of_frame(frame)
                       : python.line_of_offset(code, (int)(field(frame, at->instruction) - code -
                                                           at->first_instruction));
        log_site(LOG_PYTHON_SITE, site,
                 text("%s(%d): %s", file, line, text_of(field(code, at->function)).s).s);
        return;
    }
}

/* Code outside functions, as a notebook's cells are, is soon freed, and the next gets its address.
 */
static uint64_t with_code(uint64_t site, const char *code) {
    const PythonLayout *at = python.layout;
    site = site_with(site, (uintptr_t)code);
    if (!code || (uintptr_t)field(code, at->flags) & FUNCTION_FLAG)
        return site;
    site = site_with(site, (uintptr_t)field(field(code, at->file), STRING_HASH_FIELD));
    return site_with(site, (uintptr_t)field(field(code, at->lines), BYTES_FIELD));
}

bool python_is_running(void) {
    return python.layout && python.is_initialized();
}

uint64_t python_site(void) {
    const PythonLayout *at = python.layout;
    const char *thread = python_is_running() ? python.thread_state() : NULL;
    const char *innermost = thread ? field(thread, at->thread_frame) : NULL;
    if (innermost && at->inner_frame != NO_FIELD)
        innermost = field(innermost, at->inner_frame);
    uint64_t site = 0;
    const char *frame = innermost;
    for (int f = 0; frame && f < MAX_FRAMES; f++, frame = field(frame, at->caller)) {
        site = with_code(site, code_of(frame));
        site = site_with(site, (uint32_t)(uintptr_t)field(frame, at->instruction));
    }
    if (site != 0 && is_new_site(site))
        log_own_frame(site, innermost);
    return site;
}
