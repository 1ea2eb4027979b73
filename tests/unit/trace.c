#include "trace.h"

#include "check.h"
#include "files.h"
#include "text.h"

#define TOP "# format: streamscope-trace\n# format_version: 1\n"

static Error error;

static int64_t maybe(int64_t value) {
    return random_below(4) ? value : UNKNOWN;
}

static Trace random_trace(int count) {
    Trace trace = {0};
    EXPECT_OK(pairs_set(&trace.meta, "gpu", "A \"GPU\", perhaps", &error));
    for (int i = 0; i < count; i++) {
        Op op = op_of_kind((OpKind)(OP_KERNEL + random_below(OP_HOST_WORK)));
        Text name = text("=f<%d, \"x\">()", (int)random_below(100));
        op.name = name.s;
        int64_t *numbers[] = {&op.process,      &op.device, &op.context, &op.stream,
                              &op.thread,       &op.blocks, &op.threads, &op.registers,
                              &op.shared_bytes, &op.bytes,  &op.event,   &op.queue,
                              &op.correlation};
        for (int n = 0; n < COUNT_OF(numbers); n++)
            *numbers[n] = maybe(random_below(2000));
        op.priority = maybe(-random_below(6));
        op.call_start_ns = maybe(random_below(SECOND) - MS);
        op.call_end_ns =
            op.call_start_ns == UNKNOWN ? UNKNOWN : op.call_start_ns + random_below(MS);
        op.start_ns = maybe(1700000000000000001 + random_below(SECOND));
        op.end_ns = op.start_ns == UNKNOWN ? UNKNOWN : op.start_ns + random_below(MS);
        op.direction = (uint8_t)random_below(COPY_PEER + 1);
        op.host_memory = (uint8_t)random_below(MEMORY_MANAGED + 1);
        op.stream_type = (uint8_t)random_below(STREAM_PER_THREAD + 1);
        op.timing = (uint8_t)random_below(TIMED_BY_MODEL + 1);
        EXPECT_OK(trace_add(&trace, &op, &error));
    }
    return trace;
}

static void every_field_comes_back(void) {
    for (int round = 0; round < 50; round++) {
        Trace written = random_trace(round * 7);
        Trace read = {0};
        EXPECT_OK(trace_write(&written, "trace.csv", &error));
        EXPECT_OK(trace_read(&read, "trace.csv", &error));
        EXPECT_EQUAL(read.meta.count, 1);
        EXPECT_TEXT(pairs_get(&read.meta, "gpu"), "A \"GPU\", perhaps");
        EXPECT_EQUAL(read.op_count, written.op_count);
        for (size_t i = 0; i < read.op_count; i++) {
            EXPECT_TEXT(read.ops[i].name, written.ops[i].name);
            read.ops[i].name = written.ops[i].name;
            EXPECT(memcmp(&read.ops[i], &written.ops[i], offsetof(Op, timing) + 1) == 0);
        }
        trace_free(&written);
        trace_free(&read);
    }
}

static void a_cut_file_never_reads_as_a_shorter_trace(void) {
    Trace whole = random_trace(4);
    char *content = NULL;
    size_t size = 0;
    EXPECT_OK(trace_write(&whole, "whole.csv", &error));
    EXPECT_OK(read_file("whole.csv", &content, &size, &error));
    /* Cut within its last cell, a row looks like one that leaves that cell empty. */
    for (size_t length = (size_t)(strrchr(content, ',') - content); length > 0; length--) {
        Trace cut = {0};
        content[length] = '\0';
        write_text("cut.csv", content);
        EXPECT_FAILS(trace_read(&cut, "cut.csv", &error), "cut.csv");
        trace_free(&cut);
    }
    free(content);
    trace_free(&whole);
}

