/* What can bound a kernel of fixed work. gpu/loads.cu has a kernel for each. */
#pragma once

typedef enum {
    LOAD_NONE, /* it only waits on the timer */
    LOAD_FP32,
    LOAD_FP64,
    LOAD_TENSOR,
    LOAD_SHARED,
    LOAD_L2, /* from here on, all SMs share the unit */
    LOAD_DRAM,
    LOAD_HOST,
} LoadKind;
enum { LOAD_KINDS = LOAD_HOST + 1 };

/* As a scenario's load= spells them, by LoadKind. NULL follows the last. */
extern const char *const load_words[LOAD_KINDS + 1];

/* A block's dynamic shared memory. One that is bound by it needs a word for each bank. */
static inline int shared_bytes_of_load(LoadKind kind, int wanted) {
    return kind == LOAD_SHARED && wanted < 128 ? 128 : wanted;
}

/* A profile has each load alone with 1, 2, 4 and so on warps per SM, and in pairs with FEW_WARPS
 * and with MANY_WARPS each. */
enum { WARP_STEPS = 6, FEW_WARPS = 8, MANY_WARPS = 32 };
