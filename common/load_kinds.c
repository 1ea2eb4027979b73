#include "load_kinds.h"

const char *const load_words[LOAD_KINDS + 1] = {"",       "fp32", "fp64", "tensor",
                                                "shared", "l2",   "dram", "host"};
