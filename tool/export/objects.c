/* A scenario's streams, events, buffers, graphs, threads and partitions as variables. Names that
 * differ only in their numbers become an array if a loop goes through them: s0 is then stream[0]
 * everywhere. */
#include "writer.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *prefix, *type, *star;
} kinds[OBJECT_KINDS] = {
    [STREAM] = {"stream", "cudaStream_t", ""},
    [EVENT] = {"event", "cudaEvent_t", ""},
    [EDGE] = {"edge", "cudaEvent_t", ""},
    [BUFFER] = {"buffer", "void", "*"},
    [GRAPH_EXEC] = {"graph", "cudaGraphExec_t", ""},
    [HOST_THREAD] = {"thread", NULL, ""},
    [PARTITION] = {"partition", "Partition", ""},
};

/* The legacy stream and the main thread have none. Graphs are captured one after the other, so
 * they can share the events that have one name. */
static const char *name_in(const Writer *writer, const Visit *visit, ObjectKind kind) {
    const Scenario *scenario = writer->scenario;
    const Step *step = &visit->step;
    if (kind == HOST_THREAD)
        return visit->result > 0 ? scenario->threads.strings[visit->result] : NULL;
    if (kind == GRAPH_EXEC)
        return writer->outline->graphs.strings[visit->result];
    if (kind == PARTITION) {
        int partition = step->kind == OP_STREAM_CREATE ? scenario->flags[step->stream].partition - 1
                                                       : visit->result;
        return partition != NONE ? scenario->partition_names.strings[partition] : NULL;
    }
    if (kind == STREAM)
        return step->stream > DEFAULT_STREAM ? scenario->streams.strings[step->stream] : NULL;
    if (kind == BUFFER)
        return step->buffer != NONE ? scenario->buffers.strings[step->buffer] : NULL;
    if (step->event == NONE || step->in_graph != (kind == EDGE))
        return NULL;
    const char *name = scenario->events.strings[step->event];
    return step->in_graph ? strchr(name, '/') + 1 : name;
}

static bool may_name(const OutlineLine *line, ObjectKind kind) {
    if (line->visit_count == 0)
        return false;
    if (kind == HOST_THREAD)
        return line->kind == THREAD;
    if (kind == GRAPH_EXEC)
        return line->kind == GRAPH || line->visits->step.kind == OP_GRAPH_LAUNCH;
    if (kind == PARTITION)
        return line->resource == PARTITION_RESOURCE || line->visits->step.kind == OP_STREAM_CREATE;
    return line->visits->step.kind != OP_NONE;
}

int object_in(const Writer *writer, const Visit *visit, ObjectKind kind) {
    const char *name = name_in(writer, visit, kind);
    return name ? id_map_find_string(&writer->objects[kind].names, name) : NONE;
}

/* ---- Finding the families ---- */

enum { MAX_NUMBERS = 32 };

typedef struct {
    Text pattern; /* the name with # for each number */
    int numbers[MAX_NUMBERS];
    int count;
} SplitName;

/* Digits that would not come back from an index, such as 007, stay a part of the pattern. */
static SplitName split_name(const char *name) {
    SplitName split = {{""}, {0}, 0};
    for (char *out = split.pattern.s; *name;) {
        size_t digits = strspn(name, "0123456789");
        size_t length = MAX(digits, 1);
        if (digits == 1 || (digits > 1 && digits <= 6 && name[0] != '0')) {
            split.numbers[split.count++] = (int)strtol(name, NULL, 10);
            *out++ = '#';
        } else {
            memcpy(out, name, length);
            out += length;
        }
        name += length;
    }
    return split;
}

/* The names with one pattern. */
typedef struct {
    int first, family;
    bool in_loop;
    uint32_t differ; /* a bit for each number in which they do */
} Group;

typedef struct {
    IdMap patterns;
    Group *groups;
    int *group_of; /* by name */
} Grouping;

