/* The loop of a program that marks none. A marker is a kernel, copy or sync that comes once per
 * iteration, so it cuts the launches into segments that are alike. They need not be equal: shapes
 * change which kernels a library picks, and some iterations log. */
#include "loops.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int32_t count, last, last_length;
    int32_t covered; /* by segments about as long as the one before */
    int32_t balance; /* scratch space for are_alike, and 0 between its calls */
} SymbolTally;

typedef struct {
    const Launch *items;
    LaunchSpan part;
    SymbolTally *tallies;
    int32_t *marks; /* where the present marker is */
    int32_t mark_count;
    bool by_bursts; /* of the same launch several times in a row, only the first is a mark */
} PatternSearch;

/* Segments that are alike, with a few others between them. */
typedef struct {
    int32_t marker;
    int32_t first, last; /* segments, each of which begins at that mark */
    int32_t covered, regular, irregular;
} SegmentRun;

static bool are_near(int32_t a, int32_t b) {
    return abs(a - b) <= MAX(a, b) / SEGMENT_LENGTH_PART;
}

static bool are_alike(const PatternSearch *search, LaunchSpan a, LaunchSpan b) {
    if (!are_near(size_of(a), size_of(b)))
        return false;
    for (int32_t i = a.first; i < a.end; i++)
        search->tallies[search->items[i].symbol].balance++;
    int32_t shared = 0;
    for (int32_t i = b.first; i < b.end; i++) {
        int32_t *balance = &search->tallies[search->items[i].symbol].balance;
        shared += *balance > 0;
        *balance -= *balance > 0;
    }
    for (int32_t i = a.first; i < a.end; i++)
        search->tallies[search->items[i].symbol].balance = 0;
    return shared >= SHARED_LAUNCHES_SHARE * MAX(size_of(a), size_of(b));
}

static LaunchSpan segment(const PatternSearch *search, int32_t s) {
    return (LaunchSpan){search->marks[s], search->marks[s + 1]};
}

static bool may_mark(const PatternSearch *search, int32_t i) {
    return !search->by_bursts || i == search->part.first ||
           search->items[i].symbol != search->items[i - 1].symbol;
}

static void find_marks(PatternSearch *search, int32_t marker) {
    search->mark_count = 0;
    for (int32_t i = search->part.first; i < search->part.end; i++)
        if (search->items[i].symbol == marker && may_mark(search, i))
            search->marks[search->mark_count++] = i;
}

/* What lies before the first mark and after the last makes one more iteration. */
static SegmentRun longest_run(PatternSearch *search, int32_t marker) {
    find_marks(search, marker);
    SegmentRun best = {0};
    SegmentRun run = {0};
    bool like_previous = false;
    for (int32_t s = 0; s + 1 < search->mark_count; s++) {
        LaunchSpan own = segment(search, s);
        bool like_next =
            s + 2 < search->mark_count && are_alike(search, own, segment(search, s + 1));
        if (like_previous || like_next) {
            bool goes_on = like_previous ||
                           (run.regular > 0 && are_alike(search, segment(search, run.last), own) &&
                            own.first - search->marks[run.last + 1] <=
                                (int64_t)BRIDGED_SEGMENTS * size_of(own));
            if (!goes_on)
                run = (SegmentRun){marker, s, s - 1, size_of(own), 0, 0};
            run = (SegmentRun){marker,
                               run.first,
                               s,
                               run.covered + size_of(own),
                               run.regular + 1,
                               run.irregular + s - run.last - 1};
            best = run.covered > best.covered ? run : best;
        }
        like_previous = like_next;
    }
    return best;
}

static void tally_symbols(const PatternSearch *search) {
    for (int32_t i = search->part.first; i < search->part.end; i++) {
        if (!may_mark(search, i))
            continue;
        SymbolTally *tally = &search->tallies[search->items[i].symbol];
        int32_t length = tally->count++ > 0 ? i - tally->last : 0;
        if (tally->count > 2 && are_near(length, tally->last_length))
            tally->covered += length * (tally->covered > 0 ? 1 : 2);
        tally->last = i;
        tally->last_length = length;
    }
}

/* The next that is worth a closer look, or -1. Those that come as often would give the same. */
static int32_t take_marker(const PatternSearch *search, size_t symbols) {
    SymbolTally *tallies = search->tallies;
    size_t best = 0;
    for (size_t s = 0; s < symbols; s++)
        best = tallies[s].covered > tallies[best].covered ? s : best;
    if (tallies[best].covered == 0)
        return -1;
    for (size_t s = 0; s < symbols; s++)
        tallies[s].covered = tallies[s].count == tallies[best].count ? 0 : tallies[s].covered;
    return (int32_t)best;
}

