/* The data of one of an experiment's plots, for all sweeps at once. Colour tells the sweeps apart,
 * so what the report draws as several curves becomes several panels. */
#include "compare.h"

#include "words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PANELS = 24 };
enum { BAND = 0 }; /* the series of those that are not featured */

typedef struct {
    const ComparedCase *compared;
    const CaseReadings *metric;
    size_t panel; /* from 1 */
    double x;     /* of a bar: its row, from 1 */
} OverlayPoint;

typedef struct {
    const SweepSet *set;
    FeaturedSweeps featured;
    const char *spec;
    bool bars;
    IdMap panels, rows; /* their titles */
    OverlayPoint *points;
    size_t count, capacity;
} OverlayData;

static bool is_featured(const FeaturedSweeps *featured, size_t sweep) {
    for (size_t i = 0; i < featured->count; i++)
        if (featured->sweeps[i] == sweep)
            return true;
    return false;
}

FeaturedSweeps featured_sweeps(const SweepSet *set) {
    FeaturedSweeps featured = {0};
    for (int pass = 0; pass < 3; pass++) {
        for (size_t s = 0; s < set->count && featured.count < MAX_FEATURED; s++) {
            const SweepSummary *summary = &set->sweeps[s].summary;
            const bool wanted[] = {s == 0 || set->count <= MAX_FEATURED ||
                                       (summary->odd && summary->regression),
                                   summary->odd, summary->metrics[AGAINST_REST][CHANGE_WORSE] > 0};
            if (wanted[pass] && !is_featured(&featured, s))
                featured.sweeps[featured.count++] = s;
        }
    }
    return featured;
}

bool overlay_is_possible(const ComparedExperiment *experiment, size_t row) {
    const char *script = table_cell(&experiment->first->plots, row, "script");
    return strcmp(script, "curves") == 0 || strcmp(script, "bars") == 0;
}

static Text spec_value(const char *spec, const char *name) {
    for (int n = 0; word_of(spec, n).s[0]; n++)
        if (starts_with(word_of(spec, n).s, text("%s=", name).s))
            return text("%s", word_of(spec, n).s + strlen(name) + 1);
    return text("%s", "");
}

/* What a case has in the column that the spec gives this role. */
static Text role_text(const OverlayData *overlay, const ComparedCase *compared, const char *role) {
    Text key = spec_value(overlay->spec, role);
    return case_key_text(key.s, pairs_get(&compared->keys, key.s));
}

/* The x of a curve is a key, or else a metric of the first sweep that has it. */
static double x_of(const OverlayData *overlay, const ComparedCase *compared) {
    Text name = spec_value(overlay->spec, "x");
    const CaseReadings *metric = case_readings(compared, name.s);
    double x = NAN;
    for (size_t s = 0; metric && s < overlay->set->count; s++)
        if (metric->by_sweep[s].measured)
            return metric->by_sweep[s].spread.median;
    return parse_number(pairs_get(&compared->keys, name.s), &x) ? x : (double)NAN;
}

static bool add_point(OverlayData *overlay, const ComparedCase *compared,
                      const CaseReadings *metric, bool several) {
    Text title = joined(role_text(overlay, compared, "panel").s, " · ",
                        role_text(overlay, compared, "by").s);
    title = joined(title.s, " · ", metric_name_text(several ? metric->name : "").s);
    Text row = role_text(overlay, compared, "row");
    double x =
        overlay->bars ? id_map_add_string(&overlay->rows, row.s) + 1 : x_of(overlay, compared);
    if (isnan(x))
        return true;
    int32_t panel = id_map_add_string(&overlay->panels, title.s);
    OverlayPoint point = {compared, metric, (size_t)panel + 1, x};
    return panel >= 0 && (!overlay->bars || x > 0) &&
           APPEND(overlay->points, overlay->count, overlay->capacity, point);
}

static int by_x(const void *left, const void *right) {
    return ORDER_OF(((const OverlayPoint *)left)->x, ((const OverlayPoint *)right)->x);
}

static bool find_points(OverlayData *overlay, const ComparedExperiment *experiment, Error *error) {
    Text metrics = spec_value(overlay->spec, "y");
    bool several = strchr(metrics.s, '+') != NULL;
    char *rest = NULL;
    for (char *name = strtok_r(metrics.s, "+", &rest); name; name = strtok_r(NULL, "+", &rest)) {
        for (const ComparedCase *compared = experiment->cases; compared;
             compared = compared->next) {
            const CaseReadings *metric = case_readings(compared, name);
            if (metric &&
                case_passes(compared, overlay->spec, "x,y,by,panel,log,mark,row,stack,lines") &&
                !add_point(overlay, compared, metric, several))
                return OUT_OF_MEMORY(error);
        }
    }
    array_sort(overlay->points, overlay->count, sizeof(OverlayPoint), by_x);
    return overlay->panels.count <= MAX_PANELS ||
           FAIL(error, "it would need more than %d panels", MAX_PANELS);
}

