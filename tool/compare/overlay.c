#include "overlay.h"

#include "phrases.h"
#include "render/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_PANELS = 24 };
enum { BAND = 0 }; /* the series of those that are not featured */

typedef struct {
    const Setting *setting;
    const Cell *cell;
    size_t panel;
    double x; /* of a bar: its row, from 1 */
} Point;

typedef struct {
    const Lineup *lineup;
    Featured featured;
    const char *spec;
    bool bars;
    Pairs panels, rows; /* their titles, as keys */
    Point *points;
    size_t count, capacity;
} Overlay;

static bool is_featured(const Featured *featured, size_t sweep) {
    for (size_t i = 0; i < featured->count; i++)
        if (featured->sweeps[i] == sweep)
            return true;
    return false;
}

Featured featured_of(const Comparison *comparison) {
    size_t sweeps = comparison->lineup.count;
    Featured featured = {0};
    for (int pass = 0; pass < 3; pass++) {
        for (size_t s = 0; s < sweeps && featured.count < MAX_FEATURED; s++) {
            const Standing *standing = &comparison->standings[s];
            const bool wanted[] = {s == 0 || sweeps <= MAX_FEATURED ||
                                       (standing->odd && standing->regression),
                                   standing->odd, standing->figures[REST][WORSE] > 0};
            if (wanted[pass] && !is_featured(&featured, s))
                featured.sweeps[featured.count++] = s;
        }
    }
    return featured;
}

bool overlay_is_possible(const Subject *subject, size_t row) {
    const char *script = table_cell(&subject->plots, row, "script");
    return strcmp(script, "curves") == 0 || strcmp(script, "bars") == 0;
}

static Text spec_value(const char *spec, const char *name) {
    for (int n = 0; word_of(spec, n).s[0]; n++)
        if (starts_with(word_of(spec, n).s, text("%s=", name).s))
            return text("%s", word_of(spec, n).s + strlen(name) + 1);
    return text("%s", "");
}

static bool is_drawn(const Setting *setting, const char *spec) {
    for (int n = 0; word_of(spec, n).s[0]; n++) {
        Text word = word_of(spec, n);
        Text name = text(" %.*s ", (int)strcspn(word.s, "="), word.s);
        if (!strstr(" x y by panel log mark row stack ", name.s) &&
            !setting_passes(setting, word.s))
            return false;
    }
    return true;
}

/* What a case has in the column that the spec gives this role. */
static Text role_text(const Overlay *overlay, const Setting *setting, const char *role) {
    Text key = spec_value(overlay->spec, role);
    return key_text(key.s, pairs_get(&setting->keys, key.s));
}

static bool index_of(Pairs *titles, const char *title, size_t *index, Error *error) {
    for (*index = 0; *index < titles->count; ++*index)
        if (strcasecmp(titles->items[*index].key, title) == 0)
            return true;
    return pairs_set(titles, title, "", error);
}

/* The x of a curve is a key, or else a metric of the first sweep that has it. */
static double x_of(const Overlay *overlay, const Setting *setting) {
    Text name = spec_value(overlay->spec, "x");
    const Cell *cell = setting_cell(setting, name.s);
    double x = NAN;
    for (size_t s = 0; cell && s < overlay->lineup->count; s++)
        if (cell->by_sweep[s].measured)
            return cell->by_sweep[s].spread.median;
    return parse_number(pairs_get(&setting->keys, name.s), &x) ? x : (double)NAN;
}

static bool add_point(Overlay *overlay, const Setting *setting, const Cell *cell, bool several,
                      Error *error) {
    const Text parts[] = {role_text(overlay, setting, "panel"), role_text(overlay, setting, "by"),
                          metric_text(several ? cell->metric : "")};
    Text title = {""};
    for (int i = 0; i < COUNT_OF(parts); i++)
        title = text("%s%s%s", title.s, title.s[0] && parts[i].s[0] ? " · " : "", parts[i].s);
    Point point = {setting, cell, 0, x_of(overlay, setting)};
    size_t row = 0;
    if (overlay->bars &&
        !index_of(&overlay->rows, role_text(overlay, setting, "row").s, &row, error))
        return false;
    point.x = overlay->bars ? (double)row + 1 : point.x;
    if (isnan(point.x))
        return true;
    Point *grown =
        array_grow(overlay->points, &overlay->capacity, overlay->count + 1, sizeof *grown);
    if (!grown)
        return OUT_OF_MEMORY(error);
    overlay->points = grown;
    grown[overlay->count] = point;
    return index_of(&overlay->panels, title.s, &grown[overlay->count++].panel, error);
}

static int by_x(const void *left, const void *right) {
    return ORDER_OF(((const Point *)left)->x, ((const Point *)right)->x);
}

