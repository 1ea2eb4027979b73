/* Grids whose blocks start several at a time: a cooperative one as a whole, and a clustered one by
 * clusters, each within a GPC. */
#include "dispatcher.h"

enum { MAX_CLUSTERED_BLOCKS = 8 }; /* on one SM, however small they are */
enum { PAIR = 2 };

/* The dispatcher first fills the pairs of SMs that belong to no larger group, and then takes the
 * GPCs in turn. So the SMs that stay free lie evenly among the GPCs. */
void find_gpcs(Dispatcher *d, const Profile *profile) {
    int sm = 0;
    for (int g = 0; g < profile->gpc_count; g++)
        for (int n = 0; profile->gpc_sms[g] <= PAIR && n < profile->gpc_sms[g]; n++)
            d->gpc[sm++] = g;
    for (int round = 0; profile->gpc_count > 0 && round < MAX_SMS; round++)
        for (int g = 0; g < profile->gpc_count && sm < MAX_SMS; g++)
            if (profile->gpc_sms[g] > MAX(round, PAIR))
                d->gpc[sm++] = g;
}

/* A cluster's blocks go to as many SMs of its GPC, those with the most room. The driver makes a
 * partition of SMs that can hold clusters, so it counts as one GPC. Returns whether they fit. */
static bool place_cluster(const Dispatcher *d, const GridLine *line, int gpc, int size, int *fits,
                          int *taken) {
    int offers[MAX_SMS];
    int count = 0;
    for (int s = line->first_sm; s < line->end_sm; s++)
        if (fits[s] > 0 && (line > d->lines || d->gpc[s] == gpc))
            offers[count++] = s;
    if (count < size)
        return false;
    for (int b = 0; b < size; b++) {
        int best = 0;
        for (int i = 1; i < count; i++)
            best = fits[offers[i]] > fits[offers[best]] ? i : best;
        fits[offers[best]]--;
        taken[offers[best]]++;
        offers[best] = offers[--count];
    }
    return true;
}

static void place_clusters(Simulation *sim, GridLine *line, int *fits) {
    Dispatcher *d = sim->dispatcher;
    int size = sim->steps[line->grid].cluster;
    int taken[MAX_SMS] = {0};
    int placed = 0;
    for (int s = line->first_sm; s < line->end_sm; s++)
        fits[s] = MIN(fits[s], MAX_CLUSTERED_BLOCKS - d->clustered[s]);
    for (int before = -1; placed > before;) {
        before = placed;
        for (int g = 0; g < sim->profile->gpc_count && placed < sim->nodes[line->grid].unplaced;
             g++)
            placed += size * place_cluster(d, line, g, size, fits, taken);
    }
    int count = 0;
    for (int s = line->first_sm; s < line->end_sm; s++) {
        if (taken[s] == 0)
            continue;
        d->clustered[s] += taken[s];
        occupy(&d->sms[s], &line->shape, taken[s]);
        d->offers[count++] = (SmBlocks){s, taken[s]};
    }
    if (placed > 0)
        blocks_start(sim, line, d->offers, count, placed);
}

void place_gang(Simulation *sim, GridLine *line) {
    int fits[MAX_SMS] = {0};
    int room = 0;
    for (int s = line->first_sm; s < line->end_sm; s++) {
        fits[s] = blocks_that_fit(&sim->profile->gpu, &sim->dispatcher->sms[s], &line->shape);
        room += fits[s];
    }
    if (sim->steps[line->grid].cluster > 1)
        place_clusters(sim, line, fits);
    else if (room >= sim->nodes[line->grid].unplaced)
        spread(sim, line);
}
