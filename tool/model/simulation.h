/* The model's state. Only the files of this folder use it.
 *
 * host.c issues the steps, and order.c says what each must wait for. queues.c passes them through
 * the hardware queues to blocks.c and engines.c, which say when they end. */
#pragma once

#include "event_queue.h"
#include "model.h"
#include "sm.h"

/* A step on its way through the GPU. Nodes past the last step only join others. */
typedef struct {
    int64_t ready_ns;  /* when all that it waits for has reached it */
    int64_t source_ns; /* when the work that it stands for ended */
    int waits;         /* for this many that are not done */
    int first_edge;
    int queue, next; /* its hardware queue or NONE, and what follows it there or in a later list */
    int thread;      /* the host thread that waits for it, or NONE */
    uint8_t link;    /* how it passes on what it waited for: a Link */
    uint8_t unit;    /* what runs it: a Unit */
    uint8_t source;  /* the Unit that ran the work that it stands for */
    bool done;
    bool staged; /* it takes room in the driver's buffer for pageable uploads */
} Node;

typedef enum {
    NO_UNIT,
    SMS,
    UPLOAD_ENGINE,
    DOWNLOAD_ENGINE,
    IN_QUEUE,
    GRAPHS_START,
    HOST_FUNCTIONS
} Unit;
typedef enum { SAME_STREAM, BY_EVENT, BY_DEFAULT_STREAM, BY_LOADING, IN_GRAPH } Link;

typedef struct {
    int to, next;
    uint8_t link;
} Edge;

typedef struct {
    int first, last;
} List;

typedef struct {
    List nodes;
    int unfinished;
    int owner;    /* the stream that used it last, or NONE */
    int64_t used; /* when that was, in calls */
} Queue;

/* Each connection has a queue for kernels and one for each copy engine. */
enum { MAX_CONNECTIONS = 32, QUEUE_KINDS = 3, QUEUE_COUNT = QUEUE_KINDS * MAX_CONNECTIONS };

typedef struct {
    int last;                       /* its latest node */
    int graph_last;                 /* likewise within the graph being launched */
    bool since_default, since_join; /* it is in these lists of the Order */
} Stream;

typedef struct {
    Stream streams[MAX_STREAMS + 1];
    int *events;
    int since_default[MAX_STREAMS + 1], since_default_count; /* blocking streams with new work */
    int since_join[MAX_STREAMS + 1], since_join_count;       /* any streams with new work */
    int last_join;                                           /* waits for the whole device */
    int last_load;                                           /* of a cold kernel */
} Order;

typedef struct {
    size_t next;    /* step */
    int calling;    /* the step whose call has not returned, or NONE */
    int awaited;    /* the node that ends that step's work */
    int full_queue; /* the queue in which it waits for room, or NONE */
    int64_t earliest_return_ns;
    bool alive, retries; /* it has yet to make a call that had to wait */
    bool locked_out;     /* that was for another thread's cudaMalloc or cudaFree */
} Thread;

/* A batch's blocks on one SM. */
typedef struct {
    int sm, blocks;
} Run;

/* Blocks of one grid that were placed at one moment, and so end together. */
typedef struct {
    int index, next_free; /* in Dispatcher.batches */
    int grid, blocks, run_count;
    Shape shape;
    Run runs[];
} Batch;

typedef struct {
    Sm *sms;
    int *slowness;           /* of each SM */
    Run *offers, *ending;    /* scratch space, one for each SM */
    int *run_of, runs_noted; /* where each SM may be among so many first runs of `batch` */
    int *with_room;          /* scratch space: how many SMs have room for 0, 1, ... blocks */
    Batch **batches;
    size_t batch_capacity;
    int batch_count, free_batch;
    int *unplaced, *running; /* each grid's blocks that wait, and its batches that run */
    List unadmitted;
    List admitted[2]; /* with blocks to place, by priority, high first */
    int resident, resident_high;
    bool draining; /* no grid is admitted until none is resident */
    int grid; /* the first in line or NONE, with its shape and its batch of this moment or NULL */
    Shape shape;
    Batch *batch;
    int64_t batch_until_ns;
} Dispatcher;

typedef struct {
    int copy;  /* or NONE */
    int queue; /* the one that it served last */
    double bytes_left, bytes_per_ns;
    int64_t since_ns, end_ns;
} Engine;

typedef enum { HOST_GOES_ON, NODE_READY, NODE_ENDS, BLOCKS_END, COPY_ENDS } EventKind;

typedef struct {
    const Scenario *scenario;
    const Step *steps;
    const Profile *profile;
    Times *times;
    int connections, copy_connections, queue_depth;
    bool launches_block, lazy_loading;

    int64_t now_ns;
    EventQueue events;
    Node *nodes;
    int node_count;
    Edge *edges;
    size_t edge_count, edge_capacity;
    bool out_of_memory;

    Thread threads[MAX_HOST_THREADS];
    Order order;
    Queue queues[QUEUE_COUNT];
    int64_t queue_uses;
    Dispatcher dispatcher;
    Engine engines[2];
    int64_t staged_bytes;
    int64_t host_functions_free_ns; /* 0 until one has run */
} Simulation;

/* ---- model.c ---- */
void schedule(Simulation *sim, int64_t at_ns, EventKind what, int who);
void list_append(Simulation *sim, List *list, int node);
int list_take(Simulation *sim, List *list);

/* ---- host.c ---- */
void host_goes_on(Simulation *sim, int thread);
void host_wake(Simulation *sim, int thread);

/* ---- order.c ---- */
void order_step(Simulation *sim, int node, int64_t arrives_ns);
int order_graph(Simulation *sim, int launch, int64_t arrives_ns); /* gives the node that ends it */
void node_done(Simulation *sim, int node);

/* ---- queues.c ---- */
Unit unit_of(const Simulation *sim, const Step *step);
int queue_of(const Simulation *sim, const Step *step);
void enqueue(Simulation *sim, int node);
void node_ready(Simulation *sim, int node);
void leave_queue(Simulation *sim, int node);
bool is_ready(const Simulation *sim, int node);

/* ---- blocks.c ---- */
void grid_arrives(Simulation *sim, int grid);
void blocks_end(Simulation *sim, int index);

/* ---- batches.c ---- */
/* So many blocks of the first grid in line start in these runs, of which no two share an SM. */
void blocks_start(Simulation *sim, const Run *runs, int count, int blocks);

/* ---- engines.c ---- */
int engine_of(const Simulation *sim, Unit unit);
void engine_chooses(Simulation *sim, int index);
void copy_ends(Simulation *sim, int index);
