#include "report.h"

#include "results.h"
#include "words.h"

Text verdict_tally(const StoredSweep *sweep) {
    int counts[VERDICT_COUNT] = {0};
    for (const StoredResults *e = sweep->experiments; e < sweep->experiments + sweep->count; e++)
        for (size_t row = 0; stored_is_readable(e) && row < e->findings.rows; row++)
            counts[stored_verdict(e, row)]++;
    Text tally = text("%d %s", counts[CONFIRMED], verdict_name(CONFIRMED));
    for (int v = CONFIRMED + 1; v < VERDICT_COUNT; v++)
        if (counts[v] > 0)
            tally = text("%s, %d %s", tally.s, counts[v], verdict_name((Verdict)v));
    return tally;
}

const char *first_warning(const StoredSweep *sweep) {
    for (size_t i = 0; i < sweep->count; i++)
        if (pairs_get(&sweep->experiments[i].about, "warning")[0])
            return pairs_get(&sweep->experiments[i].about, "warning");
    return "";
}

Text disturbed_experiments(const StoredSweep *sweep) {
    Text names = {""};
    for (const StoredResults *e = sweep->experiments; e < sweep->experiments + sweep->count; e++)
        if (stored_says(e, "disturbed"))
            names = joined(names.s, ", ", e->name.s);
    if (!names.s[0])
        return names;
    return text("These are therefore inconclusive, and left out of the data sheet: %s.", names.s);
}

static void put_plain(FILE *file, const char *start, const char *from_a_file, const char *end) {
    fputs(start, file);
    print_plain(file, from_a_file);
    fputs(end, file);
}

void write_findings(FILE *file, const StoredSweep *sweep) {
    for (const StoredResults *e = sweep->experiments; e < sweep->experiments + sweep->count; e++) {
        if (!stored_is_readable(e))
            continue;
        put_plain(file, "\n", pairs_get(&e->about, "question"), text(" (%s)\n", e->name.s).s);
        for (size_t row = 0; row < e->findings.rows; row++)
            finding_print(file, stored_verdict(e, row), table_cell(&e->findings, row, "expected"),
                          table_cell(&e->findings, row, "measured"));
    }
    fprintf(file, "\n%s.\n", verdict_tally(sweep).s);
    if (first_warning(sweep)[0])
        put_plain(file, "", first_warning(sweep), "\n");
    if (disturbed_experiments(sweep).s[0])
        put_plain(file, "", disturbed_experiments(sweep).s, "\n");
    for (size_t row = 0; row < sweep->failures.rows; row++) {
        put_plain(file, "", table_cell(&sweep->failures, row, "experiment"), " gave no result: ");
        put_plain(file, "", table_cell(&sweep->failures, row, "reason"), ".\n");
    }
    const char *gpu = pairs_get(&sweep->machine, "gpu");
    if (sweep->recorded)
        put_plain(file, "These are recordings of an ", gpu,
                  ". Nothing was measured on this machine.\n");
    else
        put_plain(file, sweep->predicted ? "Predicted, not measured, for " : "Measured on ", gpu,
                  ".\n");
}
