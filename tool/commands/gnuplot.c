#include "gnuplot.h"

#include "embedded.h"
#include "process.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { TIME_LIMIT_S = 60 };
static const char *const formats[] = {"svg", "png"};

bool gnuplot_is_installed(void) {
    Error ignored;
    ChildProcess child = {.words = (const char *[]){"gnuplot", "--version", NULL},
                          .output = CHILD_DISCARD,
                          .errors = CHILD_DISCARD,
                          .time_limit_s = TIME_LIMIT_S};
    return process_run(&child, &ignored) && child.status == 0;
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

bool gnuplot_add_panel(const Gnuplot *gnuplot, const TimelinePanel *panel, const char *name,
                       Error *error) {
    Output rows = {0};
    Output marks = {0};
    bool ok = output_open(&rows, path("%s/%s", gnuplot->folder.s, name).s, error) &&
              output_open(&marks, path("%s.marks", rows.name.s).s, error) &&
              timeline_data_write(rows.file, marks.file, panel, error);
    ok = rows.file && output_close(&rows, error) && ok;
    return marks.file && output_close(&marks, error) && ok;
}

bool gnuplot_add_trace(const Gnuplot *gnuplot, const Trace *trace, const char *name, bool blocks,
                       Error *error) {
    if (blocks)
        return write_blocks(trace, path("%s/%s", gnuplot->folder.s, name).s, error);
    Overview overview;
    bool ok = overview_open(&overview, trace, error) &&
              overview_keep_device(&overview, overview.devices[0].id, error) &&
              overview_run(&overview, error);
    TimelinePanel panel = {.overview = &overview,
                           .window = {0, overview.length_ns},
                           .remark = text("%s", pairs_get(&trace->meta, "remark")),
                           .counts_launches = !trace_names_streams(trace)};
    ok = ok && gnuplot_add_panel(gnuplot, &panel, name, error);
    overview_free(&overview);
    return ok;
}

static const char *find_script(const char *name) {
    for (const Embedded *script = scripts; script->name; script++)
        if (strcmp(script->name, text("%s.gp", name).s) == 0)
            return script->name;
    return NULL;
}

static bool collect(const ChildProcess *child, const char *format, const char *file_name,
                    Error *error) {
    if (child->timed_out)
        return FAIL(error, "gnuplot took more than %d s", TIME_LIMIT_S);
    if (child->signal)
        return FAIL(error, "gnuplot died: %s", strsignal(child->signal));
    if (child->status != 0) {
        for (size_t size = strlen(child->captured); size > 0 && child->captured[size - 1] == '\n';)
            child->captured[--size] = '\0';
        const char *last_line = strrchr(child->captured, '\n');
        return FAIL(error, "gnuplot says: %s", last_line ? last_line + 1 : child->captured);
    }
    char *content = NULL;
    size_t size = 0;
    Path picture = path("%s/picture.%s", child->folder, format);
    bool ok =
        read_file(picture.s, &content, &size, error) && write_file(file_name, content, size, error);
    free(content);
    unlink(picture.s);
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
    ChildProcess children[COUNT_OF(formats)];
    bool started[COUNT_OF(formats)];
    for (int f = 0; f < COUNT_OF(formats); f++) {
        Text picture = text("picture.%s", formats[f]);
        words[4] = picture.s;
        children[f] = (ChildProcess){.words = words,
                                     .folder = gnuplot->folder.s,
                                     .output = CHILD_CAPTURE,
                                     .errors = CHILD_CAPTURE,
                                     .time_limit_s = TIME_LIMIT_S};
        started[f] = file_names[f] && process_start(&children[f], error);
    }
    bool ok = true;
    for (int f = 0; f < COUNT_OF(formats); f++) {
        if (started[f])
            process_wait(&children[f]);
        ok = ok && (!file_names[f] ||
                    (started[f] && collect(&children[f], formats[f], file_names[f], error)));
        free(children[f].captured);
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
