/* The parts of the views that have an exact answer. The waits here are made up, so that nothing
 * depends on the explainer. */
#include "check.h"

#include "render/json.h"
#include "render/lanes.h"
#include "render/trace_view.h"
#include "render/words.h"

#include <math.h>

static Error error;
static const int64_t origin = INT64_C(1766000000000000000);

static void add_kernel(Trace *trace, int64_t stream, int64_t start_ns, int64_t end_ns) {
    Op op = op_of_kind(OP_KERNEL);
    op.stream = stream;
    op.start_ns = origin + start_ns;
    op.end_ns = origin + end_ns;
    EXPECT_OK(trace_add(trace, &op, &error));
}

static void add_wait(Overview *overview, int32_t row, Window when, Cause cause, bool proved) {
    Explanation *explanation = &overview->devices[0].explanation;
    Wait *waits = realloc(explanation->waits, (explanation->wait_count + 1) * sizeof *waits);
    EXPECT(waits);
    explanation->waits = waits;
    waits[explanation->wait_count++] = (Wait){
        origin + when.from_ns, origin + when.to_ns, row, NO_ROW, (uint8_t)cause, proved, true};
}

static void hostile_text_is_made_safe(void) {
    EXPECT_TEXT(plain_text("µ→😀 \"x\"").s, "µ→😀 \"x\"");
    EXPECT_TEXT(plain_text("\033[2J\n\x7F\xC2\x9B").s, "?[2J???");
    EXPECT_TEXT(plain_text("\xED\xA0\x80 \xE0\x80\x80 \xF4\x90\x80\x80 \xEF\xBF\xBF \xFF").s,
                "??? ??? ???? ? ?");
    EXPECT_TEXT(plain_text((const char[]){'\xE2', '\x80', '\xAE', 0}).s, "?");
    EXPECT_TEXT(plain_cut("äöüß", 4).s, "äöüß");
    EXPECT_TEXT(plain_cut("äöüßx", 4).s, "äöü…");
    EXPECT_TEXT(gnuplot_cell("f<a, \"b\">\\033", 40).s, "f<a; 'b'>/033");
    char endless[2001] = "";
    for (int i = 0; i < 2000; i++)
        endless[i] = "é"[i % 2];
    EXPECT(ends_with(plain_text(endless).s, "é…"));
}

static void moments_have_the_digits_that_they_need(void) {
    EXPECT_TEXT(moment_text(0, 5).s, "0");
    EXPECT_TEXT(moment_text(930120, 9301).s, "930 µs");
    EXPECT_TEXT(moment_text(100 * SECOND + 20 * US, 200).s, "100.00002 s");
    EXPECT_TEXT(moment_text(1001, 0).s, "1.001 µs");
}

static void causes_have_letters_of_their_own(void) {
    for (int a = CAUSE_DEFAULT_STREAM; a < CAUSE_COUNT; a++)
        for (int b = CAUSE_NONE; b < a; b++)
            EXPECT(causes[a].letter != causes[b].letter);
}

static void the_least_busy_streams_share_a_lane(void) {
    Trace trace = {0};
    for (int stream = 1000; stream > 0; stream--)
        add_kernel(&trace, stream, 0, stream % 400 == 0 ? 5000 : 10);
    Overview overview;
    Lanes lanes;
    EXPECT_OK(overview_open(&overview, &trace, &error));
    EXPECT_EQUAL(overview.length_ns, 5000);
    EXPECT_OK(lanes_open(&lanes, &overview, (Window){0, 5000}, true, &error));
    EXPECT_OK(lanes_choose(&lanes, 0, 3, &error));
    EXPECT_EQUAL(lanes.count, 3);
    EXPECT_TEXT(lanes.items[0].name.s, "stream 400");
    EXPECT_TEXT(lanes.items[1].name.s, "stream 800");
    EXPECT_TEXT(lanes.items[2].name.s, "998 more");
    EXPECT_EQUAL(lane_of_work(&lanes, 200), 1);
    EXPECT_EQUAL(lane_of_work(&lanes, 201), 2);
    lanes_free(&lanes);
    EXPECT_OK(lanes_open(&lanes, &overview, (Window){10, 20}, true, &error));
    EXPECT_OK(lanes_choose(&lanes, 0, 3, &error));
    EXPECT_EQUAL(lanes.count, 2);
    lanes_free(&lanes);
    overview_free(&overview);
    trace_free(&trace);
}

static void check_column(const Trace *trace, const Lanes *lanes, int column, int64_t below_ns) {
    int64_t from = origin + fold_window(lanes, column, 1).from_ns;
    int64_t to = origin + fold_window(lanes, column, 1).to_ns;
    double small = 0;
    double all = 0;
    for (size_t i = 0; i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        double share =
            (double)MAX(MIN(op->end_ns, to) - MAX(op->start_ns, from), 0) / (double)(to - from);
        Window part = clipped(lanes->overview, lanes->window, op->start_ns, op->end_ns);
        small += length_of(part) < below_ns ? share : 0;
        all += share;
    }
    EXPECT_WITHIN(fold_sums(lanes, 0, column)[FOLD_BUSY], small - 1e-4, small + 1e-4);
    EXPECT_WITHIN(fold_sums(lanes, lanes->count, column)[FOLD_BUSY], all - 1e-4, all + 1e-4);
}

