// How many streams can really make progress at once?
//
// Streams are dealt out to a few hardware queues, as many as CUDA_DEVICE_MAX_CONNECTIONS says. A
// queue hands its kernels over in order, so one that waits for its own stream stops the queue.
// Give each stream a long kernel and then a short one, and one long kernel starts for each queue:
//
//     stream 1 (queue 1)  [  long  ]|
//     stream 2 (queue 2)  [   long   ]|
//     stream 3 (queue 1)            [   long    ]|       it starts as stream 1's ends
//
// Without such waits the queues are no limit, and the limit is how many kernels the GPU can hold.
//
// nvcc -O2 -arch=native -Icommon experiments/hardware_queues.cu common/*.c common/gpu/*.cu
#include "gpu/experiment.h"

enum { DEALT = 32, MAX_STREAMS = 512 };
static cudaStream_t stream[MAX_STREAMS];
static int connections;

static int most_streams = 256;
static int64_t long_ns = 1 * MS;

/* The long kernels differ in length, so the moment at which one starts tells whose end it waited
 * for. Notes each stream's queue in the trace, and returns how many queues there were. */
static int find_queues(Trace *trace, int streams, int queue[DEALT]) {
    int count = 0;
    for (int s = 0; s < streams; s++) {
        const Op *mine = trace_work(trace, 2 * s);
        int64_t latest_end = 0;
        queue[s] = 0;
        for (int earlier = 0; earlier < s; earlier++) {
            int64_t end = trace_work(trace, 2 * earlier)->end_ns;
            if (end > mine->call_end_ns && end <= mine->start_ns && end > latest_end) {
                latest_end = end;
                queue[s] = queue[earlier];
            }
        }
        if (queue[s] == 0)
            queue[s] = ++count;
    }
    for (Op *op = trace->ops; op < trace->ops + trace->op_count; op++)
        if (op->kind == OP_KERNEL)
            op->queue = queue[op->stream - 1];
    return count;
}

static const Case *chains(int streams) {
    const int64_t ns = outlasting(long_ns, 100 * launch_cost_ns());
    Case *c = new_case("chains,%d,%d", connections, streams);
    while (repeat(c)) {
        begin_timeline();
        for (int s = 0; s < streams; s++) {
            spin<<<1, 32, 0, stream[s]>>>(PROBE(spin, 1, stream[s]), ns + s * ns / 64);
            launched();
            spin<<<1, 32, 0, stream[s]>>>(PROBE(spin, 1, stream[s]), 0);
            launched();
        }
        int queue[DEALT];
        int count = find_queues(end_timeline(c), streams, queue);
        int in_turn = 0;
        for (int s = 0; s < streams; s++)
            in_turn += queue[s] == s % count + 1;
        sample(c, "queues", count);
        sample(c, "dealt_in_turn", in_turn);
    }
    return c;
}

static const Case *one_kernel_each(const char *sweep, int streams) {
    const int64_t ns = long_ns + outlasting(streams * 20 * US, 2 * streams * launch_cost_ns());
    Case *c = new_case("%s,%d,%d", sweep, connections, streams);
    while (repeat(c)) {
        begin_timeline();
        for (int s = 0; s < streams; s++) { /* each lasts until well after the last launch */
            spin<<<1, 32, 0, stream[s]>>>(PROBE(spin, 1, stream[s]), ns);
            launched();
        }
        end_timeline(c);
    }
    return c;
}

static void find_resident_limit(void) {
    if (gpu()->launches_block) /* hundreds of long kernels would run one by one */
        most_streams = DEALT;
    for (int s = DEALT; s < most_streams; s++)
        CHECK(cudaStreamCreateWithFlags(&stream[s], cudaStreamNonBlocking));
    for (int streams = DEALT; streams < most_streams; streams += quick() ? 3 * DEALT : DEALT)
        one_kernel_each("resident", streams);
    Spread peak = figure(one_kernel_each("resident", most_streams), "resolved_peak");
    int slots = gpu()->sm_count * gpu()->blocks_per_sm;
    int limit = documented_resident_kernels(gpu());
    finding("resident-kernels",
            MIN(most_streams, slots) <= limit ? SKIPPED : between(peak, limit, limit), peak.median,
            "kernels",
            text("At most %d kernels run at once, however many streams there are.", limit).s,
            "With one kernel in each of %d streams and room for %d blocks, %.0f did.", most_streams,
            slots, peak.median);
    /* On a small GPU the room for blocks runs out first, and that is its limit. */
    fact("resident_kernels", peak.median < most_streams ? peak.median : NAN,
         "Kernels resident at once");
}

