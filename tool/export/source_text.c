/* Lines, comments and identifiers of C++, such that a scenario's text stays text. */
#include "writer.h"

#include <ctype.h>
#include <string.h>

enum { INDENT = 4, MAX_COUNTER_LENGTH = 24 };

void refuse(Writer *writer, int line, const char *reason) {
    if (!writer->failed)
        error_set(writer->error, "%s:%d: %s", writer->scenario->name, line + 1, reason);
    writer->failed = true;
}

bool is_ascii(const char *name) {
    while (isprint((unsigned char)*name))
        name++;
    return !*name;
}

static void start_line(Writer *writer) {
    if (writer->blank_due && !writer->at_block_start)
        fputc('\n', writer->file);
    writer->blank_due = writer->at_block_start = false;
}

/* A backslash at the end would make the next line a part of the comment. So would its trigraph,
 * which print_plain can complete with its question marks. */
static void end_with_comment(FILE *file, const char *comment) {
    fputs(comment[0] && !isblank((unsigned char)comment[0]) ? "// " : "//", file);
    const char *end = comment + strlen(comment);
    while (end > comment && isblank((unsigned char)end[-1]))
        end--;
    for (const char *at = comment; at < end;) {
        int length = (int)MAX(utf8_length(at), 1);
        print_plain(file, *at == '\t' ? " " : text("%.*s", length, at).s);
        at += length;
    }
    bool joins = end > comment && end[-1] == '\\';
    if (end > comment + 1 && end[-1] == '/')
        joins = end[-2] == '?' || !isprint((unsigned char)end[-2]);
    fputs(joins ? " //\n" : "\n", file);
}

void write_comment(Writer *writer, const char *comment) {
    start_line(writer);
    fprintf(writer->file, "%*s", INDENT * writer->indent, "");
    end_with_comment(writer->file, comment);
}

List list_open(FILE *file, int indent, const char *start) {
    return (List){file, INDENT * (indent + 1), fprintf(file, "%*s%s", INDENT * indent, "", start),
                  0};
}

static void add_part(List *list, const char *part, int length, int room_after) {
    if (list->count > 0 && list->column + 2 + length + room_after > LINE_WIDTH)
        list->column = fprintf(list->file, ",\n%*s", list->indent, "") - 2;
    else if (list->count > 0)
        list->column += fprintf(list->file, ", ");
    list->column += fprintf(list->file, "%.*s", length, part);
    list->count++;
}

void list_add(List *list, const char *item) {
    add_part(list, item, (int)strlen(item), 3);
}

void list_close(List *list, const char *end) {
    fprintf(list->file, "%s\n", end);
}

void write_code(Writer *writer, const char *comment, const char *format, ...) {
    char code[MAX_CODE_LENGTH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(code, sizeof code, format, arguments);
    va_end(arguments);
    if (comment &&
        INDENT * (size_t)writer->indent + strlen(code) + strlen(comment) + 4 > LINE_WIDTH) {
        write_comment(writer, comment);
        comment = NULL;
    }
    start_line(writer);
    List list = list_open(writer->file, writer->indent, "");
    const char *part = code;
    const char *arguments_of_kernel = strstr(code, ">>>(");
    if (arguments_of_kernel && list.column + (int)strlen(code) > LINE_WIDTH &&
        list.column + (arguments_of_kernel + 4 - code) <= LINE_WIDTH) {
        part = arguments_of_kernel + 4;
        fprintf(writer->file, "%.*s\n", (int)(part - code), code);
        list = list_open(writer->file, writer->indent + 1, "");
    }
    for (const char *comma = NULL; (comma = strstr(part, ", ")); part = comma + 2)
        add_part(&list, part, (int)(comma - part), 1);
    add_part(&list, part, (int)strlen(part), 0);
    fputc(comment ? ' ' : '\n', writer->file);
    if (comment)
        end_with_comment(writer->file, comment);
}

void write_pieces(Writer *writer, const Piece *pieces, int count) {
    for (const Piece *piece = pieces; piece < pieces + count; piece++) {
        Needs needs = writer->needs;
        if ((piece->when && !(needs & piece->when)) || ~needs & piece->with ||
            needs & piece->unless)
            continue;
        if (piece->text)
            fputs(piece->text, writer->file);
        writer->indent = piece->indent;
        if (piece->write)
            piece->write(writer);
    }
}

static bool is_among(const char *word, const char *words) {
    return strstr(words, text(" %s ", word).s) != NULL;
}

/* The prefix keeps a name apart from keywords, macros and the functions of CUDA and libc. */
const char *new_identifier(Writer *writer, const char *prefix, const char *name) {
    Text stem = text("%s_%s", prefix, name);
    size_t length = strlen(prefix);
    if (starts_with(name, prefix) && !isalpha((unsigned char)name[length]))
        stem = text("%s", name);
    for (const char *at = stem.s + length; *at; at++) {
        char letter = isalnum((unsigned char)*at) ? *at : '_';
        if (letter != '_' || stem.s[length - 1] != '_')
            stem.s[length++] = letter;
    }
    stem.s[length - (stem.s[length - 1] == '_')] = '\0';
    Text identifier = stem;
    for (size_t n = 2; id_map_find_string(&writer->identifiers, identifier.s) != NONE ||
                       is_among(identifier.s, " thread_local ");
         n = MAX(n + 1, n < 9 ? 0 : writer->identifiers.count))
        identifier = text("%s_%zu", stem.s, n);
    const char *own = id_map_intern(&writer->identifiers, identifier.s);
    return have_memory(writer, own != NULL) ? own : prefix;
}

/* A counter keeps its name if that is in lower case and has no underscore, which leaves few to
 * avoid: keywords, macros, libc's variables, and what the program itself has. A helper with an
 * underscore in its name need not be listed. */
static bool is_free_for_counter(const char *name) {
    static const char taken[] =
        " alignas alignof and asm auto bitand bitor bool break case catch char class compl concept"
        " const consteval constexpr constinit continue decltype default delete do double else enum"
        " explicit export extern false float for friend goto if inline int long mutable namespace"
        " new noexcept not nullptr operator or private protected public register requires restrict"
        " return short signed sizeof static struct switch template this throw true try typedef"
        " typeid typename typeof union unsigned using virtual void volatile while xor"
        " errno i386 linux unix stdin stdout stderr daylight environ optarg opterr optind optopt"
        " signgam timezone tzname dim3 std uint ulong ushort"
        " buffer captured check edge ends event gpu graph kernel me pass spin stream thread threads"
        " transfers waves zero ";
    return !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789")] &&
           strlen(name) <= MAX_COUNTER_LENGTH && !is_among(name, taken);
}

/* The other names have the loop's level, which no loop around it shares. */
Text counter_identifier(const Writer *writer, int loop) {
    const OutlineLine *line = &writer->outline->lines[loop];
    Text name = word_of(line->words, 3);
    int level = 1;
    for (int block = line->parent; block != NONE; block = writer->outline->lines[block].parent)
        level += writer->outline->lines[block].kind == REPEAT;
    if (!name.s[0])
        return level == 1 ? text("pass") : text("pass_%d", level);
    return is_free_for_counter(name.s) && id_map_find_string(&writer->identifiers, name.s) == NONE
               ? name
               : text("loop%d_%.*s", level, MAX_COUNTER_LENGTH, name.s + strspn(name.s, "_"));
}
