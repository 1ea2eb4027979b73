/* Loads, partitions, pools and launch attributes: how a scenario says them, and what the model does
 * with them. */
#include "model/model.h"

#include "check.h"
#include "scenario/resource_limits.h"

static Error error;
static Scenario scenario;
static Profile profile;
static Times *times;

static bool try_to_predict(const char *source) {
    int64_t totals[TOTAL_COUNT];
    scenario_free(&scenario);
    free(times);
    times = NULL;
    return scenario_parse(&scenario, "f.scn", source, &(Pairs){0}, &error) &&
           profile_read(&profile, "h200", &scenario, &error) &&
           scenario_fit(&scenario, &profile.gpu, FOR_PREDICT, totals, &error) &&
           (times = unknown_times(&scenario)) && model_predict(&scenario, &profile, times, &error);
}

/* With the streams a, b and c, of which c has a high priority. */
static void predict(const char *calls) {
    EXPECT_OK(try_to_predict(text("stream a\nstream b\nstream c priority=high\n%s", calls).s));
}

static int64_t run_ns(int step) {
    return times[step].end_ns - times[step].start_ns;
}

static int64_t call_ns(int step) {
    return times[step].call_end_ns - times[step].call_start_ns;
}

static void mistakes_name_their_cause(void) {
    const char *const cases[][2] = {
        {"kernel a 1us load=darm", "Did you mean 'dram'?"},
        {"kernel a 1us load=fp32 registers=64", "give load or registers, not both"},
        {"kernel a 1us load=tensor threads=48", "whole warps"},
        {"kernel a 1s load=dram", "a block with a load has a limit"},
        {"kernel a 1us registers=256", "registers"},
        {"kernel a 1us registers=255 threads=1024", "too few registers"},
        {"kernel a 1us dependent=2us", "its limit is 1 µs"},
        {"kernel a 1us cooperative waves=1.5", "must fit at once"},
        {"kernel a 1us cooperative cluster=2 blocks=2", "not both"},
        {"kernel a 1us cluster=4 blocks=6", "a multiple of 4 blocks, not 6"},
        {"kernel a 1us cluster=16 blocks=16", "blocks per cluster"},
        {"copy a h2d 1MiB blocking", "add the line 'sync a'"},
        {"malloc m 1MiB stream=a\nfree m", "needs one too"},
        {"partition few sms=8\nstream b partition=fwe", "Did you mean 'few'?"},
        {"partition p sms=128\npartition q sms=8\nkernel a 1us", "f.scn:3: this partition needs"},
        {"stream b priority=1", "priority"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        EXPECT_FAILS(try_to_predict(text("stream a\n%s", cases[i][0]).s), cases[i][1]);
}

static void a_load_takes_its_time_alone(void) {
    for (int kind = LOAD_FP32; kind <= LOAD_HOST; kind++) {
        predict(text("kernel a 1ms waves=0.25 threads=256 load=%s", load_words[kind]).s);
        EXPECT_WITHIN(run_ns(0), 0.97 * MS, 1.1 * MS);
    }
}

static void only_like_loads_take_turns(void) {
    const char *first = "kernel a 1ms waves=0.25 threads=256 load=fp64";
    predict(text("%s\nkernel b 1ms waves=0.25 threads=256 load=fp64", first).s);
    EXPECT_WITHIN(run_ns(0), 1 * MS, 1.1 * MS);
    EXPECT_WITHIN(run_ns(1), 1.9 * MS, 2.1 * MS);
    predict(text("%s\nkernel b 1ms waves=0.25 threads=256 load=dram", first).s);
    EXPECT(run_ns(0) < 1200 * US && run_ns(1) < 1200 * US);
    predict(text("%s\nkernel b 1ms waves=0.25 threads=256", first).s);
    EXPECT_WITHIN(run_ns(0), 0.99 * MS, 1.01 * MS);
    EXPECT_WITHIN(run_ns(1), 0.99 * MS, 1.01 * MS);
}

static void a_partition_keeps_to_its_sms(void) {
    predict("partition few sms=5\npartition many sms=rest\nstream d partition=few\n"
            "stream e partition=many\nkernel e 1ms waves=3 threads=1024\n"
            "kernel d 1ms blocks=17 threads=1024");
    EXPECT_EQUAL(scenario.partitions[0].sms, 8);
    EXPECT_EQUAL(scenario.steps.items[0].blocks, 3 * 2 * (profile.gpu.sm_count - 8));
    EXPECT(times[1].start_ns - times[0].start_ns < 20 * US);
    EXPECT_WITHIN(run_ns(1), 2 * MS, 2.01 * MS);
}

static void a_dependent_launch_hides_its_preamble(void) {
    predict("repeat 12\nkernel a 100us dependent=40us\nend");
    EXPECT_WITHIN(times[11].end_ns - times[10].end_ns, 60 * US, 62 * US);
    EXPECT(times[7].start_ns < times[0].end_ns && times[8].start_ns >= times[0].end_ns);
    predict("kernel a 100us\nmemset a 1KiB\nkernel a 100us dependent=40us");
    EXPECT(times[2].start_ns > times[0].end_ns);
}

static void some_grids_start_only_as_a_whole(void) {
    const char *holder = "kernel a 1ms blocks=8 threads=1024 registers=64";
    predict(text("%s\nkernel b 100us waves=1 threads=1024", holder).s);
    EXPECT(times[1].end_ns < times[0].end_ns);
    predict(text("%s\nkernel b 100us waves=1 threads=1024 cooperative\nkernel c 1us", holder).s);
    EXPECT(times[1].start_ns >= times[0].end_ns && times[2].start_ns >= times[1].start_ns);

    holder = "kernel a 1ms blocks=112 threads=1024 registers=64";
    predict(text("%s\nkernel b 100us blocks=8 threads=1024 cluster=2", holder).s);
    EXPECT(times[1].end_ns < times[0].end_ns);
    predict(text("%s\nkernel b 100us blocks=8 threads=1024 cluster=8", holder).s);
    EXPECT(times[1].start_ns >= times[0].end_ns);
}

static void a_sync_empties_the_pool_down_to_its_threshold(void) {
    const char *loop = "repeat 2\nmalloc m 256MiB stream=a\nkernel a 1ms\nfree m stream=a";
    predict(text("%s\nsync a\nend", loop).s);
    EXPECT(call_ns(0) > 100 * US && call_ns(4) == call_ns(0));
    predict(text("%s\nend", loop).s);
    EXPECT(call_ns(0) > 100 * US && call_ns(3) < 10 * US);
    predict(text("pool keep=all\n%s\nsync a\nend", loop).s);
    EXPECT(call_ns(0) < 10 * US && call_ns(4) < 10 * US);
}

static void a_blocking_copy_waits_for_blocking_streams(void) {
    predict("stream d nonblocking\nstream e per-thread\nkernel d 2ms\nkernel e 1ms\n"
            "copy default d2h 1MiB blocking");
    EXPECT(times[2].start_ns >= times[1].end_ns && times[2].call_end_ns >= times[2].end_ns);
    EXPECT(times[2].call_end_ns < times[0].end_ns);
}

static Text random_kernel(void) {
    static const char *const settings[] = {
        "",          "load=fp32",     "load=tensor",  "load=shared", "load=dram",
        "load=host", "dependent=5us", "registers=64", "cluster=4",   "cooperative"};
    return text("kernel %c 50us waves=0.%d threads=%d %s\n", (char)('a' + random_below(5)),
                3 + (int)random_below(7), 32 << random_below(5),
                settings[random_below(COUNT_OF(settings))]);
}

/* No mixture leaves a grid waiting for ever, or lets one end before its stream's last one. */
static void random_mixtures_end_in_order(void) {
    enum { KERNELS = 12 };
    for (int round = 0; round < 100; round++) {
        char source[KERNELS * 80] = "";
        FILE *file = fmemopen(source, sizeof source, "w");
        EXPECT(file);
        fputs("stream a\nstream b priority=-2\nstream c\npartition p sms=16\n"
              "partition q sms=rest\nstream d partition=p\nstream e partition=q\n",
              file);
        for (int k = 0; k < KERNELS; k++)
            fputs(random_kernel().s, file);
        EXPECT(fclose(file) == 0);
        EXPECT_OK(try_to_predict(source));
        for (int k = 0; k < KERNELS; k++) {
            EXPECT(times[k].start_ns > times[k].call_start_ns && run_ns(k) > 30 * US);
            for (int before = 0; before < k; before++)
                EXPECT(scenario.steps.items[before].stream != scenario.steps.items[k].stream ||
                       times[before].end_ns < times[k].end_ns);
        }
    }
}

int main(void) {
    mistakes_name_their_cause();
    a_load_takes_its_time_alone();
    only_like_loads_take_turns();
    a_partition_keeps_to_its_sms();
    a_dependent_launch_hides_its_preamble();
    some_grids_start_only_as_a_whole();
    a_sync_empties_the_pool_down_to_its_threshold();
    a_blocking_copy_waits_for_blocking_streams();
    random_mixtures_end_in_order();
    scenario_free(&scenario);
    free(times);
    return 0;
}
