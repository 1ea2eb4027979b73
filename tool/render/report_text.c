#include "report.h"

#include "words.h"

Text verdict_tally(const StoredSweep *sweep) {
    int counts[VERDICT_COUNT] = {0};
    for (const StoredResults *e = sweep->experiments; e; e = e->next)
        for (size_t row = 0; row < e->findings.rows; row++)
            counts[stored_verdict(e, row)]++;
    Text tally = text("%d %s", counts[CONFIRMED], verdict_name(CONFIRMED));
    for (int v = CONFIRMED + 1; v < VERDICT_COUNT; v++)
        if (counts[v] > 0)
            tally = text("%s, %d %s", tally.s, counts[v], verdict_name((Verdict)v));
    return tally;
}

const char *first_warning(const StoredSweep *sweep) {
    for (const StoredResults *e = sweep->experiments; e; e = e->next)
        if (pairs_get(&e->about, "warning")[0])
            return pairs_get(&e->about, "warning");
    return "";
}

Text disturbed_experiments(const StoredSweep *sweep) {
    Text names = {""};
    for (const StoredResults *e = sweep->experiments; e; e = e->next)
        if (e->disturbed)
            names = joined(names.s, ", ", e->name.s);
    if (!names.s[0])
        return names;
    return text("These are therefore inconclusive, and left out of the data sheet: %s.", names.s);
}

void write_findings(FILE *file, const StoredSweep *sweep) {
    for (const StoredResults *e = sweep->experiments; e; e = e->next) {
        fputc('\n', file);
        print_line(file, "%s (%s)", pairs_get(&e->about, "question"), e->name.s);
        for (size_t row = 0; row < e->findings.rows; row++)
            finding_print(file, stored_verdict(e, row), table_cell(&e->findings, row, "expected"),
                          table_cell(&e->findings, row, "measured"));
    }
    fprintf(file, "\n%s.\n", verdict_tally(sweep).s);
    if (first_warning(sweep)[0])
        print_line(file, "%s", first_warning(sweep));
    if (disturbed_experiments(sweep).s[0])
        print_line(file, "%s", disturbed_experiments(sweep).s);
    for (size_t i = 0; i < sweep->failures.count; i++)
        print_line(file, "%s gave no result: %s.", sweep->failures.items[i].key,
                   sweep->failures.items[i].value);
    const char *gpu = pairs_get(&sweep->machine, "gpu");
    if (sweep->recorded)
        print_line(file, "These are recordings of an %s. Nothing was measured on this machine.",
                   gpu);
    else
        print_line(file, sweep->predicted ? "Predicted, not measured, for %s." : "Measured on %s.",
                   gpu);
}
