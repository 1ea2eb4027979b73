/* The code for each statement that makes a call: the same call as in tool/runner/execute.cu. */
#include "writer.h"

#include <ctype.h>
#include <string.h>

/* Which form of its statement a line is. */
enum {
    ANY,
    OF_STREAM,
    OF_EVENT,
    NONBLOCKING,
    HIGH_PRIORITY,
    OF_LEAKING_ARRAY,
};

/* The first row that fits holds. {NAME} stands for a row of `parts` or `numbers`, and {NAME N}
 * also says in which word of the statement that is. */
static const struct {
    OpKind kind;
    int form;
    const char *code;
    unsigned needs;
} calls[] = {
    {OP_STREAM_CREATE, HIGH_PRIORITY,
     "CHECK(cudaStreamCreateWithPriority(&{new_stream 1}, {flags}, high_priority));",
     NEEDS_PRIORITY},
    {OP_STREAM_CREATE, NONBLOCKING, "CHECK(cudaStreamCreateWithFlags(&{new_stream 1}, {flags}));",
     0},
    {OP_STREAM_CREATE, ANY, "CHECK(cudaStreamCreate(&{new_stream 1}));", 0},
    {OP_KERNEL, ANY, "{kernel}<<<{grid}, {threads}, {smem}, {stream 1}>>>({time 2});", 0},
    {OP_COPY, ANY,
     "CHECK(cudaMemcpyAsync({to 3}, {from 3}, {bytes 3}, {direction}, {stream 1}));\n"
     "mark_end({stream 1});",
     0},
    {OP_MEMSET, ANY,
     "CHECK(cudaMemsetAsync({to 2}, 0, {bytes 2}, {stream 1}));\n"
     "mark_end({stream 1});",
     0},
    {OP_EVENT_RECORD, ANY, "CHECK(cudaEventRecord({new_event 2}, {stream 1}));", 0},
    {OP_EVENT_WAIT, ANY, "CHECK(cudaStreamWaitEvent({stream 1}, {event 2}));", 0},
    {OP_SYNC, OF_EVENT, "CHECK(cudaEventSynchronize({event 1}));", 0},
    {OP_SYNC, OF_STREAM, "CHECK(cudaStreamSynchronize({stream 1}));", 0},
    {OP_SYNC, ANY, "CHECK(cudaDeviceSynchronize());", 0},
    {OP_HOST_WORK, ANY, "host_work({time 1});", NEEDS_HOST_WORK},
    {OP_CALLBACK, ANY, "CHECK(cudaLaunchHostFunc({stream 1}, host_function, (void *)({time 2})));",
     NEEDS_HOST_WORK | NEEDS_HOST_FUNCTION},
    {OP_MALLOC, ANY, "CHECK(cudaMalloc(&{new_buffer 1}, {bytes 2}));", 0},
    {OP_FREE, OF_LEAKING_ARRAY, "CHECK(cudaFree({buffer 1}));\n{buffer 1} = NULL;", 0},
    {OP_FREE, ANY, "CHECK(cudaFree({buffer 1}));", 0},
    {OP_GRAPH_LAUNCH, ANY, "CHECK(cudaGraphLaunch({graph 2}, {stream 1}));", 0},
};

static const Step *step_of(const Writer *writer, int line) {
    return &writer->outline->lines[line].visits->step;
}

static bool has_form(const Writer *writer, int line, int form) {
    const Step *step = step_of(writer, line);
    StreamFlags flags = writer->scenario->flags[MAX(step->stream, 0)];
    switch (form) {
    case OF_STREAM:
        return step->stream != NONE;
    case OF_EVENT:
        return step->event != NONE;
    case NONBLOCKING:
        return flags.nonblocking;
    case HIGH_PRIORITY:
        return flags.priority < 0;
    case OF_LEAKING_ARRAY:
        return family_in(writer, line, BUFFER)->leaks &&
               family_in(writer, line, BUFFER)->dimensions > 0;
    default:
        return true;
    }
}

static int find_call(const Writer *writer, int line) {
    for (int row = 0; row < COUNT_OF(calls); row++)
        if (calls[row].kind == step_of(writer, line)->kind &&
            has_form(writer, line, calls[row].form))
            return row;
    return NONE;
}

