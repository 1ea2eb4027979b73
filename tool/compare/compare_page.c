#include "compare_page.h"

#include "overlay.h"
#include "page_tables.h"
#include "phrases.h"
#include "render/html.h"

#include <string.h>
#include <sys/stat.h>

static const char generator[] = "streamscope compare";
static const char style[] =
    ".answer{font-size:1.2em;font-weight:600;margin:12px 0 4px}"
    ".notice{margin:12px 0 4px;font-weight:600}.notice+.notice{margin-top:-4px;padding-top:0}"
    ".detail{margin:2px 0 2px 32px;color:#444}p,h1{overflow-wrap:anywhere}.item{margin:10px 0 2px}"
    ".wide{overflow-x:auto}.wide table{font-size:.9em}thead th{font-weight:600;color:#1b1b1b}"
    ".numbers td,.numbers thead th+th{text-align:right}.numbers td{white-space:nowrap}"
    ".numbers .remark td{text-align:left;white-space:normal;border:0;padding:0 0 5px 24px}"
    ".range{font-size:.85em;line-height:1.25}.differs th{color:#1b1b1b;font-weight:600}.numbers "
    "th:first-child{min-width:13em}";

bool compare_page_may_write(const char *file_name, Error *error) {
    struct stat status;
    char start[256] = "";
    if (lstat(file_name, &status) != 0)
        return true;
    FILE *file = S_ISREG(status.st_mode) ? fopen(file_name, "rb") : NULL;
    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    return strstr(start, text("<meta name=\"generator\" content=\"%s\">", generator).s) ||
           FAIL(error,
                "%s exists and is not a comparison's page, so it stays: name another with -o",
                file_name);
}

static size_t put_lines(FILE *file, const Account *account, Section section) {
    size_t count = 0;
    for (const Line *line = account->lines; line < account->lines + account->count; line++) {
        const char *look = line->tone == DETAIL  ? "detail"
                           : line->tone == ALARM ? "notice"
                           : section == ANSWER   ? "answer"
                                                 : "item";
        if (line->section != section)
            continue;
        html(file, "<p class=\"%s\">%s</p>\n", look, line->text.s);
        count++;
    }
    return count;
}

static void put_section(FILE *file, const Account *account, Section section, const char *id,
                        const char *heading, const char *remark) {
    html(file, "<h2 id=\"%s\">%s</h2>\n", id, heading);
    if (put_lines(file, account, section) == 0)
        html(file, "<p>None.</p>\n");
    else if (remark)
        html(file, "<p class=\"quiet\">%s</p>\n", remark);
}

static void put_plot(FILE *file, const ComparePage *page, const Subject *subject, size_t row) {
    Error error;
    const char *title = table_cell(&subject->plots, row, "title");
    Path picture = path("%s/overlay.svg", page->gnuplot->folder.s);
    bool ok =
        overlay_draw(page->gnuplot, page->account->comparison, subject, row, picture.s, &error);
    if (ok) {
        html(file, "<figure><img alt=\"%s\" src=\"data:image/svg+xml;base64,", title);
        ok = html_embed(file, picture.s, &error);
        html(file, "\"></figure>\n");
    }
    if (ok || *page->interrupted)
        return;
    html(file, "<p class=\"notice\">&ldquo;%s&rdquo; could not be drawn: %s</p>\n", title,
         error.message);
    print_plain(
        stderr,
        path("%s: cannot draw '%s' of %s: %s", generator, title, subject->name.s, error.message).s);
    fputc('\n', stderr);
}

static void put_plots(FILE *file, const ComparePage *page) {
    const Lineup *lineup = &page->account->comparison->lineup;
    html(file, "<h2 id=\"plots\">Overlaid curves</h2>\n");
    if (!page->gnuplot) {
        html(file, "<p class=\"notice\">This page has no plots: %s.</p>\n", page->why_no_plots);
        return;
    }
    for (const Subject *e = lineup->subjects; e < lineup->subjects + lineup->subject_count; e++) {
        int drawn = 0;
        for (size_t row = 0; !*page->interrupted && row < e->plots.rows; row++) {
            if (!overlay_is_possible(e, row))
                continue;
            if (drawn++ == 0)
                html(file, "<h3>%s</h3>\n<p class=\"quiet\">%s</p>\n", e->title.s, e->question.s);
            put_plot(file, page, e, row);
        }
    }
}

static bool put_body(FILE *file, const ComparePage *page, Error *error) {
    const Account *account = page->account;
    const Comparison *comparison = account->comparison;
    html(file,
         "<nav><p><a href=\"#verdicts\">Verdicts</a> <a href=\"#machines\">Machines</a> "
         "<a href=\"#figures\">Figures</a> <a href=\"#curves\">Changed curves</a> "
         "<a href=\"#plots\">Overlaid curves</a> <a href=\"#sweeps\">The sweeps</a></p></nav>\n");
    put_section(file, account, VERDICTS, "verdicts", "Changed verdicts",
                "A figure near its limit can tip a verdict by chance. A change is a regression "
                "only if it is from confirmed to not seen, and the experiment's curves moved too.");
    put_section(file, account, MACHINES, "machines", "Differences between the machines", NULL);
    if (!put_machine_table(file, comparison, error))
        return false;
    html(file, "<h2 id=\"figures\">Figures</h2>\n<p>%s.</p>\n", figure_tally(comparison).s);
    put_figure_table(file, comparison);
    put_section(file, account, CURVES, "curves", "Changed curves",
                "Every case and metric is compared here, whether it has a better direction or not. "
                "A changed curve alone is no regression.");
    put_plots(file, page);
    return true;
}

bool compare_page_write(const ComparePage *page, const char *file_name, Error *error) {
    const Comparison *comparison = page->account->comparison;
    const Lineup *lineup = &comparison->lineup;
    Output output;
    if (!compare_page_may_write(file_name, error) || !output_open(&output, file_name, error))
        return false;
    FILE *file = output.file;
    html_begin(file, generator, "sweeps compared", style);
    html(file, "<h1>Sweeps compared</h1>\n");
    if (lineup->count > 0)
        html(file, "<p class=\"quiet\">%s</p>\n", heading_text(lineup).s);
    put_lines(file, page->account, ANSWER);
    put_lines(file, page->account, NOTES);
    bool ok = lineup->count < 2 || put_body(file, page, error);
    html(file, "<h2 id=\"sweeps\">The sweeps</h2>\n");
    put_sweep_table(file, comparison);
    html(file, "<p class=\"quiet\">Compared by streamscope %s.</p>\n</body>\n</html>\n",
         STREAMSCOPE_VERSION);
    if (ok && !*page->interrupted)
        return output_close(&output, error);
    output_discard(&output);
    return ok && FAIL(error, "interrupted");
}