static void damage_never_crashes_the_reader(void) {
    Trace whole = random_trace(5);
    EXPECT_OK(trace_write(&whole, "whole.csv", &error));
    for (int round = 0; round < 3000; round++) {
        char *content = NULL;
        size_t size = 0;
        EXPECT_OK(read_file("whole.csv", &content, &size, &error));
        for (int n = 0; n < 3; n++) {
            char replacement = ",\"\n\r#%:9-\xC2"[random_below(10)];
            content[random_below((int64_t)size)] = replacement;
        }
        write_text("damaged.csv", content);
        Trace damaged = {0};
        if (!trace_read(&damaged, "damaged.csv", &error))
            EXPECT_CONTAINS(error.message, "damaged.csv");
        trace_free(&damaged);
        free(content);
    }
    trace_free(&whole);
}

static void columns_may_be_missing_or_extra(void) {
    Trace trace = {0};
    write_text("few.csv", TOP "note,end_ns,start_ns,kind\nx,,,sync\ny,9,4,Kernel\n");
    EXPECT_OK(trace_read(&trace, "few.csv", &error));
    const Op *kernel = trace_work(&trace, 0);
    EXPECT(kernel && kernel->id == 2 && kernel->start_ns == 4 && kernel->stream == UNKNOWN);
    EXPECT(!trace_work(&trace, 1));
    trace_free(&trace);
}

static void names_what_is_wrong(void) {
    const char *cases[][2] = {
        {"kind,start_ns,end_ns\n", "lacks the line '# format: streamscope-trace'"},
        {"# format: streamscope-trace\n# format_version: 2\nstart_ns\n", "format version 2"},
        {TOP "kind,start_ns,end_ns\nkernal,1,2\n",
         "bad.csv:4: kind is 'kernal', and must be one of kernel"},
        {TOP "kind,start_ns,end_ns\nkernel,1.2E+09,2\n", "start_ns is '1.2E+09'"},
        {TOP "kind,start_ns,end_ns\nkernel,5,2\n", "end_ns is before start_ns"},
        {TOP "kind,start_ns,end_ns\nkernel,5,\n", "only one of start_ns and end_ns"},
        {TOP "kind,start_ns,end_ns\nkernel,-9000000000000000000,5\n", "out of range"},
        {TOP "start_ns,end_ns\n1,2\n", "kind is empty or missing"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Trace trace = {0};
        write_text("bad.csv", cases[i][0]);
        EXPECT_FAILS(trace_read(&trace, "bad.csv", &error), cases[i][1]);
        trace_free(&trace);
    }
}

static void blocks_that_meet_have_different_slots(void) {
    Trace trace = {0};
    Trace read = {0};
    for (int i = 0; i < 300; i++) {
        Block block = {.op = 1, .stream = 2, .index = i, .sm = 3 * random_below(5)};
        block.start_ns = random_below(1000);
        block.end_ns = block.start_ns + 1 + random_below(80);
        EXPECT_OK(trace_add_block(&trace, &block, &error));
    }
    EXPECT_OK(trace_assign_slots(&trace, &error));
    for (const Block *a = trace.blocks; a < trace.blocks + 300; a++) {
        int64_t met = 0;
        for (const Block *b = trace.blocks; b < a; b++) {
            bool meet = a->sm == b->sm && a->start_ns < b->end_ns && b->start_ns < a->end_ns;
            EXPECT(!meet || a->slot != b->slot);
            met += meet;
        }
        EXPECT_WITHIN(a->slot, 0, met);
    }
    EXPECT_OK(trace_write_blocks(&trace, "blocks.csv", &error));
    EXPECT_OK(trace_read_blocks(&read, "blocks.csv", &error));
    EXPECT(read.block_count == 300 && memcmp(read.blocks, trace.blocks, 300 * sizeof(Block)) == 0);
    trace_free(&trace);
    trace_free(&read);
}

int main(void) {
    every_field_comes_back();
    a_cut_file_never_reads_as_a_shorter_trace();
    damage_never_crashes_the_reader();
    columns_may_be_missing_or_extra();
    names_what_is_wrong();
    blocks_that_meet_have_different_slots();
    return 0;
}
