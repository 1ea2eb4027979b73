#include "gnuplot.h"

#include "embedded.h"
#include "render/stage.h"
#include "table.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIME_LIMIT_SECONDS = 60, NOT_STARTED = 127 };
static const char *const formats[] = {"svg", "png"};

static pid_t start(const char *folder, const char *const *words, const char *log) {
    fflush(NULL);
    pid_t child = fork();
    if (child != 0)
        return child;
    int output = chdir(folder) == 0 ? open(log, O_WRONLY | O_CREAT | O_TRUNC, 0600) : -1;
    int input = open("/dev/null", O_RDONLY);
    if (output >= 0 && input >= 0 && dup2(input, STDIN_FILENO) >= 0 &&
        dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0) {
        alarm(TIME_LIMIT_SECONDS); /* it outlives the exec */
        execvp(words[0], (char *const *)words);
    }
    _exit(NOT_STARTED);
}

/* The wait status, which is 0 for success. */
static int finish(pid_t child) {
    int status = -1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

bool gnuplot_is_installed(void) {
    return finish(start(".", (const char *[]){"gnuplot", "--version", NULL}, "/dev/null")) == 0;
}

bool gnuplot_open(Gnuplot *gnuplot, Error *error) {
    if (!make_scratch_folder(&gnuplot->folder, error))
        return false;
    for (const Embedded *script = scripts; script->name; script++) {
        if (!write_file(path("%s/%s", gnuplot->folder.s, script->name).s, script->content,
                        strlen(script->content), error)) {
            gnuplot_close(gnuplot);
            return false;
        }
    }
    return true;
}

void gnuplot_close(Gnuplot *gnuplot) {
    remove_folder(gnuplot->folder.s);
}

/* A control character in a picture's text would make its SVG invalid. */
static bool copy_plain_pairs(Pairs *to, const Pairs *from, Error *error) {
    for (size_t i = 0; i < from->count; i++)
        if (!pairs_set(to, plain_text(from->items[i].key).s, plain_text(from->items[i].value).s,
                       error))
            return false;
    return true;
}

bool gnuplot_add_pairs(const Gnuplot *gnuplot, const Pairs *pairs, const char *name, Error *error) {
    Pairs plain = {0};
    bool ok = copy_plain_pairs(&plain, pairs, error) &&
              pairs_write(&plain, path("%s/%s", gnuplot->folder.s, name).s, error);
    pairs_free(&plain);
    return ok;
}

static bool write_blocks(const Trace *trace, const char *file_name, Error *error) {
    Trace plain = {.blocks = trace->blocks, .block_count = trace->block_count};
    bool ok = copy_plain_pairs(&plain.meta, &trace->meta, error) &&
              trace_write_blocks(&plain, file_name, error);
    pairs_free(&plain.meta);
    return ok;
}

/* A scenario does, and its picture stands beside the evidence. An experiment does not, and its
 * caption speaks of the order of the launches. */
bool trace_names_streams(const Trace *trace) {
    for (size_t i = 0; i < trace->op_count; i++)
        if (trace->ops[i].kind == OP_STREAM_CREATE && trace->ops[i].name[0])
            return true;
    return false;
}

bool gnuplot_add_trace(const Gnuplot *gnuplot, const Trace *trace, const char *name, bool blocks,
                       Error *error) {
    Path file = path("%s/%s", gnuplot->folder.s, name);
    if (blocks)
        return write_blocks(trace, file.s, error);
    Overview overview;
    bool ok = overview_open(&overview, trace, error) &&
              overview_keep_device(&overview, overview.devices[0].id, error) &&
              overview_run(&overview, error);
    Panel panel = {
        {0, overview.length_ns}, pairs_get(&trace->meta, "remark"), !trace_names_streams(trace)};
    ok = ok && stage_timeline(&overview, &overview.devices[0], panel, file.s, error);
    overview_free(&overview);
    return ok;
}

static const char *find_script(const char *name) {
    for (const Embedded *script = scripts; script->name; script++)
        if (strcmp(script->name, text("%s.gp", name).s) == 0)
            return script->name;
    return NULL;
}

static bool collect(const Gnuplot *gnuplot, const char *format, int status, const char *file_name,
                    Error *error) {
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        return FAIL(error, "gnuplot took more than %d s", TIME_LIMIT_SECONDS);
    char *content = NULL;
    size_t size = 0;
    Path result = path("%s/%s.%s", gnuplot->folder.s, status == 0 ? "picture" : "log", format);
    if (!read_file(result.s, &content, &size, error))
        return false;
    while (status != 0 && size > 0 && content[size - 1] == '\n')
        content[--size] = '\0';
    const char *last_line = strrchr(content, '\n');
    bool ok = status == 0 ? write_file(file_name, content, size, error)
                          : FAIL(error, "gnuplot says: %s", last_line ? last_line + 1 : content);
    free(content);
    unlink(result.s);
    return ok;
}

void gnuplot_erase(const char *stem) {
    for (int f = 0; f < COUNT_OF(formats); f++)
        unlink(path("%s.%s", stem, formats[f]).s);
}

/* Each format that has a file name is drawn, side by side. */
static bool draw(const Gnuplot *gnuplot, const char *script, const char *const *arguments,
                 int count, const char *const *file_names, Error *error) {
    /* -d leaves out the user's own start-up file. */
    const char *words[5 + GNUPLOT_MAX_ARGUMENTS + 1] = {"gnuplot", "-d", "-c", find_script(script)};
    if (!words[3])
        return FAIL(error, "this streamscope has no plot script '%s'", script);
    Text plain[GNUPLOT_MAX_ARGUMENTS];
    for (int i = 0; i < count && i < GNUPLOT_MAX_ARGUMENTS; i++) {
        plain[i] = plain_text(arguments[i]);
        words[5 + i] = plain[i].s;
    }
    pid_t children[COUNT_OF(formats)];
    for (int f = 0; f < COUNT_OF(formats); f++) {
        Text picture = text("picture.%s", formats[f]);
        words[4] = picture.s;
        children[f] =
            file_names[f] ? start(gnuplot->folder.s, words, text("log.%s", formats[f]).s) : 0;
    }
    bool ok = true;
    for (int f = 0; f < COUNT_OF(formats); f++) {
        int status = finish(children[f]);
        ok = ok && (!file_names[f] || collect(gnuplot, formats[f], status, file_names[f], error));
    }
    return ok;
}

bool gnuplot_draw(const Gnuplot *gnuplot, const char *script, const char *const *arguments,
                  int count, const char *stem, Error *error) {
    Path names[] = {path("%s.%s", stem, formats[0]), path("%s.%s", stem, formats[1])};
    return draw(gnuplot, script, arguments, count, (const char *[]){names[0].s, names[1].s}, error);
}

bool gnuplot_draw_file(const Gnuplot *gnuplot, const char *script, const char *const *arguments,
                       int count, const char *file_name, Error *error) {
    const char *names[COUNT_OF(formats)] = {NULL};
    names[strcasecmp(file_name + strlen(file_name) - strlen(formats[1]), formats[1]) == 0] =
        file_name;
    return draw(gnuplot, script, arguments, count, names, error);
}

bool gnuplot_can_write(const char *file_name) {
    const char *dot = strrchr(file_name, '.');
    return dot && (strcasecmp(dot + 1, formats[0]) == 0 || strcasecmp(dot + 1, formats[1]) == 0);
}
