#include "report_figure.h"

#include "commands/report_draw.h"
#include "html.h"
#include "report_why.h"

static bool put_picture(FILE *file, const Page *page, const StoredResults *stored, size_t row,
                        Error *error) {
    if (page->gnuplot && !plot_draw(page->gnuplot, page->sweep, stored, row, error))
        return false;
    html(file, "<img alt=\"%s\" src=\"data:image/svg+xml;base64,",
         table_cell(&stored->plots, row, "title"));
    bool ok =
        html_embed(file, path("%s/%s.svg", page->sweep->folder, plot_stem(stored, row).s).s, error);
    html(file, "\">\n");
    return ok;
}

static void put_causes(FILE *file, const StoredSweep *sweep, const StoredResults *stored,
                       size_t row) {
    Why why;
    int count = 0;
    for (; count < GNUPLOT_MAX_ARGUMENTS && why_of(sweep, stored, row, count, &why); count++) {
        if (count == 0)
            html(file, "<table class=\"why\">\n<tr><th>Timeline</th><th>Main cause</th></tr>\n");
        html(file, "<tr><td>%s</td><td>", why.label.s);
        why_put(file, &why);
        html(file, "</td></tr>\n");
    }
    if (count > 0)
        html(file, "</table>\n");
}

static void put_figure(FILE *file, Page *page, const StoredResults *stored, size_t row,
                       bool caption) {
    Error error;
    Text stem = plot_stem(stored, row);
    if (!page->gnuplot && !(is_plain_name(table_cell(&stored->plots, row, "name")) &&
                            path_exists(path("%s/%s.svg", page->sweep->folder, stem.s).s)))
        return;
    html(file, "<figure>\n");
    bool drawn = put_picture(file, page, stored, row, &error);
    if (!drawn) {
        page->failed_plots++;
        html(file, "<p class=\"notice\">This plot could not be drawn: %s</p>\n", error.message);
        fputs("streamscope report: cannot draw ", stderr);
        print_plain(stderr, path("%s: %s", stem.s, error.message).s);
        fputc('\n', stderr);
    }
    html(file, "<figcaption>");
    if (caption)
        html(file, "<b>%s.</b> %s ", table_cell(&stored->plots, row, "title"),
             table_cell(&stored->plots, row, "caption"));
    html(file, "<span class=\"quiet\">");
    if (drawn)
        html(file, "<a href=\"%s.svg\">SVG</a> <a href=\"%s.png\">PNG</a>", stem.s, stem.s);
    Text input;
    bool several = plot_input(stored, row, 1, &input);
    for (int n = 0; plot_input(stored, row, n, &input); n++)
        html(file, " <a href=\"%s\">CSV%s</a>", input.s, several ? text("\u00A0%d", n + 1).s : "");
    html(file, "</span></figcaption>\n");
    if (caption)
        put_causes(file, page->sweep, stored, row);
    html(file, "</figure>\n");
}

void figure_put(FILE *file, Page *page, const StoredResults *stored, size_t row) {
    put_figure(file, page, stored, row, true);
}

void figure_put_bare(FILE *file, Page *page, const StoredResults *stored, size_t row) {
    put_figure(file, page, stored, row, false);
}
