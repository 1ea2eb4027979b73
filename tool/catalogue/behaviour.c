#include "behaviour.h"

#include "files.h"
#include "scenario/resource_limits.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_NAME_BYTES = 63, MAX_FIELD_BYTES = 400 /* as much as a picture's text holds */ };

const char *const case_names[CASE_COUNT] = {"broken", "fixed"};
const char *const field_names[FIELD_COUNT] = {"title",   "link", "symptom", "fix",
                                              "control", "note", "slower"};

static const char ending[] = ".scn";

const char *case_label(CaseKind kind, const char *control) {
    if (kind == CASE_BROKEN)
        return "As reported";
    return control[0] ? "Control" : "With the fix";
}

bool is_web_link(const char *link) {
    return (strncasecmp(link, "https://", 8) == 0 || strncasecmp(link, "http://", 7) == 0) &&
           !strpbrk(link, " \t");
}

static const char *skip_blanks(const char *at) {
    static const char no_break_space[] = "\u00A0";
    for (;;) {
        at += strspn(at, " \t");
        if (!starts_with(at, no_break_space))
            return at;
        at += strlen(no_break_space);
    }
}

/* The field that a comment starts, or FIELD_COUNT. It moves *at past the colon. */
static BehaviourField take_key(const char **at) {
    for (int f = 0; f < FIELD_COUNT; f++) {
        size_t length = strlen(field_names[f]);
        if (strncasecmp(*at, field_names[f], length) == 0 && *skip_blanks(*at + length) == ':') {
            *at = skip_blanks(skip_blanks(*at + length) + 1);
            return (BehaviourField)f;
        }
    }
    return FIELD_COUNT;
}

static bool add_words(Text *field, const char *words, Error *error) {
    size_t length = strcspn(words, "\r\n");
    while (length > 0 && strchr(" \t", words[length - 1]))
        length--;
    if (strlen(field->s) + length >= MAX_FIELD_BYTES)
        return FAIL(error, "this text passes the limit of %d bytes", MAX_FIELD_BYTES);
    *field = text("%s%s%.*s", field->s, field->s[0] ? " " : "", (int)length, words);
    return true;
}

/* A comment without a key goes on with the field above it, until an empty one. */
static bool read_comment(Behaviour *behaviour, const char *comment, BehaviourField *open,
                         Error *error) {
    if (strchr("\r\n", *comment)) {
        *open = FIELD_COUNT;
        return true;
    }
    BehaviourField field = take_key(&comment);
    if (field != FIELD_COUNT && behaviour->fields[field].s[0])
        return FAIL(error, "there is a '# %s:' above", field_names[field]);
    if (field != FIELD_COUNT)
        *open = field;
    return *open == FIELD_COUNT || add_words(&behaviour->fields[*open], comment, error);
}

static bool check_fields(Behaviour *behaviour, Error *error) {
    const BehaviourField required[] = {FIELD_TITLE, FIELD_SYMPTOM, FIELD_FIX};
    for (int i = 0; i < COUNT_OF(required); i++)
        if (!behaviour->fields[required[i]].s[0])
            return FAIL(error, "%s needs a line '# %s: ...' above its first statement",
                        behaviour->file.s, field_names[required[i]]);
    const char *slower = behaviour->fields[FIELD_SLOWER].s;
    /* A control may be the slower case, where the symptom is that it is not slower by much. */
    int least = behaviour->fields[FIELD_CONTROL].s[0] ? 0 : 1;
    return !slower[0] || (parse_number(slower, &behaviour->slower) && behaviour->slower > least) ||
           FAIL(error, "%s: '# slower:' needs a number above %d, such as 1.5, not '%s'",
                behaviour->file.s, least, slower);
}

bool behaviour_read_fields(Behaviour *behaviour, Error *error) {
    const char *at = behaviour->source + bom_length(behaviour->source);
    BehaviourField open = FIELD_COUNT;
    for (int line = 1; *(at = skip_blanks(at)) && strchr("#\r\n", *at); line++) {
        if (!read_comment(behaviour, skip_blanks(at + strspn(at, "#")), &open, error))
            return FAIL(error, "%s:%d: %s", behaviour->file.s, line, error->message);
        at += strcspn(at, "\r\n");
        at += *at == '\r';
        at += *at == '\n';
    }
    return check_fields(behaviour, error);
}

