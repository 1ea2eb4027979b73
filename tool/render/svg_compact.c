/* gnuplot wraps each shape in groups that repeat its whole style. Here the groups go, each style
 * becomes a CSS class, and coordinates keep one decimal, of a picture that is 1400 units wide. */
#include "svg_compact.h"

#include "id_map.h"
#include "text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 16 };

/* The attributes that a group hands down and that CSS has too, with their defaults as gnuplot
 * spells them. */
static const struct {
    const char *name, *usual;
} properties[] = {
    {"fill", "black"},        {"color", "black"},         {"stroke", "none"},
    {"stroke-width", "1.00"}, {"stroke-linecap", "butt"}, {"stroke-linejoin", "miter"},
    {"stroke-dasharray", ""}, {"fill-opacity", ""},       {"stroke-opacity", ""},
    {"shape-rendering", ""},  {"font-family", ""},        {"font-size", ""},
    {"font-weight", ""},      {"font-style", ""},         {"text-anchor", "start"}};

typedef struct {
    const char *start;
    int length;
} Slice;

typedef struct {
    Slice name, value;
} Attribute;

typedef struct {
    Slice values[COUNT_OF(properties)], transform;
} Style;

typedef struct {
    FILE *file;
    Style groups[MAX_DEPTH];
    int depth;
    IdMap classes;
    bool has_references; /* to what <defs> holds */
} Compactor;

static bool slice_is(Slice slice, const char *word) {
    return strlen(word) == (size_t)slice.length && strncmp(slice.start, word, strlen(word)) == 0;
}

/* Reads name="value" or name='value'. After the last, *at is at the tag's end. */
static bool next_attribute(const char **at, Attribute *found) {
    const char *name = *at + strspn(*at, " \t\r\n");
    size_t length = strcspn(name, " =/>");
    const char *quote = name + length + strspn(name + length, " =");
    const char *end =
        length && (*quote == '"' || *quote == '\'') ? strchr(quote + 1, *quote) : NULL;
    *at = end ? end + 1 : name;
    if (end)
        *found = (Attribute){{name, (int)length}, {quote + 1, (int)(end - quote - 1)}};
    return end != NULL;
}

/* Returns whether the attribute is dealt with. Nothing refers to an id or class outside <defs>. */
static bool take_style(Style *style, Attribute attribute) {
    for (int i = 0; i < COUNT_OF(properties); i++) {
        if (slice_is(attribute.name, properties[i].name)) {
            style->values[i] = attribute.value;
            return true;
        }
    }
    return slice_is(attribute.name, "id") || slice_is(attribute.name, "class");
}

static double rounded(const char *number, char **end) {
    return round(10 * strtod(number, end)) / 10;
}

/* A path's `d` of M, L and Z, or a polygon's points. Any other is copied. */
static void put_outline(FILE *file, Slice outline, bool is_polygon) {
    const char *end = outline.start + outline.length;
    if (strspn(outline.start, "MLZ0123456789.,- \t\r\n") < (size_t)outline.length) {
        fprintf(file, " d='%s%.*s'", is_polygon ? "M" : "", outline.length, outline.start);
        return;
    }
    double last[2] = {NAN, NAN};
    char command = 'M';
    fputs(" d='", file);
    for (const char *at = outline.start; at < end;) {
        char *next = NULL;
        double x = rounded(at, &next);
        if (next == at) {
            fputs(*at == 'Z' ? "Z" : "", file);
            last[0] = *at == 'Z' ? (double)NAN : last[0];
            last[1] = *at == 'Z' ? (double)NAN : last[1];
            command = *at++ == 'M' ? 'M' : command;
            continue;
        }
        double y = rounded(next + (*next == ','), &next);
        if (command == 'L' && x == last[0])
            fprintf(file, "V%g", y);
        else if (command == 'L' && y == last[1])
            fprintf(file, "H%g", x);
        else
            fprintf(file, "%c%g %g", command, x, y);
        last[0] = x;
        last[1] = y;
        command = 'L';
        at = next;
    }
    fputs(is_polygon ? "Z'" : "'", file);
}

/* Text that is only moved takes that as its position. */
static void put_transform(FILE *file, Slice transform, bool is_plain_text) {
    static const char move[] = "translate(";
    if (transform.length == 0)
        return;
    if (is_plain_text && starts_with(transform.start, move)) {
        char *end = NULL;
        double x = rounded(transform.start + strlen(move), &end);
        double y = rounded(end + (*end == ','), &end);
        if (end + 1 == transform.start + transform.length) {
            fprintf(file, " x='%g' y='%g'", x, y);
            return;
        }
    }
    fprintf(file, " transform='%.*s'", transform.length, transform.start);
}

