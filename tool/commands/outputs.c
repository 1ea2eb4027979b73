#include "outputs.h"

#include "gnuplot.h"
#include "render/causes_text.h"
#include "render/perfetto.h"
#include "render/stage.h"
#include "render/terminal.h"
#include "render/words.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool check_file(const char *name, const char *const *inputs, int input_count, Error *error) {
    for (int i = 0; i < input_count; i++)
        if (inputs[i] && is_same_file(name, inputs[i]))
            return FAIL(error, "%s is an input, and is not overwritten", name);
    struct stat status;
    return stat(name, &status) != 0 || S_ISREG(status.st_mode) ||
           FAIL(error, "cannot write %s: it is not an ordinary file", name);
}

/* Two spellings of a name that does not exist yet lead to one temporary file. */
static bool try_files(const Outputs *outputs, const char *const *inputs, int input_count,
                      Error *error) {
    static const char *const options[] = {"-o", "--plot", "--perfetto"};
    const char *names[] = {outputs->trace_file, outputs->plot_file, outputs->perfetto_file};
    Output files[COUNT_OF(names)] = {0};
    bool ok = true;
    for (int f = 0; ok && f < COUNT_OF(names); f++) {
        if (!names[f])
            continue;
        ok = check_file(names[f], inputs, input_count, error) &&
             output_open(&files[f], names[f], error);
        for (int other = 0; ok && other < f; other++)
            if (names[other] && is_same_file(files[other].temporary.s, files[f].temporary.s))
                ok = FAIL(error, "%s and %s name the same file", options[other], options[f]);
    }
    for (int f = 0; f < COUNT_OF(names); f++)
        if (files[f].file)
            output_discard(&files[f]);
    return ok;
}

bool outputs_check(const Outputs *outputs, const char *const *inputs, int input_count,
                   Error *error) {
    if (outputs->plot_file && !gnuplot_can_write(outputs->plot_file))
        return FAIL(error, "--plot needs a name that ends in .svg or .png, not '%s'",
                    outputs->plot_file);
    if (outputs->window.to_ns > 0 && length_of(outputs->window) <= 0)
        return FAIL(error, "--to must be later than --from");
    return try_files(outputs, inputs, input_count, error);
}

bool outputs_window(const Outputs *outputs, int64_t length_ns, Window *window, Error *error) {
    *window = outputs->window;
    if (window->to_ns == 0 || window->to_ns > length_ns)
        window->to_ns = length_ns;
    return window->from_ns == 0 || window->from_ns < length_ns ||
           FAIL(error, "--from must be before the end of the trace, at %s",
                moment_text(length_ns, 1).s);
}

/* A profiler also sees a program start and end, which can take far longer than its work. */
static Window shown_window(const Outputs *outputs, const Overview *overview, Window window) {
    const Op *first = trace_work(overview->trace, 0);
    if (outputs->window.from_ns > 0 || outputs->window.to_ns > 0 ||
        first->timing != TIMED_BY_PROFILER)
        return window;
    Window work = overview->devices[0].work;
    for (int d = 1; d < overview->device_count; d++)
        work = (Window){MIN(work.from_ns, overview->devices[d].work.from_ns),
                        MAX(work.to_ns, overview->devices[d].work.to_ns)};
    int64_t margin_ns = MAX(length_of(work) / 20, 20 * US);
    Window near = {MAX(work.from_ns - margin_ns, window.from_ns),
                   MIN(work.to_ns + margin_ns, window.to_ns)};
    return 4 * length_of(near) < 3 * length_of(window) ? near : window;
}

/* A foot has room for the source and a warning's gist. */
static Text warning_foot(const Trace *trace) {
    Text gist = safe_text(trace_warning(trace, 0));
    static const char *const ends[] = {". ", ", so ", ", which "};
    for (int e = 0; e < COUNT_OF(ends); e++) {
        char *end = strstr(gist.s, ends[e]);
        if (end)
            *end = '\0';
    }
    Text foot = text("%s · Warning: %s", source_text(&trace->meta).s, gist.s);
    foot.s[0] = (char)toupper((unsigned char)foot.s[0]);
    return foot;
}

static bool draw_panels(const Gnuplot *gnuplot, const Overview *overviews, int count, Window window,
                        const char *remark, const char *file_name, Error *error) {
    Text names[GNUPLOT_MAX_ARGUMENTS];
    const char *arguments[GNUPLOT_MAX_ARGUMENTS] = {0};
    int panels = 0;
    for (const Overview *overview = overviews; overview < overviews + count; overview++) {
        Text words = trace_warning(overviews->trace, 0) ? warning_foot(overviews->trace)
                                                        : text("%s", remark);
        if (overview->device_count > GNUPLOT_MAX_ARGUMENTS)
            words =
                text("The first %d of %d devices", GNUPLOT_MAX_ARGUMENTS, overview->device_count);
        for (int d = 0; d < overview->device_count && panels < GNUPLOT_MAX_ARGUMENTS; d++) {
            names[panels] = text("panel-%d.csv", panels);
            arguments[panels] = names[panels].s;
            Panel panel = {.window = window, .remark = panels == 0 ? words.s : ""};
            if (!stage_timeline(overview, &overview->devices[d], panel,
                                path("%s/%s", gnuplot->folder.s, names[panels].s).s, error))
                return false;
            panels++;
        }
    }
    return gnuplot_draw_file(gnuplot, "timeline", arguments, panels, file_name, error);
}

bool outputs_draw(const Outputs *outputs, const Overview *overviews, int count, Window window,
                  const char *remark, Error *error) {
    Gnuplot gnuplot;
    if (!outputs->plot_file)
        return true;
    if (!gnuplot_is_installed())
        return FAIL(error, "--plot needs gnuplot (package gnuplot-nox or gnuplot), which is not "
                           "installed or does not start");
    if (!gnuplot_open(&gnuplot, error))
        return false;
    bool ok = draw_panels(&gnuplot, overviews, count, shown_window(outputs, overviews, window),
                          remark, outputs->plot_file, error);
    gnuplot_close(&gnuplot);
    return ok;
}

bool outputs_export(const Outputs *outputs, const Overview *overview, Window window, Error *error) {
    return !outputs->perfetto_file ||
           perfetto_write(overview, window, outputs->perfetto_file, error);
}

bool outputs_print(const Outputs *outputs, const Overview *overview, Window window, bool brief,
                   Error *error) {
    Window shown = shown_window(outputs, overview, window);
    for (int d = 0; d < overview->device_count; d++) {
        const Device *device = &overview->devices[d];
        if (!terminal_print(overview, device, shown, error))
            return false;
        if (brief) {
            print_main_cause(device);
            putchar('\n');
            continue;
        }
        print_causes(device);
        if (outputs->chain)
            print_chain(overview, device, window);
    }
    fflush(stdout); /* so that they come last where both go to one place */
    print_warnings(stderr, overview->trace);
    return true;
}

bool outputs_flush(Error *error) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL(error, "cannot print: %s", strerror(errno));
}

void outputs_complain(const char *command, const Error *error) {
    if (!error->message[0])
        return;
    fprintf(stderr, "%s: ", command);
    print_plain(stderr, error->message);
    fputc('\n', stderr);
}
