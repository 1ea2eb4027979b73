/* Starting gnuplot and loading its fonts costs as much as a picture, so a few processes each draw a
 * batch of plots. Plot N has the folder N, with its inputs and the commands that draw it. */
#include "gnuplot.h"

#include "embedded.h"
#include "machine.h"
#include "process.h"
#include "render/svg.h"
#include "render/timeline_data.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TIME_LIMIT_S = 60, TIME_PER_PLOT_S = 2, MAX_BATCHES = 16 };

typedef struct {
    Path pictures[2]; /* the second may be "" */
    Error *problem;
    int number;
} QueuedPlot;

/* Of the plots `next`, `next + stride` and so on. */
typedef struct {
    size_t next, stride;
    ChildProcess child;
} Batch;

static Path folder;
static int next_number;
static QueuedPlot *queue;
static size_t queue_length, queue_capacity;

bool gnuplot_is_installed(void) {
    ChildProcess child = {.words = (const char *[]){"gnuplot", "--version", NULL},
                          .output = CHILD_DISCARD,
                          .errors = CHILD_DISCARD,
                          .time_limit_s = TIME_LIMIT_S};
    return process_run(&child, &(Error){""}) && child.status == 0;
}

bool gnuplot_is_there_for_plot(Error *error) {
    return gnuplot_is_installed() ||
           FAIL(error, "--plot needs gnuplot (package gnuplot-nox or gnuplot), which is not "
                       "installed or does not start");
}

static Path file_of(int number, const char *name) {
    return path("%s/%d/%s", folder.s, number, name);
}

Path gnuplot_file(const char *name) {
    return file_of(next_number, name);
}

bool gnuplot_open(Error *error) {
    bool ok = make_scratch_folder(&folder, error) && make_folders(gnuplot_file("").s, error);
    for (const Embedded *script = scripts; ok && script->name; script++)
        ok = write_file(path("%s/%s", folder.s, script->name).s, script->content,
                        strlen(script->content), error);
    return ok;
}

void gnuplot_close(void) {
    remove_folder(folder.s);
    free(queue);
    queue = NULL;
    queue_length = queue_capacity = 0;
}

const char *gnuplot_format(const char *picture) {
    const char *dot = strrchr(picture, '.');
    if (dot && strcasecmp(dot, ".svg") == 0)
        return "svg";
    return dot && strcasecmp(dot, ".png") == 0 ? "png" : NULL;
}

static const char *drawn_name(const char *picture) {
    const char *format = gnuplot_format(picture);
    return format && strcmp(format, "png") == 0 ? "drawn.png" : "drawn.svg";
}

/* Each byte is an octal escape, so that gnuplot meets no quote, backquote or macro. */
static void put_argument(FILE *file, const char *argument) {
    Text plain = plain_text(argument);
    fputs(" \"", file);
    for (const char *at = plain.s; *at; at++)
        fprintf(file, "\\%03o", (unsigned char)*at);
    fputc('"', file);
}

static bool write_commands(const QueuedPlot *plot, const char *script, const char *const *arguments,
                           int count, Error *error) {
    Output output;
    if (!output_open(&output, gnuplot_file("draw.gp").s, error))
        return false;
    for (int p = 0; p < COUNT_OF(plot->pictures) && plot->pictures[p].s[0]; p++) {
        fprintf(output.file, "reset session\ncall '../%s.gp' '%s'", script,
                drawn_name(plot->pictures[p].s));
        for (int i = 0; i < count && i < GNUPLOT_MAX_ARGUMENTS; i++)
            put_argument(output.file, arguments[i]);
        fputs("\nunset output\n", output.file);
    }
    fputs("set print 'done'\nunset print\n", output.file);
    return output_close(&output, error);
}

bool gnuplot_queue(const char *script, const char *const *arguments, int count, const char *picture,
                   const char *second, Error *problem) {
    if (!is_plain_name(script) || !path_exists(path("%s/%s.gp", folder.s, script).s))
        return FAIL(problem, "this streamscope has no plot script '%s'", script);
    QueuedPlot plot = {
        {path("%s", picture), path("%s", second ? second : "")}, problem, next_number};
    if (!write_commands(&plot, script, arguments, count, problem) ||
        !make_folders(file_of(next_number + 1, "").s, problem))
        return false;
    next_number++;
    return APPEND(queue, queue_length, queue_capacity, plot) || OUT_OF_MEMORY(problem);
}

bool gnuplot_queue_timelines(const TimelineRequest *request, const char *picture,
                             const char *second, Error *problem) {
    const char *data = "layout.tsv";
    TimelineLayout layout;
    Output output;
    bool ok = timeline_layout_make(&layout, request, problem) &&
              output_open(&output, gnuplot_file(data).s, problem);
    if (ok)
        timeline_data_write(output.file, &layout);
    timeline_layout_free(&layout);
    return ok && output_close(&output, problem) &&
           gnuplot_queue("lanes", &data, 1, picture, second, problem);
}