static void folding_keeps_the_busy_time_of_each_column(void) {
    Trace trace = {0};
    add_kernel(&trace, 1, 0, 1);
    for (int i = 0; i < 500; i++) {
        int64_t start = random_below(10000);
        add_kernel(&trace, 1, start, start + random_below(i % 10 ? 50 : 3000));
    }
    Overview overview;
    Lanes lanes;
    EXPECT_OK(overview_open(&overview, &trace, &error));
    EXPECT_OK(lanes_open(&lanes, &overview, (Window){1000, 9000}, true, &error));
    EXPECT_OK(lanes_choose(&lanes, 0, 4, &error));
    EXPECT_OK(lanes_fold(&lanes, 16, 700, true, &error));
    for (int column = 0; column < 16; column++)
        check_column(&trace, &lanes, column, 700);
    lanes_free(&lanes);
    overview_free(&overview);
    trace_free(&trace);
}

static void expect_run(const Lanes *lanes, WaitRun wanted) {
    WaitRun run = fold_wait_run(lanes, 0, wanted.first);
    EXPECT_EQUAL(run.cause, wanted.cause);
    EXPECT_EQUAL(run.count, wanted.count);
    EXPECT_EQUAL(run.proved, wanted.proved);
}

/* A thousand kernels in ten columns. The first 400 wait mostly for launches, the next 300 for a
 * queue, and the rest for a join. */
static void the_leading_cause_survives_folding(void) {
    Trace trace = {0};
    for (int64_t i = 0; i < 1000; i++)
        add_kernel(&trace, 1, 100 * i, 100 * i + (i < 999 ? 10 : 100));
    Overview overview;
    EXPECT_OK(overview_open(&overview, &trace, &error));
    for (int32_t i = 0; i < 999; i++) {
        Cause cause = i < 700 ? CAUSE_HARDWARE_QUEUE : CAUSE_NONE;
        if (i < 400 && i % 5 > 0)
            cause = CAUSE_LAUNCH_RATE;
        add_wait(&overview, i + 1, (Window){100 * i + (i == 555 ? 10 : 20), 100 * i + 100}, cause,
                 cause == CAUSE_LAUNCH_RATE);
    }
    Lanes lanes;
    EXPECT_OK(lanes_open(&lanes, &overview, (Window){0, 100000}, true, &error));
    EXPECT_OK(lanes_choose(&lanes, 0, 4, &error));
    EXPECT_OK(lanes_fold(&lanes, 10, INT64_MAX, true, &error));
    EXPECT_WITHIN(fold_sums(&lanes, 0, 3)[FOLD_STARTS], 99, 101);
    expect_run(&lanes, (WaitRun){CAUSE_LAUNCH_RATE, true, 0, 4});
    expect_run(&lanes, (WaitRun){CAUSE_HARDWARE_QUEUE, false, 4, 3});
    expect_run(&lanes, (WaitRun){CAUSE_NONE, false, 7, 3});

    WaitList chain = chain_waits(&overview, overview.devices, NULL);
    EXPECT_EQUAL(chain.count, LONGEST_WAITS);
    EXPECT_EQUAL(chain.waits[0]->row, 556);
    chain = chain_waits(&overview, overview.devices, &(Window){50000, 100000});
    EXPECT_EQUAL(chain.total, 499);
    EXPECT_EQUAL(chain.count, MAX_CHAIN_WAITS);
    for (int i = 0; i < chain.count; i++)
        EXPECT_EQUAL(chain.waits[i]->row, 501 + i);
    lanes_free(&lanes);
    overview_free(&overview);
    trace_free(&trace);
}

static void json_has_the_values_that_were_put(void) {
    char content[512] = "";
    FILE *file = fmemopen(content, sizeof content, "w");
    EXPECT(file);
    JsonWriter json = json_open(file, JSON_COMPACT);
    json_put_string(&json, "text", "\"µ\\/\n\xFF");
    json_begin_array(&json, "empty");
    json_end(&json);
    json_begin_array(&json, "items");
    json_put_string(&json, NULL, "{");
    json_put_string(&json, NULL, NULL);
    json_put_integer(&json, NULL, UNKNOWN);
    json_put_integer(&json, NULL, INT64_MIN + 1);
    json_put_scaled(&json, NULL, -5, 3);
    json_put_number(&json, NULL, 1234567.0);
    json_put_number(&json, NULL, NAN);
    json_put_fixed(&json, NULL, 1.0 / 3);
    json_put_fixed(&json, NULL, INFINITY);
    json_begin_object(&json, NULL);
    json_put_bool(&json, "flag", false);
    json_end(&json);
    json_end(&json);
    json_end(&json);
    fclose(file);
    EXPECT_TEXT(content, "{\"text\":\"\\\"µ\\\\/??\",\"empty\":[],\"items\":[\"{\",null,null,"
                         "-9223372036854775807,-0.005,1.23457e+06,null,0.333333,null,\n"
                         "{\"flag\":false}]}\n");
}

int main(void) {
    hostile_text_is_made_safe();
    moments_have_the_digits_that_they_need();
    causes_have_letters_of_their_own();
    the_least_busy_streams_share_a_lane();
    folding_keeps_the_busy_time_of_each_column();
    the_leading_cause_survives_folding();
    json_has_the_values_that_were_put();
    return 0;
}