static bool put_class(Compactor *compactor, const Style *style) {
    Text rules = {""};
    for (int i = 0; i < COUNT_OF(properties); i++) {
        size_t used = strlen(rules.s);
        if (style->values[i].length > 0 && !slice_is(style->values[i], properties[i].usual))
            snprintf(rules.s + used, sizeof rules.s - used, "%s:%.*s%s;", properties[i].name,
                     style->values[i].length, style->values[i].start,
                     strcmp(properties[i].name, "font-size") == 0 ? "px" : "");
    }
    int32_t id = id_map_add_string(&compactor->classes, rules.s);
    fprintf(compactor->file, " class='c%d'", id);
    return id >= 0;
}

/* Each of these takes what follows a tag's name, and returns where to go on, or NULL to give up. */
static const char *open_group(Compactor *compactor, const char *at) {
    if (compactor->depth + 1 == MAX_DEPTH)
        return NULL;
    Style *style = &compactor->groups[compactor->depth + 1];
    *style = compactor->groups[compactor->depth++];
    for (Attribute attribute; next_attribute(&at, &attribute);) {
        if (slice_is(attribute.name, "transform") && style->transform.length == 0)
            style->transform = attribute.value;
        else if (!take_style(style, attribute))
            return NULL;
    }
    return *at == '>' ? at : NULL;
}

static const char *end_of_element(Slice name, const char *at) {
    const char *end = strchr(at, '>');
    if (!end || end[-1] == '/')
        return end;
    end = strstr(end, text("</%.*s>", name.length, name.start).s);
    return end ? strchr(end, '>') : NULL;
}

/* gnuplot leaves texts without a letter, and paths that only move the pen. */
static bool shows_nothing(const Compactor *compactor, Slice name, const char *at) {
    for (Attribute own; slice_is(name, "path") && next_attribute(&at, &own);)
        if (slice_is(own.name, "d"))
            return strspn(own.value.start, "M0123456789., \t\r\n") >= (size_t)own.value.length;
    return slice_is(name, "title") || slice_is(name, "desc") ||
           (slice_is(name, "text") && starts_with(at, "></")) ||
           (slice_is(name, "defs") && !compactor->has_references);
}

/* An element's content, such as a text's, is copied. */
static const char *put_element(Compactor *compactor, Slice name, const char *at) {
    FILE *file = compactor->file;
    Style style = compactor->groups[compactor->depth];
    const char *end = end_of_element(name, at);
    bool is_polygon = slice_is(name, "polygon");
    if (!end || shows_nothing(compactor, name, at))
        return end;
    fprintf(file, "<%.*s", is_polygon ? 4 : name.length, is_polygon ? "path" : name.start);
    put_transform(file, style.transform, slice_is(name, "text") && *at == '>');
    for (Attribute own; next_attribute(&at, &own);) {
        if (slice_is(own.name, "transform") && style.transform.length > 0)
            return NULL;
        if (slice_is(own.name, is_polygon ? "points" : "d"))
            put_outline(file, own.value, is_polygon);
        else if (!take_style(&style, own))
            fprintf(file, " %.*s", (int)(at - own.name.start), own.name.start);
    }
    if (at > end || (is_polygon && *at != '/') || !put_class(compactor, &style))
        return NULL;
    fwrite(at, 1, (size_t)(end + 1 - at), file);
    return end;
}

static bool put_picture(Compactor *compactor, const char *svg) {
    const char *root = strstr(svg, "<svg");
    const char *at = root ? strchr(root, '>') : NULL;
    if (at)
        fwrite(root, 1, (size_t)(at + 1 - root), compactor->file);
    for (at = at ? strchr(at, '<') : NULL; at && !starts_with(at, "</svg>");) {
        Slice name = {at + 1, (int)strcspn(at + 1, " \t\r\n>")};
        at = name.start + name.length;
        if (slice_is(name, "g"))
            at = open_group(compactor, at);
        else if (slice_is(name, "/g"))
            at = compactor->depth-- > 0 ? at : NULL;
        else
            at = put_element(compactor, name, at);
        at = at ? strchr(at, '<') : NULL;
    }
    fputs("<style>", compactor->file);
    for (size_t id = 0; id < compactor->classes.count; id++)
        fprintf(compactor->file, ".c%zu{%s}", id, compactor->classes.strings[id]);
    fputs("</style></svg>\n", compactor->file);
    return at != NULL;
}

bool svg_compact(char **svg) {
    const char *first_defs_end = strstr(*svg, "</defs>");
    const char *body = first_defs_end ? first_defs_end : *svg;
    char *compact = NULL;
    size_t size = 0;
    Compactor compactor = {open_memstream(&compact, &size),
                           .has_references = strstr(body, "<use") || strstr(body, "url(#")};
    if (!compactor.file)
        return false;
    bool understood = put_picture(&compactor, *svg);
    bool written = !ferror(compactor.file);
    written = fclose(compactor.file) == 0 && written;
    id_map_free(&compactor.classes);
    free(understood && written ? *svg : compact);
    *svg = understood && written ? compact : *svg;
    return written;
}
