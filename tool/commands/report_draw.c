/* Each input is read, checked and written again before gnuplot sees it, since gnuplot would
 * quietly misread a file that is cut off or that a spreadsheet has saved. */
#include "report_draw.h"

#include "render/words.h"
#include "trace.h"

#include <stdlib.h>
#include <string.h>

static bool uses_script(const StoredResults *stored, size_t row, const char *script) {
    return strcmp(table_cell(&stored->plots, row, "script"), script) == 0;
}

static bool draws_traces(const StoredResults *stored, size_t row) {
    return uses_script(stored, row, "timeline") || uses_script(stored, row, "blocks");
}

Text plot_stem(const StoredResults *stored, size_t row) {
    return text("plots/%s-%s", stored->name.s, table_cell(&stored->plots, row, "name"));
}

bool plot_input(const StoredResults *stored, size_t row, int n, Text *file) {
    if (!draws_traces(stored, row)) {
        *file = text("%s/summary.csv", stored->name.s);
        return n == 0;
    }
    Text name = word_of(table_cell(&stored->plots, row, "data"), n);
    *file = text("%s/traces/%s%s.csv", stored->name.s, name.s,
                 uses_script(stored, row, "blocks") ? ".blocks" : "");
    return is_plain_name(name.s);
}

static int by_id(const void *left, const void *right) {
    int64_t a = ((const Op *)left)->id;
    int64_t b = ((const Op *)right)->id;
    return (a > b) - (a < b);
}

static bool copy_trace(const Gnuplot *gnuplot, const char *from, const char *name, bool blocks,
                       Error *error) {
    Trace trace = {0};
    bool ok = (blocks ? trace_read_blocks : trace_read)(&trace, from, error);
    if (ok && trace.op_count > 0)
        qsort(trace.ops, trace.op_count, sizeof *trace.ops, by_id);
    ok = ok && gnuplot_add_trace(gnuplot, &trace, name, blocks, error);
    trace_free(&trace);
    return ok;
}

static bool draw_traces(const Gnuplot *gnuplot, const StoredSweep *sweep,
                        const StoredResults *stored, size_t row, const char *stem, Error *error) {
    Text names[GNUPLOT_MAX_ARGUMENTS];
    const char *arguments[GNUPLOT_MAX_ARGUMENTS] = {0};
    const char *data = table_cell(&stored->plots, row, "data");
    int count = 0;
    for (; word_of(data, count).s[0]; count++) {
        Text file;
        if (count == GNUPLOT_MAX_ARGUMENTS || !plot_input(stored, row, count, &file))
            return FAIL(error, "'%s' is not a list of up to %d traces' names", data,
                        GNUPLOT_MAX_ARGUMENTS);
        names[count] = text("trace-%d.csv", count + 1);
        arguments[count] = names[count].s;
        if (!copy_trace(gnuplot, path("%s/%s", sweep->folder, file.s).s, names[count].s,
                        uses_script(stored, row, "blocks"), error))
            return false;
    }
    return gnuplot_draw(gnuplot, table_cell(&stored->plots, row, "script"), arguments, count, stem,
                        error);
}

/* It gets a last column that is never empty: gnuplot 5.4 reads an earlier line's text in such a
 * cell. */
static bool copy_summary(const Table *summary, const char *to, Error *error) {
    const CsvCells *header = &summary->reader.header;
    Output output;
    if (!output_open(&output, to, error))
        return false;
    CsvWriter writer = {.file = output.file};
    for (size_t c = 0; c < header->count; c++)
        csv_put(&writer, lower_case(header->items[c]).s);
    csv_put(&writer, "end of row");
    csv_end_row(&writer);
    for (size_t row = 0; row < summary->rows; row++) {
        for (size_t c = 0; c < header->count; c++)
            csv_put(&writer, plain_text(summary->cells[row * header->count + c]).s);
        csv_put(&writer, "0");
        csv_end_row(&writer);
    }
    return output_close(&output, error);
}

static bool draw_summary(const Gnuplot *gnuplot, const StoredResults *stored, size_t row,
                         const char *stem, Error *error) {
    const Table *plots = &stored->plots;
    const char *arguments[] = {"summary.csv", table_cell(plots, row, "data"),
                               table_cell(plots, row, "x_label"), table_cell(plots, row, "y_label"),
                               table_cell(plots, row, "title")};
    return copy_summary(&stored->summary, path("%s/summary.csv", gnuplot->folder.s).s, error) &&
           gnuplot_add_pairs(gnuplot, &stored->about, "about.csv", error) &&
           gnuplot_draw(gnuplot, table_cell(plots, row, "script"), arguments, COUNT_OF(arguments),
                        stem, error);
}

bool plot_draw(const Gnuplot *gnuplot, const StoredSweep *sweep, const StoredResults *stored,
               size_t row, Error *error) {
    const char *name = table_cell(&stored->plots, row, "name");
    if (!is_plain_name(name))
        return FAIL(error, "a plot's name may have only letters, digits, _ and -");
    for (size_t earlier = 0; earlier < row; earlier++)
        if (strcmp(name, table_cell(&stored->plots, earlier, "name")) == 0)
            return FAIL(error, "two plots are named '%s'", name);
    Path stem = path("%s/%s", sweep->folder, plot_stem(stored, row).s);
    gnuplot_erase(stem.s);
    if (!make_folders(path("%s/plots", sweep->folder).s, error))
        return false;
    return draws_traces(stored, row) ? draw_traces(gnuplot, sweep, stored, row, stem.s, error)
                                     : draw_summary(gnuplot, stored, row, stem.s, error);
}