static bool find_points(Overlay *overlay, const Settings *settings, Error *error) {
    Text metrics = spec_value(overlay->spec, "y");
    bool several = strchr(metrics.s, '+') != NULL;
    char *rest = NULL;
    for (char *name = strtok_r(metrics.s, "+", &rest); name; name = strtok_r(NULL, "+", &rest)) {
        for (const Setting *s = settings->items; s < settings->items + settings->count; s++) {
            const Cell *cell = setting_cell(s, name);
            if (cell && is_drawn(s, overlay->spec) && !add_point(overlay, s, cell, several, error))
                return false;
        }
    }
    array_sort(overlay->points, overlay->count, sizeof(Point), by_x);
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

static void put_point(FILE *file, const Overlay *overlay, const Point *point, double *scratch) {
    const Cell *x_cell = setting_cell(point->setting, spec_value(overlay->spec, "x").s);
    const Reading *readings = point->cell->by_sweep;
    size_t count = 0;
    for (size_t s = 0; s < overlay->lineup->count; s++)
        if (readings[s].measured && !is_featured(&overlay->featured, s))
            scratch[count++] = readings[s].spread.median;
    if (count > 0) {
        double median = quantile(scratch, count, 0.5);
        put_row(file, "point", point->panel + 1, BAND, point->x,
                (Spread){scratch[0], median, scratch[count - 1]}, "");
    }
    for (size_t i = 0; i < overlay->featured.count; i++) {
        size_t s = overlay->featured.sweeps[i];
        bool own_x = x_cell && x_cell->by_sweep[s].measured;
        if (readings[s].measured)
            put_row(file, "point", point->panel + 1, i + 1,
                    own_x ? x_cell->by_sweep[s].spread.median : point->x, readings[s].spread, "");
    }
}

static void put_names(FILE *file, const Overlay *overlay, const Subject *subject) {
    size_t others = overlay->lineup->count - overlay->featured.count;
    for (size_t i = 0; i < overlay->featured.count; i++) {
        size_t s = overlay->featured.sweeps[i];
        const Attempt *attempt = &subject->by_sweep[s];
        const char *remark = attempt->presence < DISTURBED    ? " (no result)"
                             : attempt->presence == DISTURBED ? " (disturbed)"
                             : attempt->quick                 ? " (quick)"
                             : s == 0                         ? " (baseline)"
                                                              : "";
        put_words(file, "series", i + 1,
                  text("%s%s", overlay->lineup->sweeps[s].label.s, remark).s);
    }
    if (others > 0)
        put_words(file, "band", 0,
                  text("%s: median and range", counted(others, "other sweep").s).s);
    for (size_t p = 0; p < overlay->panels.count; p++)
        put_words(file, "panel", p + 1, overlay->panels.items[p].key);
    for (size_t r = 0; r < overlay->rows.count; r++)
        put_words(file, "row", r + 1, safe_cut(overlay->rows.items[r].key, 44).s);
    put_words(file, "origin", 0, text("Measured on %s", gpus_text(overlay->lineup).s).s);
}

static bool write_data(const Overlay *overlay, const Subject *subject, size_t row,
                       const char *file_name, Error *error) {
    static const char *const settings[] = {"x", "y", "log"};
    static const char *const captions[] = {"title", "x_label", "y_label"};
    Output output;
    double *scratch = calloc(overlay->lineup->count, sizeof *scratch);
    bool ok = (scratch || OUT_OF_MEMORY(error)) && output_open(&output, file_name, error);
    if (ok) {
        fputs("kind,number,series,x,y,low,high,text\n", output.file);
        for (int i = 0; i < COUNT_OF(settings); i++) {
            Text value = spec_value(overlay->spec, settings[i]);
            put_words(output.file, settings[i], 0,
                      text("%.*s", (int)strcspn(value.s, "+"), value.s).s);
            put_words(output.file, captions[i], 0, table_cell(&subject->plots, row, captions[i]));
        }
        put_names(output.file, overlay, subject);
        for (size_t i = 0; i < overlay->count; i++)
            put_point(output.file, overlay, &overlay->points[i], scratch);
        ok = output_close(&output, error);
    }
    free(scratch);
    return ok;
}

bool overlay_draw(const Gnuplot *gnuplot, const Comparison *comparison, const Subject *subject,
                  size_t row, const char *file_name, Error *error) {
    Overlay overlay = {.lineup = &comparison->lineup,
                       .featured = featured_of(comparison),
                       .spec = table_cell(&subject->plots, row, "data"),
                       .bars = strcmp(table_cell(&subject->plots, row, "script"), "bars") == 0};
    const char *data = "overlay.csv";
    bool ok = find_points(&overlay, &subject->settings, error) &&
              write_data(&overlay, subject, row, path("%s/%s", gnuplot->folder.s, data).s, error) &&
              gnuplot_draw_file(gnuplot, "overlay", &data, 1, file_name, error);
    pairs_free(&overlay.panels);
    pairs_free(&overlay.rows);
    free(overlay.points);
    return ok;
}
