/* A profiler's named intervals, without what differs from one occurrence to the next. */
#include "assemble.h"

#include "files.h"

#include <string.h>

/* Python's frames of C functions say where their object lay, and other frames may have a folder of
 * the traced host: "<built-in method item of Tensor object at 0x7f3a>", "/home/x/a.py(3): f". */
static const char *frame_name(const char *name, Text *room) {
    const char *address = name[0] == '<' ? strstr(name, " object at 0x") : NULL;
    if (!address)
        return name[0] == '/' ? base_name(name) : name;
    size_t length = MIN((size_t)(address - name), sizeof room->s - 2);
    memcpy(room->s, name, length);
    memcpy(room->s + length, ">", 2);
    return room->s;
}

/* PyTorch's emit_nvtx numbers its operators: "aten::to, seq = 3, op_id = 998949". */
static const char *numbers_in(const char *name) {
    for (const char *at = strstr(name, ", "); at; at = strstr(at + 1, ", "))
        if (starts_with(at, ", seq = ") || starts_with(at, ", op_id = ") ||
            starts_with(at, ", sizes = "))
            return at;
    return NULL;
}

/* Libraries annotate their own functions, and old versions of PyTorch call its annotations
 * operators: "ProfilerStep#5", "enumerate(DataLoader)#...". */
static RangeKind kind_by_name(RangeKind kind, const char *name, bool was_numbered) {
    if (kind == RANGE_FRAME)
        return kind;
    if (strstr(name, "::") || starts_with(name, "nccl"))
        return RANGE_OPERATOR;
    if (strchr(name, '#'))
        return RANGE_ANNOTATION;
    return was_numbered ? RANGE_OPERATOR : kind;
}

void assemble_range(Assembler *assembler, RangeKind kind, const Op *range) {
    if (assembler->failed || !is_interval(range->start_ns, range->end_ns) || !range->name[0])
        return;
    Op plain = *range;
    Text room;
    const char *numbers = kind == RANGE_ANNOTATION ? numbers_in(plain.name) : NULL;
    if (numbers) {
        room = text("%.*s", (int)MIN(numbers - plain.name, 400), plain.name);
        plain.name = room.s;
    } else if (kind == RANGE_FRAME) {
        plain.name = frame_name(plain.name, &room);
    }
    kind = kind_by_name(kind, plain.name, numbers != NULL);
    assembler->failed |= !trace_add_range(assembler->trace, kind, &plain, assembler->error);
}
