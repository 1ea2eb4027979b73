/* Kernels of fixed work, each bound by one unit of the GPU. Unlike `spin`, they take longer when
 * another kernel uses that unit. One set of buffers per process. */
#pragma once

#include "plain_c.h"
#include "probe.cuh"

/* A block's threads share `items` of work among them. */
typedef struct {
    float4 *data;  /* which a kernel that is bound by memory walks through */
    uint32_t mask; /* its count, a power of two, less one */
    uint32_t salt; /* so that no two grids follow each other through the cache */
    uint32_t items;
} LoadWork;

typedef void (*LoadKernel)(Probe probe, LoadWork work);

typedef struct {
    LoadKind kind;
    int blocks, threads, shared_bytes;
    LoadKernel kernel; /* load_size fills in the rest */
    LoadWork work;
} Load;

/* Whether the GPU has that unit, and this build has code for it. */
bool has_load(const Gpu *gpu, LoadKind kind);

/* Finds the work with which a grid of this shape takes `ns`, alone in that stream. The grid is of
 * one wave at most. The device must be idle, and is left so. */
bool load_size(Load *load, int64_t ns, cudaStream_t stream, const Gpu *gpu, Error *error);

/* Launches it, and puts it on the timeline under its kind's name. */
void launch_load(const Load *load, cudaStream_t stream);

/* What a load should come near: `share` of `per_s`, which is what `of` says. For LOAD_HOST the
 * caller measures that. */
typedef struct {
    double per_s, share;
    const char *of;
} LoadLimit;
LoadLimit load_limit(const Gpu *gpu, LoadKind kind, double clock_hz);

/* The SMs on which a timeline's blocks ran clearly faster than on the typical one, and by what
 * factor. It is 1 if there are none. */
typedef struct {
    int count;
    double ratio;
} FastSms;
FastSms find_fast_sms(const Trace *trace);

/* The grid's multiply-adds, or its bytes. */
double load_amount(const Load *load);