/* ---- Numbers. One whose word the code does not give is a setting of its name ---- */

#define STEP_NUMBER(function, member)                                                              \
    static double function(const Writer *writer, const Visit *visit, const Field *field) {         \
        (void)writer, (void)field;                                                                 \
        return (double)visit->step.member;                                                         \
    }
STEP_NUMBER(time_in, ns)
STEP_NUMBER(bytes_in, bytes)
STEP_NUMBER(blocks_in, blocks)
STEP_NUMBER(waves_in, waves)
STEP_NUMBER(threads_in, threads)
STEP_NUMBER(shared_bytes_in, shared_bytes)

static const Field numbers[] = {
    {"time", TIME, .of = time_in},        {"bytes", SIZE, .of = bytes_in},
    {"blocks", COUNT, .of = blocks_in},   {"waves", REAL, .of = waves_in},
    {"threads", COUNT, .of = threads_in}, {"smem", SIZE, .of = shared_bytes_in},
};

static Text number_of(Writer *writer, int line, const char *name, int word) {
    int row = 0;
    while (row < COUNT_OF(numbers) - 1 && strcmp(numbers[row].name, name) != 0)
        row++;
    Field field = numbers[row];
    field.word = word != NONE ? word : setting_word(&writer->outline->lines[line], name);
    field.dimension = NONE;
    return value_of(writer, line, &field);
}

/* ---- The other parts ---- */

static Text flags_of(Writer *writer, int line, int word) {
    (void)word;
    return text(has_form(writer, line, NONBLOCKING) ? "cudaStreamNonBlocking"
                                                    : "cudaStreamDefault");
}

/* One name for all passes: without its digits, if a counter is among them. */
static Text label_of(Writer *writer, int line) {
    const OutlineLine *source = &writer->outline->lines[line];
    int word = setting_word(source, "name");
    Text label = word == NONE ? (Text){""} : word_of(source->words, word);
    keep_word(writer, line, word);
    if (word_has_counter(source, word)) {
        char *out = label.s;
        for (const char *at = label.s; *at; at++)
            if (!isdigit((unsigned char)*at))
                *out++ = *at;
        *out = '\0';
    }
    return label;
}

/* A name gets a function of its own, so that a profiler shows it. */
static Text kernel_of(Writer *writer, int line, int word) {
    (void)word;
    bool has_shared = setting_word(&writer->outline->lines[line], "smem") != NONE;
    writer->needs |= has_shared ? NEEDS_SHARED : 0;
    if (step_of(writer, line)->cold) {
        build_in(writer, writer->outline->lines[line].parent);
        return text("cold_kernel()");
    }
    Text label = label_of(writer, line);
    const char *function = "spin";
    if (label.s[0]) {
        int id = id_map_add_string(&writer->kernel_names, label.s);
        if (id == (int)writer->kernels.count)
            id = id_map_add_string(&writer->kernels, new_identifier(writer, "kernel", label.s));
        if (have_memory(writer, id >= 0 && id < (int)writer->kernels.count))
            function = writer->kernels.strings[id];
        writer->needs |= NEEDS_TWINS;
    }
    have_memory(writer, !has_shared || id_map_add_string(&writer->opted_in, function) >= 0);
    return text("%s", function);
}

static Text grid_of(Writer *writer, int line, int word) {
    if (step_of(writer, line)->waves == 0)
        return number_of(writer, line, "blocks", word);
    writer->needs |= NEEDS_WAVES;
    Text shared = number_of(writer, line, "smem", word);
    return text("waves(%s, %s%s)", number_of(writer, line, "waves", word).s,
                number_of(writer, line, "threads", word).s,
                strcmp(shared.s, "0") == 0 ? "" : text(", %s", shared.s).s);
}

const char *const transfer_buffer_names[2][MEMORY_KINDS] = {{"d_in", "h_in", "pageable_in"},
                                                            {"d_out", "h_out", "pageable_out"}};