static void put_row(FILE *file, const char *kind, size_t panel, size_t series, double x, Spread y,
                    const char *words) {
    fprintf(file, "%s,%zu,%zu,%.9e,%.9e,%.9e,%.9e,\"%s\"\n", kind, panel, series, x, y.median, y.q1,
            y.q3, gnuplot_cell(words, 120).s);
}

static void put_words(FILE *file, const char *kind, size_t number, const char *words) {
    put_row(file, kind, number, 0, 0, exactly(0), words);
}

static void put_point(FILE *file, const OverlayData *overlay, const OverlayPoint *point) {
    double *scratch = overlay->set->scratch;
    const CaseReadings *x_metric = case_readings(point->compared, spec_value(overlay->spec, "x").s);
    const MetricReading *readings = point->metric->by_sweep;
    size_t count = 0;
    for (size_t s = 0; s < overlay->set->count; s++)
        if (readings[s].measured && !is_featured(&overlay->featured, s))
            scratch[count++] = readings[s].spread.median;
    if (count > 0) {
        double median = quantile(scratch, count, 0.5);
        put_row(file, "point", point->panel, BAND, point->x,
                (Spread){scratch[0], median, scratch[count - 1]}, "");
    }
    for (size_t i = 0; i < overlay->featured.count; i++) {
        size_t s = overlay->featured.sweeps[i];
        bool own_x = x_metric && x_metric->by_sweep[s].measured;
        if (readings[s].measured)
            put_row(file, "point", point->panel, i + 1,
                    own_x ? x_metric->by_sweep[s].spread.median : point->x, readings[s].spread, "");
    }
}

static void put_names(FILE *file, const OverlayData *overlay, const ResultStatus *results) {
    size_t others = overlay->set->count - overlay->featured.count;
    for (size_t i = 0; i < overlay->featured.count; i++) {
        size_t s = overlay->featured.sweeps[i];
        const ResultStatus *status = &results[s];
        const char *remark = status->state < RESULT_DISTURBED    ? " (no result)"
                             : status->state == RESULT_DISTURBED ? " (disturbed)"
                             : status->quick                     ? " (quick)"
                             : s == 0                            ? " (baseline)"
                                                                 : "";
        put_words(file, "series", i + 1, text("%s%s", overlay->set->sweeps[s].label.s, remark).s);
    }
    if (others > 0)
        put_words(file, "band", 0,
                  text("%s: median and range", counted(others, "other sweep").s).s);
    for (size_t p = 0; p < overlay->panels.count; p++)
        put_words(file, "panel", p + 1, overlay->panels.strings[p]);
    for (size_t r = 0; r < overlay->rows.count; r++)
        put_words(file, "row", r + 1, plain_cut(overlay->rows.strings[r], 44).s);
    put_words(file, "origin", 0, text("Measured on %s", gpus_of(overlay->set).text.s).s);
}

bool overlay_write_data(FILE *file, const SweepSet *set, const OverlayPlot *plot, Error *error) {
    static const char *const settings[] = {"x", "y", "log"};
    static const char *const captions[] = {"title", "x_label", "y_label"};
    const Table *plots = &plot->experiment->first->plots;
    OverlayData overlay = {.set = set,
                           .featured = featured_sweeps(set),
                           .spec = table_cell(plots, plot->row, "data"),
                           .bars = strcmp(table_cell(plots, plot->row, "script"), "bars") == 0};
    bool ok = find_points(&overlay, plot->experiment, error);
    if (ok) {
        fputs("kind,number,series,x,y,low,high,text\n", file);
        for (int i = 0; i < COUNT_OF(settings); i++) {
            Text value = spec_value(overlay.spec, settings[i]);
            put_words(file, settings[i], 0, text("%.*s", (int)strcspn(value.s, "+"), value.s).s);
            put_words(file, captions[i], 0, table_cell(plots, plot->row, captions[i]));
        }
        put_words(file, "lines", 0, spec_value(overlay.spec, "lines").s);
        put_names(file, &overlay, plot->experiment->by_sweep);
        for (size_t i = 0; i < overlay.count; i++)
            put_point(file, &overlay, &overlay.points[i]);
    }
    id_map_free(&overlay.panels);
    id_map_free(&overlay.rows);
    free(overlay.points);
    return ok;
}