static size_t length_without_ending(const char *name) {
    size_t length = strlen(name);
    bool has_it =
        length > strlen(ending) && strcasecmp(name + length - strlen(ending), ending) == 0;
    return has_it ? length - strlen(ending) : length;
}

/* A case that claims nothing would pass on any GPU. */
static bool read_case(Behaviour *behaviour, CaseKind kind, Error *error) {
    Scenario *scenario = &behaviour->cases[kind];
    Pairs *settings = &behaviour->settings[kind];
    int64_t totals[TOTAL_COUNT];
    return pairs_set(settings, "fixed", kind == CASE_FIXED ? "yes" : "no", error) &&
           scenario_parse(scenario, behaviour->file.s, behaviour->source, settings, error) &&
           scenario_fit(scenario, NULL, FOR_RUN, totals, error) &&
           (scenario->expectation_count > 0 || behaviour->slower > 0 ||
            FAIL(error, "%s: the %s case needs an 'expect' line, or the file a '# slower:'",
                 behaviour->file.s, case_names[kind]));
}

static bool check_name(const Behaviours *behaviours, const Behaviour *added, Error *error) {
    if (!is_plain_name(added->name.s) || strlen(added->name.s) > MAX_NAME_BYTES)
        return FAIL(error, "rename %s to have up to %d letters, digits, _ and - before %s",
                    added->file.s, MAX_NAME_BYTES, ending);
    for (const Behaviour *earlier = behaviours->items; earlier < added; earlier++)
        if (strcasecmp(earlier->name.s, added->name.s) == 0)
            return FAIL(error, "%s and %s have one name", earlier->file.s, added->file.s);
    return true;
}

static bool add_file(Behaviours *behaviours, const char *file, Error *error) {
    if (behaviours->count == MAX_BEHAVIOURS)
        return FAIL(error, "%s is past the limit of %d scenarios", file, MAX_BEHAVIOURS);
    if (!RESERVE(behaviours->items, behaviours->capacity, behaviours->count + 1))
        return OUT_OF_MEMORY(error);
    Behaviour *added = &behaviours->items[behaviours->count++];
    const char *name = base_name(file);
    *added = (Behaviour){.name = text("%.*s", (int)length_without_ending(name), name),
                         .file = path("%s", file)};
    return scenario_load(file, &added->source, error) && check_name(behaviours, added, error) &&
           behaviour_read_fields(added, error) && read_case(added, CASE_BROKEN, error) &&
           read_case(added, CASE_FIXED, error);
}

static int is_scenario(const struct dirent *entry) {
    return entry->d_name[0] != '.' && length_without_ending(entry->d_name) < strlen(entry->d_name);
}

bool behaviours_read(Behaviours *behaviours, const char *file_or_folder, Error *error) {
    if (!is_folder(file_or_folder))
        return add_file(behaviours, file_or_folder, error);
    struct dirent **entries = NULL;
    int count = scandir(file_or_folder, &entries, is_scenario, alphasort);
    if (count < 0)
        return FAIL(error, "cannot open the folder %s: %s", file_or_folder, strerror(errno));
    bool ok = count > 0 || FAIL(error, "%s holds no %s file", file_or_folder, ending);
    for (int i = 0; i < count; i++) {
        ok = ok && add_file(behaviours, path("%s/%s", file_or_folder, entries[i]->d_name).s, error);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

void behaviours_free(Behaviours *behaviours) {
    for (size_t i = 0; i < behaviours->count; i++) {
        free(behaviours->items[i].source);
        for (int kind = 0; kind < CASE_COUNT; kind++) {
            pairs_free(&behaviours->items[i].settings[kind]);
            scenario_free(&behaviours->items[i].cases[kind]);
        }
    }
    free(behaviours->items);
    *behaviours = (Behaviours){0};
}