static Text transfer_buffer(Writer *writer, int line, int word, bool d2h, bool on_host) {
    const OutlineLine *source = &writer->outline->lines[line];
    int memory = on_host ? PINNED + source->visits->step.pageable : ON_DEVICE;
    if (!ask_for_room(writer, &writer->transfer_buffers[d2h][memory],
                      word_has_counter(source, word) ? NULL
                                                     : number_of(writer, line, "bytes", word).s))
        build_in_word(writer, line, word);
    writer->needs |= memory == PAGEABLE ? NEEDS_PAGEABLE : 0;
    return text("%s", transfer_buffer_names[d2h][memory]);
}

static Text target_of(Writer *writer, int line, int word) {
    bool d2h = step_of(writer, line)->direction == COPY_D2H;
    return transfer_buffer(writer, line, word, d2h, d2h);
}

static Text source_of(Writer *writer, int line, int word) {
    bool h2d = step_of(writer, line)->direction == COPY_H2D;
    return transfer_buffer(writer, line, word, !h2d, h2d);
}

static Text direction_of(Writer *writer, int line, int word) {
    static const char *const directions[] = {
        [COPY_H2D] = "HostToDevice", [COPY_D2H] = "DeviceToHost", [COPY_D2D] = "DeviceToDevice"};
    (void)word;
    return text("cudaMemcpy%s", directions[step_of(writer, line)->direction]);
}

static const struct {
    const char *name;
    Text (*write)(Writer *writer, int line, int word); /* NULL for an object */
    ObjectKind kind;
    bool makes;
} parts[] = {
    {"stream", .kind = STREAM},
    {"new_stream", .kind = STREAM, .makes = true},
    {"event", .kind = EVENT},
    {"new_event", .kind = EVENT, .makes = true},
    {"buffer", .kind = BUFFER},
    {"new_buffer", .kind = BUFFER, .makes = true},
    {"graph", .kind = GRAPH_EXEC},
    {"flags", .write = flags_of},
    {"kernel", .write = kernel_of},
    {"grid", .write = grid_of},
    {"to", .write = target_of},
    {"from", .write = source_of},
    {"direction", .write = direction_of},
};

/* `inside` is what stands between the braces. */
static Text part_of(Writer *writer, int line, const char *inside) {
    Text name = word_of(inside, 0);
    int word = strchr(inside, ' ') ? word_of(inside, 1).s[0] - '0' : NONE;
    for (int row = 0; row < COUNT_OF(parts); row++) {
        if (strcmp(parts[row].name, name.s) != 0)
            continue;
        bool is_edge = parts[row].kind == EVENT && step_of(writer, line)->in_graph;
        return parts[row].write ? parts[row].write(writer, line, word)
                                : object_of(writer, line, word, is_edge ? EDGE : parts[row].kind,
                                            parts[row].makes);
    }
    return number_of(writer, line, name.s, word);
}

static bool marks_start(const Writer *writer, int line) {
    return writer->lines[line].is_first_transfer && writer->needs & NEEDS_ONE_CLOCK;
}

bool is_one_statement(const Writer *writer, int line) {
    int row = find_call(writer, line);
    return row != NONE && !strchr(calls[row].code, '\n');
}

void write_call(Writer *writer, int line) {
    const OutlineLine *source = &writer->outline->lines[line];
    int row = find_call(writer, line);
    if (row == NONE) {
        refuse(writer, line, text("export cannot write '%s'", word_of(source->words, 0).s).s);
        return;
    }
    writer->needs |= calls[row].needs;
    const Step *step = step_of(writer, line);
    Text label = label_of(writer, line);
    const char *comment = source->comment;
    if (label.s[0] && (step->kind != OP_KERNEL || step->cold || !is_ascii(label.s))) {
        if (comment)
            write_comment(writer, comment);
        comment = label.s;
    }
    if (marks_start(writer, line))
        write_code(writer, NULL, "mark_start();");
    char code[8 * sizeof(Text)] = "";
    size_t used = 0;
    for (const char *at = calls[row].code; used > 0 || *at;) {
        if (*at == '{') {
            int length = (int)strcspn(++at, "}");
            used += (size_t)snprintf(code + used, sizeof code - used, "%s",
                                     part_of(writer, line, text("%.*s", length, at).s).s);
            at += length + 1;
        } else if (*at && *at != '\n') {
            code[used++] = *at++;
        } else {
            write_code(writer, comment, "%.*s", (int)used, code);
            comment = NULL;
            used = 0;
            at += *at == '\n';
        }
    }
}
