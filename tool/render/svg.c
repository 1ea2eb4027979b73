/* The nested groups are flattened. Each shape or label is written with only the style that shows on
 * it, neighbours of one style share a group, and neighbours of one colour share a path. */
#include "svg.h"

#include "text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *at;
    int length;
} Span;

typedef enum { ON_FILL = 1, ON_STROKE = 2, ON_TEXT = 4 } ShowsOn;

enum { FILL, STROKE, COLOR, TRANSFORM, FIRST_SHARED, MAX_DEPTH = 12 };
static const struct {
    const char *name, *initial;
    int shows_on;
} properties[] = {
    [FILL] = {"fill", "black", 0},
    [STROKE] = {"stroke", "none", 0},
    [COLOR] = {"color", "black", 0},
    [TRANSFORM] = {"transform", "", 0},
    {"fill-opacity", "1", ON_FILL},
    {"shape-rendering", "auto", ON_FILL},
    {"stroke-width", "1.00", ON_STROKE},
    {"stroke-opacity", "1", ON_STROKE},
    {"stroke-dasharray", "none", ON_STROKE},
    {"stroke-linecap", "butt", ON_STROKE},
    {"stroke-linejoin", "miter", ON_STROKE},
    {"font-family", "", ON_TEXT},
    {"font-size", "", ON_TEXT},
    {"font-weight", "normal", ON_TEXT},
    {"font-style", "normal", ON_TEXT},
    {"text-anchor", "start", ON_TEXT},
};

typedef struct {
    Span values[COUNT_OF(properties)];
    Span geometry; /* a path's d, a polygon's points, or the marker that is used */
} Style;

typedef struct {
    FILE *file;
    const char *at;
    Style styles[MAX_DEPTH]; /* of the groups that are open in the input */
    int depth;
    Text group;      /* the attributes of the group that is open in the output */
    Text open_paint; /* those of the path that is open there, or "" */
} Compactor;

static bool is(Span span, const char *word) {
    return (size_t)span.length == strlen(word) && memcmp(span.at, word, strlen(word)) == 0;
}

static bool set_attribute(Style *style, Span name, Span value) {
    if (is(name, "d") || is(name, "points") || is(name, "xlink:href")) {
        style->geometry = value;
        return true;
    }
    if (is(name, "transform") && style->values[TRANSFORM].length > 0)
        return false;
    for (int p = 0; p < COUNT_OF(properties); p++) {
        if (is(name, properties[p].name)) {
            style->values[p] = value;
            return value.length < 64;
        }
    }
    return is(name, "id") || is(name, "class");
}

/* Reads up to the end of a tag whose name has been read. */
static bool read_attributes(Compactor *c, Style *style) {
    for (;;) {
        c->at += strspn(c->at, " \t\r\n/");
        if (*c->at == '>') {
            c->at++;
            return true;
        }
        Span name = {c->at, (int)strcspn(c->at, " =>")};
        const char *quote = c->at + name.length + strspn(c->at + name.length, " =");
        const char *end = *quote == '"' || *quote == '\'' ? strchr(quote + 1, *quote) : NULL;
        if (!end || !set_attribute(style, name, (Span){quote + 1, (int)(end - quote - 1)}))
            return false;
        c->at = end + 1;
    }
}

/* Returns how many there are, of up to `max_count`. */
static int read_numbers(Span span, double *numbers, int max_count) {
    int count = 0;
    for (const char *at = span.at; at < span.at + span.length && count < max_count;) {
        char *end = NULL;
        if (*at == '-' || (*at >= '0' && *at <= '9'))
            numbers[count++] = round(10 * strtod(at, &end)) / 10;
        at = end > at ? end : at + 1;
    }
    return count;
}

static Text colour_of(const Style *style, int property) {
    Span value = style->values[property];
    double rgb[3];
    if (is(value, "currentColor"))
        value = style->values[COLOR];
    if (starts_with(value.at, "rgb(") && read_numbers(value, rgb, 3) == 3)
        return text("#%02x%02x%02x", (unsigned)rgb[0], (unsigned)rgb[1], (unsigned)rgb[2]);
    return text("%.*s", value.length, value.at);
}

