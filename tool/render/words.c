#include "words.h"

#include "files.h"

#include <string.h>
#include <strings.h>

enum { LINE_WIDTH = 79 };

/* gnuplot loses its place in a row at a quote, and turns \033 into the control character. Into
 * SVG it writes "]]>" as it is, which XML forbids. */
Text gnuplot_text(const char *string, int max_letters) {
    Text safe = plain_cut(string, max_letters);
    replace_letter(safe.s, '"', '\'');
    replace_letter(safe.s, '\\', '/');
    for (char *at = strstr(safe.s, "]]>"); at; at = strstr(at, "]]>"))
        at[1] = ')';
    return safe;
}

/* It ends a cell's text at a comma, even within quotes. */
Text gnuplot_cell(const char *string, int max_letters) {
    Text cell = gnuplot_text(string, max_letters);
    replace_letter(cell.s, ',', ';');
    return cell;
}

int letter_count(const char *string) {
    int count = 0;
    for (; *string; string++)
        count += ((unsigned char)*string & 0xC0) != 0x80;
    return count;
}

/* A number stays on one line with its unit. */
static size_t word_length(const char *word) {
    size_t length = strcspn(word, " ");
    if (length == 0 || !word[length] || word[length - 1] < '0' || word[length - 1] > '9')
        return length;
    return length + 1 + strcspn(word + length + 1, " ");
}

int write_wrapped_at(FILE *file, int width, const char *first, int indent, const char *paragraph) {
    Text safe = plain_text(paragraph);
    Path wrapped = path("%s", first);
    size_t used = strlen(wrapped.s);
    int column = letter_count(first);
    int lines = 1;
    for (const char *at = safe.s; *at && used < sizeof wrapped.s; at += strspn(at, " ")) {
        Text word = text("%.*s", (int)word_length(at), at);
        bool breaks = at > safe.s && column + 1 + letter_count(word.s) > width;
        int spaces = breaks ? indent : at > safe.s;
        used += (size_t)snprintf(wrapped.s + used, sizeof wrapped.s - used, "%s%*s%s",
                                 breaks ? "\n" : "", spaces, "", word.s);
        column = (breaks ? 0 : column) + spaces + letter_count(word.s);
        lines += breaks;
        at += strlen(word.s);
    }
    if (file)
        fprintf(file, "%s\n", wrapped.s);
    return lines;
}

void write_wrapped(FILE *file, const char *first, int indent, const char *paragraph) {
    write_wrapped_at(file, LINE_WIDTH, first, indent, paragraph);
}

Text counted(size_t count, const char *noun) {
    return text("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static const struct {
    const char *word, *phrase;
} sources[] = {{"unknown", "source not stated,"},
               {"measured", "measured on"},
               {"imported", "imported trace of"},
               {"predicted", "PREDICTED for"}};

static int source_of(const Pairs *meta) {
    int s = COUNT_OF(sources) - 1;
    while (s > 0 && strcasecmp(pairs_get(meta, "source"), sources[s].word) != 0)
        s--;
    return s;
}

const char *source_word(const Pairs *meta) {
    return sources[source_of(meta)].word;
}

Text source_text(const Pairs *meta) {
    const char *gpu = pairs_get(meta, "gpu");
    return text("%s %s", sources[source_of(meta)].phrase,
                gpu[0] ? plain_cut(gpu, 60).s : "an unknown GPU");
}

Text device_text(int64_t device) {
    return device == UNKNOWN ? text("device not given") : text("device %lld", (long long)device);
}

Text loop_text(const Phase *loop) {
    Text median = time_text((double)loop->median_ns);
    if (loop->iterations == 1)
        return text("1 iteration of %s", median.s);
    if (loop->iterations == 2 && loop->q1_ns == loop->q3_ns)
        return text("2 iterations, the second of %s", median.s);
    return text("%lld iterations of %s (median; quartiles %s and %s)", (long long)loop->iterations,
                median.s, time_text((double)loop->q1_ns).s, time_text((double)loop->q3_ns).s);
}

const char *op_name(const Op *op) {
    return op->name[0] ? op->name : op_kinds[op->kind].display_word;
}

const char *direction_word(const Op *op) {
    static const char *const words[] = {"", "h2d", "d2h", "d2d", "h2h", "peer"};
    return words[op->direction];
}

Text moment_text(int64_t ns, int64_t step_ns) {
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    int unit = 0;
    int64_t factor = 1;
    for (; unit + 1 < COUNT_OF(units) && ns / factor >= 1000; unit++)
        factor *= 1000;
    int decimals = 0;
    for (int64_t digit = factor; digit > MAX(step_ns, 1) && ns % digit != 0; digit /= 10)
        decimals++;
    return ns == 0 ? text("0")
                   : text("%.*f %s", decimals, (double)ns / (double)factor, units[unit]);
}

Text overview_title(const Overview *overview, const Device *device) {
    Text label = plain_cut(pairs_get(&overview->trace->meta, "label"), 100);
    if (overview->cropped)
        label = text("%s (cropped)", label.s);
    return overview->names_devices ? joined(label.s, ", ", device_text(device->id).s) : label;
}

Text joined(const char *first, const char *between, const char *second) {
    return text("%s%s%s", first, first[0] && second[0] ? between : "", second);
}
