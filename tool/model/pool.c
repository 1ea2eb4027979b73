/* The memory pool behind cudaMallocAsync. It counts bytes, as if its blocks never left holes. */
#include "simulation.h"

#include <math.h>

static int64_t in_steps(const Profile *p, int64_t bytes) {
    return (bytes + p->pool_step_bytes - 1) / p->pool_step_bytes * p->pool_step_bytes;
}

/* On the line through the time for one step and that for a large block. */
static int64_t time_for(const Profile *p, int64_t bytes, int64_t step_ns, int64_t large_ns) {
    double share = (double)(bytes - p->pool_step_bytes) /
                   (double)MAX(p->pool_large_bytes - p->pool_step_bytes, p->pool_step_bytes);
    return bytes > 0 ? step_ns + llround(share * (double)MAX(large_ns - step_ns, 0)) : 0;
}

/* Blocks whose free has happened on the GPU become spare, and those that are used up go. */
static void collect(Simulation *sim) {
    MemoryPool *pool = &sim->pool;
    size_t kept = 0;
    for (size_t f = 0; f < pool->freed_count; f++) {
        if (sim->nodes[pool->freed[f].node].done)
            pool->spare_bytes += pool->freed[f].bytes;
        else if (pool->freed[f].bytes > 0)
            pool->freed[kept++] = pool->freed[f];
    }
    pool->freed_count = kept;
}

/* It takes what its own stream has freed, and then what is spare. Rather than wait for a block that
 * another stream will free, the pool grows. */
int64_t pool_allocate(Simulation *sim, int node) {
    const Profile *p = sim->profile;
    MemoryPool *pool = &sim->pool;
    collect(sim);
    int64_t missing = sim->steps[node].bytes;
    for (size_t f = 0; f < pool->freed_count; f++) {
        FreedBlock *block = &pool->freed[f];
        bool is_own = sim->steps[block->node].stream == sim->steps[node].stream;
        int64_t taken = is_own ? MIN(missing, block->bytes) : 0;
        block->bytes -= taken;
        missing -= taken;
    }
    int64_t spare = MIN(missing, pool->spare_bytes);
    pool->spare_bytes -= spare;
    missing -= spare;
    int64_t mapped = in_steps(p, missing);
    pool->reserved_bytes += mapped;
    pool->spare_bytes += mapped - missing;
    return time_for(p, mapped, p->pool_map_ns, p->pool_large_map_ns);
}

void pool_free(Simulation *sim, int node) {
    MemoryPool *pool = &sim->pool;
    FreedBlock block = {node, sim->steps[node].bytes};
    sim->out_of_memory |= !APPEND(pool->freed, pool->freed_count, pool->freed_capacity, block);
}

int64_t pool_trim(Simulation *sim) {
    const Profile *p = sim->profile;
    MemoryPool *pool = &sim->pool;
    if (pool->reserved_bytes <= sim->scenario->pool_keep_bytes)
        return 0;
    collect(sim);
    int64_t released =
        MIN(pool->spare_bytes, pool->reserved_bytes - sim->scenario->pool_keep_bytes);
    released -= released % p->pool_step_bytes;
    pool->reserved_bytes -= released;
    pool->spare_bytes -= released;
    return time_for(p, released, p->pool_unmap_ns, p->pool_large_unmap_ns);
}