static void close_path(Compactor *c) {
    if (c->open_paint.s[0])
        fputs("\"/>\n", c->file);
    c->open_paint.s[0] = '\0';
}

static void enter_group(Compactor *c, const Style *style, int shows_on) {
    Text group = {""};
    for (int p = FIRST_SHARED; p < COUNT_OF(properties); p++)
        if (properties[p].shows_on & shows_on && !is(style->values[p], properties[p].initial))
            group = text("%s %s=\"%.*s\"", group.s, properties[p].name, style->values[p].length,
                         style->values[p].at);
    if (strcmp(group.s, c->group.s) == 0)
        return;
    close_path(c);
    if (c->group.s[0])
        fputs("</g>", c->file);
    if (group.s[0])
        fprintf(c->file, "<g%s>\n", group.s);
    c->group = group;
}

/* Filled shapes that overlap could cancel out in one path, but boxes all wind the same way. */
static void enter_path(Compactor *c, const Style *style, bool is_box) {
    Text fill = colour_of(style, FILL);
    Text stroke = colour_of(style, STROKE);
    bool filled = strcmp(fill.s, "none") != 0;
    bool stroked = strcmp(stroke.s, "none") != 0;
    Text paint =
        stroked ? text("fill=\"%s\" stroke=\"%s\"", fill.s, stroke.s) : text("fill=\"%s\"", fill.s);
    enter_group(c, style, (filled ? ON_FILL : 0) | (stroked ? ON_STROKE : 0));
    if (strcmp(paint.s, c->open_paint.s) == 0 && (is_box || !filled))
        return;
    close_path(c);
    fprintf(c->file, "<path %s d=\"", paint.s);
    c->open_paint = paint;
}

/* Of absolute moves and lines. A move that no line follows draws nothing. */
static bool put_path(Compactor *c, const Style *style) {
    const char *end = style->geometry.at + style->geometry.length;
    double pen[2] = {0};
    bool moved = true;
    bool entered = false;
    for (const char *at = style->geometry.at; (at += strspn(at, " \t\r\n")) < end;) {
        Span step = {at, 1 + (int)strspn(at + 1, "0123456789.,- ")};
        double to[2] = {0};
        at += step.length;
        if (*step.at == 'Z' && entered)
            fputc('z', c->file);
        if (*step.at == 'Z')
            continue;
        if (!strchr("ML", *step.at) || read_numbers(step, to, 2) != 2)
            return false;
        bool is_line = *step.at == 'L';
        if (is_line && !entered)
            enter_path(c, style, false);
        if (is_line && moved)
            fprintf(c->file, "M%g %g", pen[0], pen[1]);
        if (is_line)
            fprintf(c->file, "L%g %g", to[0], to[1]);
        entered |= is_line;
        moved = !is_line;
        memcpy(pen, to, sizeof pen);
    }
    return true;
}

static void put_polygon(Compactor *c, const Style *style) {
    double p[9];
    bool is_box = read_numbers(style->geometry, p, COUNT_OF(p)) == 8 &&
                  ((p[0] == p[2] && p[3] == p[5] && p[4] == p[6] && p[7] == p[1]) ||
                   (p[1] == p[3] && p[2] == p[4] && p[5] == p[7] && p[6] == p[0]));
    if (is_box && (p[0] == p[4] || p[1] == p[5]))
        return;
    enter_path(c, style, is_box);
    if (is_box) {
        double width = fabs(p[4] - p[0]);
        fprintf(c->file, "M%g %gh%gv%gh%gz", MIN(p[0], p[4]), MIN(p[1], p[5]), width,
                fabs(p[5] - p[1]), -width);
    } else {
        fprintf(c->file, "M%.*sz", style->geometry.length, style->geometry.at);
        close_path(c);
    }
}

/* A marker's own definition says how it is painted, in the colour that it is given. */
static void put_marker(Compactor *c, const Style *style) {
    Span transform = style->values[TRANSFORM];
    close_path(c);
    enter_group(c, style, 0);
    fprintf(c->file, "<use xlink:href=\"%.*s\" transform=\"%.*s\" fill=\"none\" color=\"%s\"/>\n",
            style->geometry.length, style->geometry.at, transform.length, transform.at,
            colour_of(style, COLOR).s);
}

