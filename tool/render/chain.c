#include "chain.h"

typedef bool Before(const Wait *a, const Wait *b);

static bool is_earlier(const Wait *a, const Wait *b) {
    return a->from_ns < b->from_ns;
}

static bool is_longer(const Wait *a, const Wait *b) {
    return a->to_ns - a->from_ns > b->to_ns - b->from_ns;
}

/* Keeps the first `most` in that order. */
static void offer(Chain *chain, const Wait *wait, int most, Before *before) {
    chain->total++;
    int place = chain->count;
    for (; place > 0 && before(wait, chain->links[place - 1]); place--)
        if (place < most)
            chain->links[place] = chain->links[place - 1];
    if (place < most)
        chain->links[place] = wait;
    chain->count = MIN(chain->count + 1, most);
}

Chain chain_in_order(const Overview *overview, const Device *device, Window window) {
    Chain chain = {0};
    for (size_t i = 0; i < device->explanation.wait_count; i++) {
        const Wait *wait = &device->explanation.waits[i];
        if (wait->on_chain && in_window(overview, window, wait->from_ns, wait->from_ns))
            offer(&chain, wait, MAX_LINKS, is_earlier);
    }
    return chain;
}

Chain chain_longest(const Device *device) {
    Chain chain = {0};
    for (size_t i = 0; i < device->explanation.wait_count; i++) {
        const Wait *wait = &device->explanation.waits[i];
        if (wait->on_chain && is_marked(wait))
            offer(&chain, wait, LONGEST_LINKS, is_longer);
    }
    return chain;
}
