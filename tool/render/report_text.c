#include "report_answer.h"

#include "json.h"
#include "words.h"

#include <limits.h>

/* Of 50 lines, a sweep's progress and hints take up to 18, and the end of this text 4. */
enum { WIDTH = 100, MAX_ANSWER_LINES = 28 };

/* What comes first matters most, so once something has no room, all after it is left out. */
typedef struct {
    FILE *file;
    int lines_left, left_out;
    const char *heading; /* waits for its first item, or NULL */
} Screen;

static void show(Screen *screen, const char *mark, const char *sentence) {
    int indent = letter_count(mark);
    int lines = write_wrapped_at(NULL, WIDTH, mark, indent, sentence) + (screen->heading ? 2 : 0);
    if (screen->left_out > 0 || lines > screen->lines_left) {
        screen->left_out++;
        return;
    }
    if (screen->heading)
        fprintf(screen->file, "\n%s\n", screen->heading);
    write_wrapped_at(screen->file, WIDTH, mark, indent, sentence);
    screen->heading = NULL;
    screen->lines_left -= lines;
}

static void show_health(Screen *screen, const Health *health, bool verbose) {
    show(screen, "", health_headline(health).s);
    for (const HealthItem *item = health->items; item < health->items + health->count; item++)
        if (item->level != HEALTH_OK)
            show(screen, item->level == HEALTH_NOTE ? "  - " : "  ! ", health_sentence(item).s);
    HealthItem passed;
    for (size_t at = 0;
         (verbose || health->level == HEALTH_OK) && next_passed(health, &at, &passed);)
        show(screen, "  + ", health_sentence(&passed).s);
}

static void show_all(Screen *screen, const char *heading, const Sentences *sentences) {
    screen->heading = heading;
    for (int i = 0; i < sentences->count; i++)
        show(screen, "  - ", sentences->items[i].s);
    screen->left_out += sentences->left_out;
}

/* A lone experiment leaves room for its verdicts. */
static void show_verdicts(Screen *screen, const StoredResults *stored) {
    screen->heading = "Findings";
    for (size_t row = 0; row < stored->findings.rows; row++)
        show(screen, text("  %-13s ", verdict_name(stored_verdict(stored, row))).s,
             table_cell(&stored->findings, row, "expected"));
}

static void write_findings(FILE *file, const StoredSweep *sweep) {
    for (const StoredResults *e = sweep->experiments; e; e = e->next) {
        print_line(file, "%s (%s)", pairs_get(&e->about, "question"), e->name.s);
        for (size_t row = 0; row < e->findings.rows; row++)
            finding_print(file, stored_verdict(e, row), table_cell(&e->findings, row, "expected"),
                          table_cell(&e->findings, row, "measured"));
        fputc('\n', file);
    }
}

static Text origin_text(const StoredSweep *sweep) {
    const char *gpu = pairs_get(&sweep->machine, "gpu");
    if (sweep->recorded)
        return text("These are recordings of an %s. Nothing was measured on this machine.", gpu);
    return text(sweep->predicted ? "Predicted, not measured, for %s." : "Measured on %s.", gpu);
}

void write_report_text(FILE *file, const Report *report, bool verbose) {
    const StoredSweep *sweep = report->sweep;
    Screen screen = {file, .lines_left = verbose ? INT_MAX : MAX_ANSWER_LINES};
    Sentences streams = {0};
    Sentences differences = {0};
    describe_streams(sweep, &streams);
    describe_differences(report, &differences);
    if (verbose)
        write_findings(file, sweep);
    if (!sweep->predicted || sweep->damaged)
        show_health(&screen, report->health, verbose);
    show_all(&screen, STREAMS_HEADING, &streams);
    show_all(&screen, DIFFERENCES_HEADING, &differences);
    const StoredResults *first = sweep->experiments;
    if (!verbose && first && !first->next && !stored_is_catalogue(first))
        show_verdicts(&screen, first);
    fprintf(file, "\n%s.", verdict_tally(sweep).s);
    if (!verbose && screen.left_out > 0)
        fprintf(file, " --verbose adds %s.", counted((size_t)screen.left_out, "more point").s);
    else if (!verbose)
        fputs(" --verbose shows what each finding measured.", file);
    fputc('\n', file);
    write_wrapped_at(file, WIDTH, "", 0, origin_text(sweep).s);
}

void write_health_json(FILE *file, const Health *health) {
    JsonWriter json = json_open(file, JSON_INDENTED);
    json_put_string(&json, "health", health_level_name(health->level));
    json_begin_array(&json, "warnings");
    for (size_t i = 0; i < health->count && health->items[i].level > HEALTH_NOTE; i++)
        json_put_string(&json, NULL, health_sentence(&health->items[i]).s);
    json_end(&json);
    json_end(&json);
}