/* Gives what lies before `closing`, and moves past that. */
static bool read_until(Compactor *c, const char *closing, Span *content) {
    const char *end = strstr(c->at, closing);
    if (!end)
        return false;
    *content = (Span){c->at, (int)(end - c->at)};
    c->at = end + strlen(closing);
    return true;
}

static bool put_text(Compactor *c, const Style *style) {
    Span words;
    Span transform = style->values[TRANSFORM];
    double place[3];
    if (!read_until(c, "</text>", &words))
        return false;
    if (words.length == 0)
        return true;
    close_path(c);
    enter_group(c, style, ON_TEXT | ON_FILL);
    if (starts_with(transform.at, "translate(") && read_numbers(transform, place, 3) == 2)
        fprintf(c->file, "<text x=\"%g\" y=\"%g\"", place[0], place[1]);
    else
        fprintf(c->file, "<text transform=\"%.*s\"", transform.length, transform.at);
    Text fill = colour_of(style, FILL);
    if (strcmp(fill.s, "black") != 0 && strcmp(fill.s, "#000000") != 0)
        fprintf(c->file, " fill=\"%s\"", fill.s);
    fprintf(c->file, ">%.*s</text>\n", words.length, words.at);
    return true;
}

/* The background and the definitions stay as they are. The first definitions are the markers, which
 * few pictures use. A pattern takes the colour of the group that it is defined in. */
static bool copy_element(Compactor *c, const char *tag, const char *closing) {
    Span rest;
    if (!read_until(c, closing, &rest))
        return false;
    bool is_markers = starts_with(tag, "<defs") && c->depth <= 1;
    if (is_markers && !strstr(c->at, "<use") && !strstr(c->at, "url(#textbox"))
        return true;
    close_path(c);
    enter_group(c, &c->styles[0], 0);
    fprintf(c->file, "<g color=\"%s\">%.*s</g>\n", colour_of(&c->styles[c->depth], COLOR).s,
            (int)(c->at - tag), tag);
    return true;
}

static bool read_element(Compactor *c) {
    const char *tag = c->at++;
    Span name = {c->at, (int)strcspn(c->at, " \t\r\n>")};
    Span skipped;
    Style style = c->styles[c->depth];
    c->at += name.length;
    if (is(name, "title") || is(name, "desc"))
        return read_until(c, is(name, "title") ? "</title>" : "</desc>", &skipped);
    if (is(name, "defs") || is(name, "rect"))
        return copy_element(c, tag, is(name, "defs") ? "</defs>" : "/>");
    if (!read_attributes(c, &style))
        return false;
    if (is(name, "/g"))
        return --c->depth >= 0;
    if (is(name, "g") && c->depth + 1 < MAX_DEPTH) {
        c->styles[++c->depth] = style;
        return true;
    }
    if (is(name, "text"))
        return put_text(c, &style);
    bool is_marker = is(name, "use");
    if (!style.geometry.at || is_marker != (style.values[TRANSFORM].length > 0))
        return false;
    if (is_marker)
        put_marker(c, &style);
    else if (is(name, "polygon"))
        put_polygon(c, &style);
    else
        return is(name, "path") && put_path(c, &style);
    return true;
}

static bool compact(FILE *file, const char *svg) {
    Compactor c = {.file = file, .at = strstr(svg, "<svg")};
    Span root;
    for (int p = 0; p < COUNT_OF(properties); p++)
        c.styles[0].values[p] = (Span){properties[p].initial, (int)strlen(properties[p].initial)};
    if (!c.at || !read_until(&c, ">", &root))
        return false;
    fprintf(file, "%.*s\n", (int)(c.at - svg), svg);
    while ((c.at = strchr(c.at, '<')) != NULL && !starts_with(c.at, "</svg>"))
        if (!read_element(&c))
            return false;
    close_path(&c);
    enter_group(&c, &c.styles[0], 0);
    fputs("</svg>\n", file);
    return c.at != NULL;
}

void svg_write_compact(FILE *file, const char *svg) {
    char *small = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&small, &size);
    bool ok = memory && compact(memory, svg) && !ferror(memory);
    ok = memory && fclose(memory) == 0 && ok;
    fputs(ok ? small : svg, file);
    free(small);
}
