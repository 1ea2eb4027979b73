#include "phrases.h"
#include "print.h"
#include "render/words.h"

#include <string.h>

enum { WIDTH = 100, LABEL_WIDTH = 36, VALUE_WIDTH = 12, PAIR_WIDTH = 19 };

static void print_lines(const Account *account, Section section, int indent) {
    for (const Line *line = account->lines; line < account->lines + account->count; line++) {
        int depth = indent + (line->tone == DETAIL ? 4 : 0);
        if (line->section == section)
            print_wrapped(text("%*s", depth, "").s, depth + 2, line->text.s);
    }
}

static bool has_lines(const Account *account, Section section) {
    for (size_t i = 0; i < account->count; i++)
        if (account->lines[i].section == section)
            return true;
    return false;
}

static void print_section(const Account *account, Section section, const char *heading) {
    printf("\n%s%s\n", heading, has_lines(account, section) ? "" : ": none");
    print_lines(account, section, 2);
}

static void print_right(const char *string, int width) {
    Text cut = safe_cut(string, width - 1);
    printf("%*s%s", width - letter_count(cut.s), "", cut.s);
}

static void print_label(const char *label) {
    printf("  %s%*s", label, MAX(LABEL_WIDTH - 2 - letter_count(label), 0), "");
}

/* The width of a column if each sweep can have one, or else 0. */
static int column_width(const Lineup *lineup) {
    int width = VALUE_WIDTH;
    for (size_t s = 0; s < lineup->count; s++)
        width = MAX(width, letter_count(lineup->sweeps[s].label.s) + 2);
    if (lineup->count == 2)
        return MIN(width, PAIR_WIDTH);
    return (size_t)width * lineup->count <= WIDTH - LABEL_WIDTH ? width : 0;
}

static void print_header(const Lineup *lineup, int width) {
    print_label("");
    for (size_t s = 0; width > 0 && s < lineup->count; s++) {
        const char *label = lineup->sweeps[s].label.s;
        print_right(letter_count(label) < width ? label : s == 0 ? "baseline" : "other", width);
    }
    for (int n = -1; width == 0 && n < RANGE_COLUMNS; n++)
        print_right(n < 0 ? "baseline" : range_names[n], VALUE_WIDTH + 2);
    putchar('\n');
}

static void print_figure(const Comparison *comparison, const Figure *figure, int width) {
    const char *id = figure->headline->id;
    size_t sweeps = comparison->lineup.count;
    print_label(figure->headline->label);
    for (size_t s = 0; width > 0 && s < sweeps; s++)
        print_right(value_text(id, figure_value(comparison, figure, s)).s, width);
    for (int n = -1; width == 0 && n < RANGE_COLUMNS; n++)
        print_right(
            value_text(id, n < 0 ? figure->by_sweep[0].value : figure_range(comparison, figure, n))
                .s,
            VALUE_WIDTH + 2);
    if (sweeps == 2) {
        const Judgement *judgement = &figure->by_sweep[1].against[BASELINE];
        print_right(percent_text(figure, judgement).s, 9);
        printf("  %s", change_kind_name(judgement->outcome));
    }
    putchar('\n');
    for (int n = 0; sweeps > 2 && n < FIGURE_REMARKS; n++)
        if (figure_remark(comparison, figure, n).s[0])
            print_wrapped("      ", 8, figure_remark(comparison, figure, n).s);
}

static void print_figures(const Account *account) {
    const Comparison *comparison = account->comparison;
    int width = column_width(&comparison->lineup);
    int ranks = account->all ? FIGURE_RANKS : comparison->lineup.count == 2 ? 2 : 1;
    size_t shown = 0;
    printf("\nFigures: %s\n", figure_tally(comparison).s);
    for (int rank = 0; rank < ranks; rank++) {
        for (size_t f = 0; f < comparison->figure_count; f++) {
            if (figure_rank(comparison, &comparison->figures[f]) != rank)
                continue;
            if (shown++ == 0)
                print_header(&comparison->lineup, width);
            print_figure(comparison, &comparison->figures[f], width);
        }
    }
    if (shown < comparison->figure_count)
        printf("  --all shows every figure.\n");
}

void print_comparison(const Account *account) {
    const Lineup *lineup = &account->comparison->lineup;
    if (lineup->count > 0) {
        print_wrapped("", 2, heading_text(lineup).s);
        putchar('\n');
    }
    print_lines(account, ANSWER, 0);
    if (has_lines(account, NOTES))
        putchar('\n');
    print_lines(account, NOTES, 0);
    if (lineup->count < 2)
        return;
    print_section(account, VERDICTS, "Changed verdicts");
    print_section(account, MACHINES, "Differences between the machines");
    print_figures(account);
    print_section(account, CURVES, "Changed curves");
}
