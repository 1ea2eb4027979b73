/* The __global__ functions of a program: one for each name, so that a profiler shows it, and for
 * each kind of body that the name is given with. tool/runner/kernels.cu has the same kinds. */
#include "writer.h"

#include <stdlib.h>
#include <string.h>

/* A body is one of these, a LoadKind, or a number of registers. */
enum { PLAIN_BODY = LOAD_NONE, DEPENDENT_BODY = LOAD_KINDS };

static bool is_load(int body) {
    return body > PLAIN_BODY && body < LOAD_KINDS;
}

/* No GPU runs out of registers at the first of their steps. */
static int body_of(const Step *step) {
    if (step->launch == LAUNCH_DEPENDENT)
        return DEPENDENT_BODY;
    return step->registers > register_steps[0] ? step->registers : step->load;
}

/* As in Writer.kernel_names. */
static Text key_of(int body, const char *label) {
    return text("%d %s", body, label);
}

static Text unnamed_function(int body) {
    if (is_load(body))
        return text("load_%s", load_words[body]);
    if (body > DEPENDENT_BODY)
        return text("spin_%d_registers", body);
    return text(body == DEPENDENT_BODY ? "dependent_spin" : "spin");
}

static Needs needs_of(int body, const char *label) {
    if (is_load(body))
        return NEEDS_LOAD(body) | NEEDS_WAVES | NEEDS_SHARED;
    if (body > DEPENDENT_BODY)
        return NEEDS_REGISTERS | NEEDS_TWINS;
    return body == DEPENDENT_BODY || label[0] ? NEEDS_TWINS : 0;
}

/* Returns its place in Writer.kernels, from 1, or 0 if there is no memory. */
static int add_function(Writer *writer, int body, const char *label, bool has_shared) {
    int id = id_map_add_string(&writer->kernel_names, key_of(body, label).s);
    if (id == (int)writer->kernels.count)
        id = id_map_add_string(&writer->kernels, label[0] ? new_identifier(writer, "kernel", label)
                                                          : unnamed_function(body).s);
    if (!have_memory(writer, id >= 0 && id < (int)writer->kernels.count))
        return 0;
    writer->needs |= needs_of(body, label);
    have_memory(writer, !has_shared ||
                            id_map_add_string(&writer->opted_in, writer->kernels.strings[id]) >= 0);
    return id + 1;
}

typedef struct {
    Field field; /* first, so that function_in finds the rest */
    int by_body[UINT8_MAX + 1];
} Functions;

static double function_in(const Writer *writer, const Visit *visit, const Field *field) {
    (void)writer;
    return ((const Functions *)field)->by_body[body_of(&visit->step)];
}

Text kernel_of(Writer *writer, int line, int word) {
    (void)word;
    const OutlineLine *source = &writer->outline->lines[line];
    const Step *first = first_step(writer, line);
    int smem = setting_word(source, "smem");
    writer->needs |= smem != NONE ? NEEDS_SHARED : 0;
    if (first->cold) {
        build_in(writer, source->parent);
        return text("cold_kernel()");
    }
    /* The first picks the function, and the second has a least value. */
    build_in_word(writer, line, setting_word(source, "registers"));
    build_in_word(writer, line, first->load == LOAD_SHARED ? smem : NONE);

    Text label = label_of(writer, line);
    Functions functions = {.field = {"kernel", first->load ? LOAD_KERNEL : SPIN_KERNEL, NONE,
                                     function_in, .dimension = NONE}};
    for (size_t v = 0; v < source->visit_count; v++) {
        int body = body_of(&source->visits[v].step);
        if (functions.by_body[body] == 0)
            functions.by_body[body] = add_function(writer, body, label.s, smem != NONE);
        writer->needs |= body != body_of(first) ? NEEDS_KERNEL_TABLE : 0;
    }
    return value_of(writer, line, &functions.field);
}

/* The most threads for which an SM has that many registers each, in its four quarters. */
static int threads_with(int registers) {
    return 65536 / 4 / (32 * ((registers + 7) / 8 * 8)) * 4 * 32;
}

static void write_function(Writer *writer, const char *name, int body) {
    Text head = text("__global__ void %s(long long ns)", name);
    Text work = text("stay_for(ns);");
    if (is_load(body)) {
        head = text("__global__ void %s(Work work)", name);
        work = text("start_block(); end_block(%s(work));", load_bodies[body]);
    } else if (body == DEPENDENT_BODY) {
        head = text("__global__ void %s(long long ns, long long early_ns)", name);
        work = text("stay_and_wait(ns, early_ns);");
    } else if (body > DEPENDENT_BODY) {
        head = text("__global__ void __launch_bounds__(%d, 1) %s(long long ns)", threads_with(body),
                    name);
        work = text("stay_with_registers(ns);");
    }
    if (writer->needs & NEEDS_DEPENDENT)
        work = text("let_next_start(); %s", work.s);
    bool fits = (body == PLAIN_BODY && !(writer->needs & NEEDS_DEPENDENT)) ||
                strlen(head.s) + strlen(work.s) + strlen(" {  }") <= LINE_WIDTH;
    fprintf(writer->file, fits ? "%s { %s }\n" : "%s {\n    %s\n}\n", head.s, work.s);
}

/* A program with no twins has spin already. */
void write_kernels(Writer *writer) {
    if (writer->needs & NEEDS_TWINS)
        write_function(writer, "spin", PLAIN_BODY);
    for (size_t k = 0; k < writer->kernels.count; k++)
        if (strcmp(writer->kernels.strings[k], "spin") != 0)
            write_function(writer, writer->kernels.strings[k],
                           (int)strtol(writer->kernel_names.strings[k], NULL, 10));
}