static bool start_batch(Batch *batch, Error *error) {
    Text name = text("batch-%zu.gp", batch->next);
    Output output;
    int limit_s = TIME_LIMIT_S;
    if (!output_open(&output, path("%s/%s", folder.s, name.s).s, error))
        return false;
    for (size_t n = batch->next; n < queue_length; n += batch->stride) {
        fprintf(output.file, "cd '%d'\nload 'draw.gp'\ncd '..'\n", queue[n].number);
        limit_s += n > batch->next ? TIME_PER_PLOT_S : 0;
    }
    /* -d leaves out the user's own start-up file. */
    batch->child = (ChildProcess){.words = (const char *[]){"gnuplot", "-d", name.s, NULL},
                                  .folder = folder.s,
                                  .output = CHILD_CAPTURE,
                                  .errors = CHILD_CAPTURE,
                                  .time_limit_s = limit_s};
    bool started = output_close(&output, error) && process_start(&batch->child, error);
    batch->child.words = NULL;
    return started;
}

static bool collect_picture(const QueuedPlot *plot, const char *picture) {
    Path drawn = file_of(plot->number, drawn_name(picture));
    if (ends_with(drawn.s, ".png"))
        return copy_file(drawn.s, picture, plot->problem);
    char *svg = NULL;
    Output output;
    bool ok = read_file(drawn.s, &svg, &(size_t){0}, plot->problem) &&
              output_open(&output, picture, plot->problem);
    if (ok)
        svg_write_compact(output.file, svg);
    free(svg);
    return ok && output_close(&output, plot->problem);
}

static void say_why_it_ended(const ChildProcess *child, Error *error) {
    const char *last_line = strrchr(child->captured, '\n');
    if (child->timed_out)
        error_set(error, "gnuplot took more than %d s", child->time_limit_s);
    else if (child->signal)
        error_set(error, "gnuplot died: %s", strsignal(child->signal));
    else if (child->status != 0)
        error_set(error, "gnuplot says: %s", last_line ? last_line + 1 : child->captured);
    else
        error_set(error, "gnuplot ended without drawing");
}

/* gnuplot ends at a plot that it cannot draw. The batch is then left at the plot after that. */
static bool finish_batch(Batch *batch) {
    bool ok = true;
    process_wait(&batch->child);
    while (batch->next < queue_length) {
        const QueuedPlot *plot = &queue[batch->next];
        batch->next += batch->stride;
        if (!path_exists(file_of(plot->number, "done").s)) {
            say_why_it_ended(&batch->child, plot->problem);
            return false;
        }
        for (int p = 0; p < COUNT_OF(plot->pictures) && plot->pictures[p].s[0]; p++)
            ok = collect_picture(plot, plot->pictures[p].s) && ok;
    }
    return ok;
}

/* A plot whose batch does not start fails with the reason, and the next one is tried. */
static bool start_next_plot(Batch *batch, bool *ok) {
    for (; batch->next < queue_length; batch->next += batch->stride) {
        if (not_stopped(queue[batch->next].problem) &&
            start_batch(batch, queue[batch->next].problem))
            return true;
        *ok = false;
    }
    return false;
}

/* With two batches per core, no core idles for long once its batch has ended. */
bool gnuplot_draw_queued(void) {
    Batch batches[MAX_BATCHES];
    size_t count = MIN((size_t)MIN(2 * MAX(host_cores(), 1), MAX_BATCHES), queue_length);
    bool ok = true;
    for (size_t b = 0; b < count; b++)
        batches[b] = (Batch){.next = b, .stride = count};
    for (bool any = true; any;) {
        bool started[MAX_BATCHES] = {false};
        any = false;
        for (size_t b = 0; b < count; b++)
            any |= started[b] = start_next_plot(&batches[b], &ok);
        for (size_t b = 0; b < count; b++)
            ok = (!started[b] || finish_batch(&batches[b])) && ok;
    }
    queue_length = 0;
    return ok;
}

bool gnuplot_draw(const char *script, const char *const *arguments, int count, const char *picture,
                  const char *second, Error *error) {
    return gnuplot_queue(script, arguments, count, picture, second, error) && gnuplot_draw_queued();
}

bool gnuplot_draw_timelines(const TimelineRequest *request, const char *picture, Error *error) {
    bool ok = gnuplot_open(error) && gnuplot_queue_timelines(request, picture, NULL, error) &&
              gnuplot_draw_queued();
    gnuplot_close();
    return ok;
}