static bool group_names(const Objects *objects, Grouping *grouping) {
    for (int n = 0; n < (int)objects->names.count; n++) {
        SplitName split = split_name(objects->names.strings[n]);
        size_t known = grouping->patterns.count;
        int g = id_map_add_string(&grouping->patterns, split.pattern.s);
        if (g < 0)
            return false;
        if (grouping->patterns.count > known)
            grouping->groups[g] = (Group){n, NONE, false, 0};
        grouping->group_of[n] = g;
        SplitName first = split_name(objects->names.strings[grouping->groups[g].first]);
        for (int i = 0; i < split.count; i++)
            grouping->groups[g].differ |= (uint32_t)(split.numbers[i] != first.numbers[i]) << i;
    }
    return true;
}

/* False if a line goes through names that have no common pattern. */
static bool find_loops(Writer *writer, ObjectKind kind, Grouping *grouping) {
    bool regular = true;
    for (int i = 0; i < writer->outline->line_count; i++) {
        const OutlineLine *line = &writer->outline->lines[i];
        for (size_t v = 1; may_name(line, kind) && v < line->visit_count; v++) {
            int first = object_in(writer, line->visits, kind);
            int other = object_in(writer, &line->visits[v], kind);
            if (first == other)
                continue;
            if (first == NONE || other == NONE) {
                refuse(writer, i,
                       "export needs this to be a stream in every pass, or an event in every pass: "
                       "rename one");
                return false;
            }
            grouping->groups[grouping->group_of[first]].in_loop = true;
            regular &= grouping->group_of[first] == grouping->group_of[other];
        }
    }
    return regular;
}

static Family *add_family(Writer *writer, Objects *objects, int first, int dimensions) {
    Family *family = &objects->families[objects->family_count++];
    *family = (Family){.first = first, .dimensions = dimensions};
    if (dimensions > 0)
        family->extents = calloc((size_t)dimensions, sizeof *family->extents);
    return have_memory(writer, dimensions == 0 || family->extents) ? family : NULL;
}

/* False if an array would have too many dimensions or cells. */
static bool place_member(Writer *writer, Objects *objects, Group *group, int n) {
    uint32_t differ = group->in_loop ? group->differ : 0;
    if (__builtin_popcount(differ) > MAX_DIMENSIONS)
        return false;
    if (!differ || group->family == NONE) {
        group->family = objects->family_count;
        if (!add_family(writer, objects, n, __builtin_popcount(differ)))
            return false;
    }
    Member *member = &objects->members[n];
    Extent *extents = objects->families[group->family].extents;
    SplitName split = split_name(objects->names.strings[n]);
    int64_t cells = 1;
    member->family = group->family;
    for (int i = 0, d = 0; extents && i < split.count; i++) {
        if (differ >> i & 1) {
            member->index[d] = split.numbers[i];
            extents[d].size = MAX(extents[d].size, split.numbers[i] + 1);
            cells *= extents[d++].size;
        }
    }
    return cells <= MAX(1000, 8 * (int64_t)objects->names.count);
}

/* The name without the numbers that are indexes. s$i and e$i say no more than the prefix does. */
static Text stem_of(const char *name, uint32_t differ, const char *prefix) {
    SplitName split = split_name(name);
    Text stem = {""};
    int i = 0;
    for (const char *at = split.pattern.s; *at; i += *at++ == '#') {
        if (*at != '#')
            stem = text("%s%c", stem.s, *at);
        else if (!(differ >> i & 1))
            stem = text("%s%d", stem.s, split.numbers[i]);
    }
    return differ && stem.s[0] == prefix[0] && !stem.s[1] ? (Text){""} : stem;
}

static void drop_families(Objects *objects) {
    while (objects->family_count > 0)
        free(objects->families[--objects->family_count].extents);
}