static void sweep(void) {
    for (int s = 0; s < DEALT; s++)
        CHECK(cudaStreamCreateWithFlags(&stream[s], cudaStreamNonBlocking));
    const int counts[] = {1, 2, 4, 8, 12, 16, 24, DEALT};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        chains(counts[i]);
        if (counts[i] == 12 && (connections == 4 || connections == DEALT))
            keep_trace(text("connections-%d", connections).s,
                       text("%d connections", connections).s);
    }
    one_kernel_each("single", DEALT);
}

/* `connections` is 0 here: this process keeps the user's own setting. */
static void with_own_setting(void) {
    gpu();
    for (int s = 0; s < DEALT; s++)
        CHECK(cudaStreamCreateWithFlags(&stream[s], cudaStreamNonBlocking));
    fact("hardware_queues", median(chains(DEALT), "queues"), "Hardware queues");
    find_resident_limit();
}

static void run(void) {
    Verdict verdict = CONFIRMED;
    Text found = text("%s", "");
    for (connections = 1; connections <= DEALT; connections *= 2) {
        if (quick() && connections != 1 && connections != 4 && connections != DEALT)
            continue;
        in_fresh_process("CUDA_DEVICE_MAX_CONNECTIONS", text("%d", connections).s, sweep);
        Spread queues = figure(find_case("chains,%d,%d", connections, DEALT), "queues");
        verdict = both(verdict, between(queues, connections, connections));
        found = text("%s%s%.0f with %d", found.s, connections > 1 ? ", " : "", queues.median,
                     connections);
    }
    finding("queues-follow-connections", verdict,
            median(find_case("chains,%d,%d", DEALT, DEALT), "queues"), "queues",
            "There are as many queues as CUDA_DEVICE_MAX_CONNECTIONS says.",
            "Of %d streams, these started at once: %s.", DEALT, found.s);
    const Case *four = find_case("chains,4,%d", DEALT);
    finding("dealt-in-turn",
            both(between(figure(four, "queues"), 2, DEALT / 2.0),
                 at_least(figure(four, "dealt_in_turn"), DEALT)),
            median(four, "dealt_in_turn"), "streams",
            "Streams are dealt to the queues in turn: with N queues, streams N apart share one.",
            "With %.0f queues, %.0f of %d streams followed that rule.", median(four, "queues"),
            median(four, "dealt_in_turn"), DEALT);
    Spread peak = figure(find_case("single,1,%d", DEALT), "resolved_peak");
    finding("queues-are-no-kernel-limit", at_least(peak, 9), peak.median, "kernels",
            "One queue can feed many kernels at once, as long as none waits for another.",
            "With one connection and one kernel in each of %d streams, %.0f ran at once.", DEALT,
            peak.median);
    connections = 0;
    with_own_setting();

    plot_timelines("sharing", "connections-4 connections-32", "Which streams share a queue",
                   "Twelve streams, each with a long kernel and a short one. The queues are "
                   "inferred from whose end each stream waited for.");
    plot_curves("queues",
                "sweep=chains connections=1+2+4+8+16+32 x=streams y=queues by=connections log=xy",
                "streams", "streams that start at once", "Streams against connections",
                "Each curve levels off at its number of queues.");
    plot_curves("resident", "sweep=resident x=streams y=resolved_peak",
                "streams with one kernel each", "kernels at once", "The most kernels at once",
                "Each kernel is one warp, so the SMs are nearly empty.");
}

int main(int argc, char **argv) {
    static const About about = {
        .name = "hardware_queues",
        .position = 10,
        .title = "Hardware queues",
        .question = "How many streams can really make progress at once?",
        .meaning = "With more busy streams than connections, unrelated streams wait for each "
                   "other. Use fewer streams, launch breadth-first, or set "
                   "CUDA_DEVICE_MAX_CONNECTIONS, up to 32, before the program starts.",
        .keys = "sweep,connections,streams",
        .metrics = "span_ns,resolved_peak,queues,dealt_in_turn",
    };
    const Option options[] = {
        {"streams", OPTION_COUNT, &most_streams, DEALT, MAX_STREAMS,
         "in the search for the kernel limit"},
        {"kernel-time", OPTION_TIME, &long_ns, 500 * US, 20 * MS,
         "at least: it must outlast 64 launches"},
    };
    return experiment_main(argc, argv, &about, options, COUNT_OF(options), run);
}