/* A model's layers are alike too, but what comes after the last of them interrupts their run in
 * each iteration. Of runs that nothing interrupts, the one with shorter segments is the loop. */
static bool is_better(SegmentRun run, SegmentRun than) {
    if (run.irregular <= ODD_SEGMENTS && than.irregular <= ODD_SEGMENTS)
        return run.regular > than.regular;
    if (run.irregular <= ODD_SEGMENTS || than.irregular <= ODD_SEGMENTS)
        return run.irregular <= ODD_SEGMENTS;
    return (int64_t)run.irregular * than.regular < (int64_t)than.irregular * run.regular;
}

/* The marker may come anywhere in an iteration. The last one shows where they end. */
static bool cut_iterations(PatternSearch *search, SegmentRun run, Loop *loop) {
    find_marks(search, run.marker);
    LaunchSpan last = segment(search, run.last);
    int32_t tail = 1;
    while (tail < size_of(last) && last.end + tail < search->part.end &&
           search->items[last.first + tail].symbol == search->items[last.end + tail].symbol)
        tail++;
    LaunchSpan first = segment(search, run.first);
    int32_t end = first.first + MIN(tail, size_of(first));
    LaunchSpan before = {MAX(end - size_of(first), search->part.first), end};
    bool ok = !are_alike(search, before, first) || add_start(loop, before.first);
    for (int32_t s = run.first; ok && s <= run.last; s++)
        ok = add_start(loop, MIN(search->marks[s] + tail, search->marks[s + 1]));
    loop->kind = WINDOW_PATTERN;
    return ok && add_start(loop, last.end + tail);
}

/* A program that runs its work twice does so to warm up. The second run ends with the part. */
static bool find_two_runs(const PatternSearch *search, Loop *loop) {
    int32_t end = search->part.end;
    int tries = 0;
    for (int32_t i = end; i-- > search->part.first && tries < MARKERS_TRIED;) {
        const SymbolTally *tally = &search->tallies[search->items[i].symbol];
        int32_t length = tally->last_length;
        if (tally->count != 2 || tally->last != i ||
            length - 1 + search->items[i].op_count < MIN_RUN_LAUNCHES ||
            !search->items[i].has_kernel)
            continue;
        tries++;
        int32_t last = i + 1;
        while (last < end && last - i < length &&
               search->items[last].symbol == search->items[last - length].symbol)
            last++;
        LaunchSpan second = {last - length, last};
        LaunchSpan first = {MAX(second.first - length, search->part.first), second.first};
        if (!are_alike(search, first, second))
            continue;
        loop->kind = WINDOW_PATTERN;
        return add_start(loop, first.first) && add_start(loop, second.first) &&
               add_start(loop, last);
    }
    return true;
}

/* Also says whether any run covers half of the launches. */
static SegmentRun best_run(PatternSearch *search, size_t symbols, bool *covers_half) {
    SegmentRun runs[MARKERS_TRIED];
    int count = 0;
    int32_t most_covered = 0;
    memset(search->tallies, 0, symbols * sizeof(SymbolTally));
    tally_symbols(search);
    for (; count < MARKERS_TRIED; count++) {
        int32_t marker = take_marker(search, symbols);
        if (marker < 0)
            break;
        runs[count] = longest_run(search, marker);
        most_covered = MAX(most_covered, runs[count].covered);
    }
    SegmentRun best = {0};
    for (int r = 0; r < count; r++)
        if (runs[r].regular > 0 && runs[r].covered >= RIVAL_LOOP_SHARE * most_covered &&
            (best.regular == 0 || is_better(runs[r], best)))
            best = runs[r];
    *covers_half = 2 * most_covered >= size_of(search->part);
    return best;
}

bool find_repeated_launches(const Launches *launches, LaunchSpan part, Loop *loop) {
    PatternSearch search = {launches->items, part,
                            calloc(launches->symbols.count + 1, sizeof(SymbolTally)),
                            .marks = calloc((size_t)size_of(part) + 1, sizeof(int32_t))};
    bool ok = search.tallies && search.marks;
    bool covers_half = true;
    SegmentRun best =
        ok ? best_run(&search, launches->symbols.count, &covers_half) : (SegmentRun){0};
    ok = ok && (covers_half || find_two_runs(&search, loop));
    if (ok && !covers_half && loop->start_count == 0) {
        search.by_bursts = true;
        SegmentRun bursts = best_run(&search, launches->symbols.count, &covers_half);
        best = covers_half ? bursts : best;
        search.by_bursts = covers_half;
    }
    if (ok && best.regular > 0 &&
        (loop->start_count == 0 || loop->starts[2] - loop->starts[0] <= best.covered)) {
        loop->start_count = 0;
        ok = cut_iterations(&search, best, loop);
    }
    free(search.tallies);
    free(search.marks);
    return ok;
}