/* What always works: one array of all, in the order of their first use. */
static void make_one_family(Writer *writer, ObjectKind kind) {
    Objects *objects = &writer->objects[kind];
    drop_families(objects);
    Family *family = add_family(writer, objects, NONE, 1);
    if (!family)
        return;
    family->identifier = new_identifier(writer, kinds[kind].prefix, "");
    family->extents->size = (int64_t)objects->names.count;
    for (int n = 0; n < (int)objects->names.count; n++)
        objects->members[n] = (Member){0, {n}};
}

static void make_families(Writer *writer, ObjectKind kind, Grouping *grouping) {
    Objects *objects = &writer->objects[kind];
    bool regular = find_loops(writer, kind, grouping);
    for (int n = 0; regular && n < (int)objects->names.count; n++)
        regular = place_member(writer, objects, &grouping->groups[grouping->group_of[n]], n);
    if (!regular)
        make_one_family(writer, kind);
    for (int f = 0; regular && f < objects->family_count; f++) {
        Family *family = &objects->families[f];
        const Group *group = &grouping->groups[grouping->group_of[family->first]];
        Text stem = stem_of(objects->names.strings[family->first],
                            group->in_loop ? group->differ : 0, kinds[kind].prefix);
        family->identifier = new_identifier(writer, kinds[kind].prefix, stem.s);
    }
}

static void find_kind(Writer *writer, ObjectKind kind) {
    Objects *objects = &writer->objects[kind];
    for (int i = 0; i < writer->outline->line_count; i++) {
        const OutlineLine *line = &writer->outline->lines[i];
        for (size_t v = 0; may_name(line, kind) && v < line->visit_count; v++) {
            const char *name = name_in(writer, &line->visits[v], kind);
            have_memory(writer, !name || id_map_add_string(&objects->names, name) >= 0);
        }
    }
    size_t room = objects->names.count + 1;
    Grouping grouping = {{0}, calloc(room, sizeof(Group)), calloc(room, sizeof(int))};
    objects->members = calloc(room, sizeof *objects->members);
    objects->families = calloc(room, sizeof *objects->families);
    if (!writer->failed &&
        have_memory(writer, grouping.groups && grouping.group_of && objects->members &&
                                objects->families && group_names(objects, &grouping)))
        make_families(writer, kind, &grouping);
    id_map_free(&grouping.patterns);
    free(grouping.groups);
    free(grouping.group_of);
}

static void find_leaks(Writer *writer) {
    const Scenario *scenario = writer->scenario;
    Objects *buffers = &writer->objects[BUFFER];
    bool *allocated = calloc(scenario->buffers.count + 1, sizeof *allocated);
    if (!have_memory(writer, allocated != NULL))
        return;
    for (size_t i = 0; i < scenario->steps.count; i++)
        if (scenario->steps.items[i].buffer != NONE)
            allocated[scenario->steps.items[i].buffer] = scenario->steps.items[i].kind == OP_MALLOC;
    for (size_t b = 0; b < scenario->buffers.count; b++) {
        int member = id_map_find_string(&buffers->names, scenario->buffers.strings[b]);
        buffers->families[buffers->members[member].family].leaks |= allocated[b];
    }
    free(allocated);
}

void find_objects(Writer *writer) {
    for (int kind = 0; kind < OBJECT_KINDS; kind++)
        find_kind(writer, (ObjectKind)kind);
    if (!writer->failed)
        find_leaks(writer);
}

void free_objects(Writer *writer) {
    for (Objects *objects = writer->objects; objects < writer->objects + OBJECT_KINDS; objects++) {
        drop_families(objects);
        id_map_free(&objects->names);
        free(objects->members);
        free(objects->families);
    }
}

/* ---- Writing them ---- */

Family *family_in(const Writer *writer, int line, ObjectKind kind) {
    const Objects *objects = &writer->objects[kind];
    int member = object_in(writer, writer->outline->lines[line].visits, kind);
    return member == NONE ? NULL : &objects->families[objects->members[member].family];
}

static double index_of(const Writer *writer, const Visit *visit, const Field *field) {
    int member = object_in(writer, visit, field->kind);
    return writer->objects[field->kind].members[member].index[field->dimension];
}

