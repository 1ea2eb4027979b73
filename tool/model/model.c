/* The event loop, and the state that it starts from. */
#include "simulation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void schedule(Simulation *sim, int64_t at_ns, SimEventKind what, int who) {
    sim->out_of_memory |= !event_queue_add(&sim->events, MAX(at_ns, sim->now_ns), (int)what, who);
}

void list_append(Simulation *sim, NodeList *list, int node) {
    sim->nodes[node].next = NONE;
    if (list->first == NONE)
        list->first = node;
    else
        sim->nodes[list->last].next = node;
    list->last = node;
}

int list_take(Simulation *sim, NodeList *list) {
    int node = list->first;
    list->first = sim->nodes[node].next;
    return node;
}

static int number_or(const Pairs *env, const char *variable, int64_t usual) {
    int64_t value = usual;
    parse_integer(pairs_get(env, variable), &value);
    return (int)MIN(value, MAX_CONNECTIONS);
}

static void read_variables(Simulation *sim) {
    const Pairs *env = &sim->scenario->env;
    sim->connections = number_or(env, "CUDA_DEVICE_MAX_CONNECTIONS", sim->profile->hardware_queues);
    sim->copy_connections = number_or(env, "CUDA_DEVICE_MAX_COPY_CONNECTIONS", sim->connections);
    sim->launches_block = number_or(env, "CUDA_LAUNCH_BLOCKING", 0);
    sim->lazy_loading = strcmp(pairs_get(env, "CUDA_MODULE_LOADING"), "EAGER") != 0;
    double scale = strtod(pairs_get(env, "CUDA_SCALE_LAUNCH_QUEUES"), NULL);
    sim->queue_depth = (int)fmin(
        ceil((double)sim->profile->launch_queue_depth * (scale > 0 ? scale : 1)), INT32_MAX);
}

static bool allocate(Simulation *sim) {
    const Scenario *scenario = sim->scenario;
    size_t count = scenario->steps.count;
    size_t joins = 0;
    for (size_t i = 0; i < count; i++)
        joins += sim->steps[i].cold || sim->steps[i].kind == OP_GRAPH_LAUNCH;
    sim->node_count = (int)count;
    sim->nodes = array_new(count + joins + 1, sizeof(SimNode));
    sim->order.events = malloc((scenario->events.count + 1) * sizeof(int));
    sim->dispatcher = dispatcher_new(&sim->profile->gpu, count);
    return sim->nodes && sim->order.events && sim->dispatcher;
}

static void start_idle(Simulation *sim) {
    for (int e = 0; e < (int)sim->scenario->events.count; e++)
        sim->order.events[e] = NONE;
    for (int s = 0; s <= MAX_STREAMS; s++)
        sim->order.streams[s] = (SimStream){NONE, NONE, false, false};
    sim->order.last_join = sim->order.last_load = NONE;
    for (int q = 0; q < QUEUE_COUNT; q++)
        sim->queues[q] =
            (HardwareQueue){.nodes.first = NONE, .owner = NONE, .used = q == 0 ? 0 : -1};
    sim->engines[0].copy = sim->engines[1].copy = NONE;
    for (int t = 0; t < (int)sim->scenario->threads.count; t++) {
        sim->threads[t] = (HostThread){.calling = NONE, .full_queue = NONE, .alive = true};
        schedule(sim, 0, HOST_RESUMES, t);
    }
}

static void release(Simulation *sim) {
    dispatcher_free(sim->dispatcher);
    free(sim->order.events);
    free(sim->nodes);
    free(sim->edges);
    free(sim->events.items);
    free(sim);
}

static void handle_event(Simulation *sim, const SimEvent *next) {
    sim->now_ns = next->at_ns;
    switch ((SimEventKind)next->what) {
    case HOST_RESUMES:
        host_resumes(sim, next->who);
        break;
    case NODE_READY:
        node_ready(sim, next->who);
        break;
    case NODE_ENDS:
        node_done(sim, next->who);
        break;
    case BLOCKS_END:
        blocks_end(sim, next->who);
        break;
    case COPY_ENDS:
        copy_ends(sim, next->who);
        break;
    }
}

static bool check_finished(const Simulation *sim, Error *error) {
    for (size_t i = 0; i < sim->scenario->steps.count; i++)
        if (step_is_work(&sim->steps[i]) && !sim->nodes[i].done)
            return FAIL(
                error,
                "%s:%d: the model never gets to this operation, which is a fault in streamscope",
                sim->scenario->name, sim->steps[i].line);
    return true;
}

bool model_predict(const Scenario *scenario, const Profile *profile, Times *times, Error *error) {
    Simulation *sim = calloc(1, sizeof *sim);
    if (!sim)
        return OUT_OF_MEMORY(error);
    sim->scenario = scenario;
    sim->steps = scenario->steps.items;
    sim->profile = profile;
    sim->times = times;
    read_variables(sim);
    sim->out_of_memory = !allocate(sim);
    if (!sim->out_of_memory)
        start_idle(sim);
    for (SimEvent next; !sim->out_of_memory && event_queue_take(&sim->events, &next);)
        handle_event(sim, &next);
    bool ok = sim->out_of_memory ? OUT_OF_MEMORY(error) : check_finished(sim, error);
    release(sim);
    return ok;
}
