/* The `pace` statement: what it reads, how a thread keeps to it, and how copies are resized. */
#include "scenario/pace.h"

#include "check.h"

static Error error;
static Scenario scenario;

static void parse(const char *source) {
    scenario_free(&scenario);
    EXPECT_OK(scenario_parse(&scenario, "f.scn", source, &(Pairs){0}, &error));
}

/* When the thread ends, if each of its calls takes so long. */
static int64_t end_ns(int64_t call_ns) {
    ThreadPace thread = {0, 0};
    int64_t now_ns = 0;
    for (size_t i = 0; i < scenario.steps.count; i++) {
        const Step *step = &scenario.steps.items[i];
        int64_t host_ns = pace_begin_step(&thread, step, now_ns);
        now_ns += step->kind == OP_HOST_WORK ? host_ns : call_ns;
        pace_end_step(&thread, &scenario.pace, step, now_ns);
        now_ns = MAX(now_ns, thread.due_ns);
    }
    return now_ns;
}

static void host_time_makes_up_for_the_calls(void) {
    parse("pace Kernel = 3 us\nrepeat 100\nkernel default 1us\nhost 7us\nend");
    EXPECT(paces_calls(&scenario.pace));
    EXPECT_EQUAL(end_ns(US), MS);
    EXPECT_EQUAL(end_ns(9 * US), MS);
    EXPECT_EQUAL(end_ns(12 * US), 1200 * US);
}

static void a_wait_is_not_made_up_for(void) {
    parse("pace copy=1us\ncopy default d2h 8B pageable\nhost 50us\nsync device\nhost 50us");
    EXPECT_EQUAL(end_ns(30 * US), 160 * US);
}

static void copies_are_resized_to_their_rate(void) {
    parse("pace h2d=10GB/s pageable-h2d=40 GB/s\ncopy default h2d 10MB\ncopy default h2d 10MB\n"
          "copy default h2d 8B\ncopy default d2h 10MB\ncopy default h2d 4MB pageable");
    EXPECT(!paces_calls(&scenario.pace));
    const int64_t written[] = {10000000, 10000000, 8, 10000000, 4000000};
    const int64_t lengths_ns[] = {258 * US, 400 * US, 3 * US, 258 * US, 808 * US};
    Times times[COUNT_OF(written)];
    for (int i = 0; i < COUNT_OF(times); i++)
        times[i] = (Times){0, 0, 0, lengths_ns[i]};
    resize_copies(&scenario, written, times);
    const int64_t resized[] = {40000000, 40000000, 8, 10000000, 2 * MIB + 1};
    for (int i = 0; i < COUNT_OF(resized); i++)
        EXPECT_EQUAL(scenario.steps.items[i].bytes, resized[i]);
}

int main(void) {
    host_time_makes_up_for_the_calls();
    a_wait_is_not_made_up_for();
    copies_are_resized_to_their_rate();
    scenario_free(&scenario);
    return 0;
}