Field index_field(int line_word, ObjectKind kind, int dimension) {
    return (Field){kinds[kind].prefix, COUNT, line_word, index_of, kind, dimension};
}

Text member_text(const Writer *writer, ObjectKind kind, int member) {
    const Member *place = &writer->objects[kind].members[member];
    const Family *family = &writer->objects[kind].families[place->family];
    Text element = text("%s", family->identifier);
    for (int d = 0; d < family->dimensions; d++)
        element = text("%s[%d]", element.s, place->index[d]);
    return element;
}

/* An array is as long as the loop whose counter is its index. */
static void ask_for_cells(Writer *writer, int line, const Field *field, Extent *extent) {
    int loop = counter_of(writer, line, field);
    const OutlineLine *source = loop == NONE ? NULL : &writer->outline->lines[loop];
    bool fits = source && !source->loops && source->visits->result == extent->size;
    if (!ask_for_room(writer, extent, fits ? passes_of(writer, loop).s : NULL))
        build_in_word(writer, line, field->word);
}

Text object_of(Writer *writer, int line, int word, ObjectKind kind, bool makes) {
    Family *family = family_in(writer, line, kind);
    if (!family)
        return text("cudaStreamLegacy");
    Text element = text("%s", family->identifier);
    for (int d = 0; d < family->dimensions; d++) {
        Field field = index_field(word, kind, d);
        element = text("%s[%s]", element.s, value_of(writer, line, &field).s);
        if (makes)
            ask_for_cells(writer, line, &field, &family->extents[d]);
    }
    return element;
}

/* Says which is which where the identifier does not. */
static void write_lost_names(Writer *writer, ObjectKind kind) {
    const Objects *objects = &writer->objects[kind];
    for (int n = 0; n < (int)objects->names.count; n++) {
        const char *name = objects->names.strings[n];
        int first = objects->families[objects->members[n].family].first;
        if (first == NONE || (first == n && !is_ascii(name)))
            write_comment(writer, text("%s is %s.", member_text(writer, kind, n).s, name).s);
    }
}

/* nvcc warns of a static variable that is assigned and never read, such as a graph that is never
 * launched. */
static bool is_assigned(const Writer *writer, ObjectKind kind) {
    return kind == GRAPH_EXEC || kind == PARTITION ||
           (kind == STREAM && writer->needs & NEEDS_PER_THREAD);
}

void write_declarations(Writer *writer) {
    for (int kind = 0; kind < OBJECT_KINDS; kind++) {
        const Objects *objects = &writer->objects[kind];
        write_lost_names(writer, (ObjectKind)kind);
        if (objects->family_count == 0 || !kinds[kind].type)
            continue;
        const char *storage = is_assigned(writer, (ObjectKind)kind) ? "" : "static ";
        List list = list_open(writer->file, 0, text("%s%s ", storage, kinds[kind].type).s);
        for (int f = 0; f < objects->family_count; f++) {
            const Family *family = &objects->families[f];
            Text item = text("%s%s", kinds[kind].star, family->identifier);
            for (int d = 0; d < family->dimensions; d++)
                item = text("%s[%s]", item.s, extent_text(writer, &family->extents[d], COUNT).s);
            list_add(&list, item.s);
        }
        list_close(&list, ";");
    }
}

void write_for_each(Writer *writer, const Family *family, const char *before, const char *after) {
    Text element = text("%s", family->identifier);
    for (int d = 0; d < family->dimensions; d++, writer->indent++) {
        int i = 'i' + d;
        write_code(writer, NULL, "for (int %c = 0; %c < %s; %c++)", i, i,
                   extent_text(writer, &family->extents[d], COUNT).s, i);
        element = text("%s[%c]", element.s, i);
    }
    write_code(writer, NULL, "%s%s%s", before, element.s, after);
    writer->indent -= family->dimensions;
}
