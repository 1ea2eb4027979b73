/* C++ kernels have names of hundreds of letters, of which a few tell them apart. */
#include "explain.h"

#include <ctype.h>
#include <string.h>

enum { WANTED_LENGTH = 60, MAX_DEPTH = 4, MAX_READ_BYTES = 16384 };

typedef struct {
    Text text;
    size_t length;
    size_t word[MAX_DEPTH + 1]; /* where the present qualified name starts, at each depth */
    int depth, max_depth;
    bool names_only; /* leaves out the numbers and flags among a template's arguments */
} ShortNameWriter;

static void cut_to(ShortNameWriter *writer, size_t length) {
    writer->length = length;
    writer->text.s[length] = '\0';
}

static void put(ShortNameWriter *writer, const char *letters, size_t count) {
    count = MIN(count, sizeof writer->text.s - 1 - writer->length);
    memcpy(writer->text.s + writer->length, letters, count);
    cut_to(writer, writer->length + count);
}

/* What follows the bracket that closes the one at `at`. */
static const char *skip_group(const char *at, const char *end) {
    int depth = 0;
    do {
        depth +=
            (*at == '(' || *at == '{' || *at == '[') - (*at == ')' || *at == '}' || *at == ']');
        at++;
    } while (at < end && depth > 0);
    return at;
}

static bool is_value(const char *word) {
    return !word[0] || isdigit((unsigned char)word[0]) || word[0] == '-' ||
           strcmp(word, "true") == 0 || strcmp(word, "false") == 0;
}

static void end_argument(ShortNameWriter *writer, char separator) {
    size_t word = writer->word[writer->depth];
    bool dropped = writer->names_only && is_value(writer->text.s + word);
    cut_to(writer, dropped ? word : writer->length);
    if (separator == ',' && !dropped)
        put(writer, ", ", 2);
    if (separator == '>' && ends_with(writer->text.s, ", "))
        cut_to(writer, writer->length - 2);
    if (separator == '>' && ends_with(writer->text.s, "<"))
        cut_to(writer, writer->length - 1);
    else if (separator == '>')
        put(writer, ">", 1);
    writer->word[writer->depth] = writer->length;
}

static void put_letter(ShortNameWriter *writer, const char *at) {
    writer->depth += *at == '<';
    if (writer->depth <= writer->max_depth) {
        if (writer->depth > 0 && (*at == ',' || *at == '>'))
            end_argument(writer, *at);
        else if (*at != ' ' ||
                 (writer->length > writer->word[writer->depth] && isalpha((unsigned char)at[1])))
            put(writer, at, 1);
        if (*at == '<')
            writer->word[writer->depth] = writer->length;
    }
    writer->depth -= *at == '>' && writer->depth > 0;
}

/* A lambda has no name, so the function that holds it stands for it. */
static bool names_nothing(const char *after_scope) {
    return after_scope[0] == '{' || after_scope[0] == '[';
}

static Text shortened(const char *name, int max_depth, bool names_only) {
    ShortNameWriter writer = {.max_depth = max_depth, .names_only = names_only};
    const char *end = name + strnlen(name, MAX_READ_BYTES);
    for (const char *at = name; at < end;) {
        if (*at == '(' || *at == '{' || starts_with(at, "[lambda")) {
            at = skip_group(at, end);
            at += starts_with(at, " const") ? strlen(" const") : 0;
        } else if (starts_with(at, "::operator(") || starts_with(at, "::operator (")) {
            at += strlen("::operator");
        } else if (starts_with(at, "::")) {
            at += 2;
            if (writer.depth <= max_depth && !names_nothing(at))
                cut_to(&writer, writer.word[writer.depth]);
        } else {
            put_letter(&writer, at++);
        }
    }
    return writer.text;
}

static bool is_cpp(const char *name) {
    const char *bracket = strchr(name, '(');
    return starts_with(name, "void ") || strstr(name, "::") ||
           (bracket && bracket > name && ends_with(name, ")") &&
            strcspn(name, " ") > (size_t)(bracket - name));
}

Text short_kernel_name(const char *name) {
    if (!is_cpp(name))
        return text("%s", name);
    const char *own = name + (starts_with(name, "void ") ? strlen("void ") : 0);
    Text brief = shortened(own, MAX_DEPTH, false);
    for (int depth = MAX_DEPTH; depth > 0 && strlen(brief.s) > WANTED_LENGTH; depth--)
        brief = shortened(own, depth, true);
    return brief.s[0] ? brief : text("%s", name);
}
