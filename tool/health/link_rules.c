/* The PCIe link: whether it trained to its maximum, and whether pinned copies fill it. */
#include "rules.h"

#include <math.h>

static const char subject[] = "PCIe link";
static const double min_recorded_rate = 0.5; /* where the link is not known */

typedef struct {
    double generation, width;
} Link;

/* In one direction. Generations 1 and 2 code 8 bits in 10, and later ones 128 in 130. Packet
 * headers leave a copy at most about 88% of this. */
static double link_bytes_per_s(Link link) {
    double lane = link.generation < 3 ? 0.25e9 * link.generation
                                      : 1e9 * 128 / 130 * exp2(link.generation - 3);
    return lane * link.width;
}

static Text link_text(Link link) {
    return text("Gen%.0f x%.0f", link.generation, link.width);
}

static void check_training(HealthCheck *check, Link own, Link most) {
    const GpuClass *kind = check->gpu_class;
    bool slower = own.generation < most.generation;
    if (slower || own.width < most.width)
        health_add_fault(
            check, RULE_LINK,
            (!slower || kind->mobile) && own.width >= most.width * kind->min_link_width, subject,
            text("It ran at %s under load, and its maximum is %s.", link_text(own).s,
                 link_text(most).s),
            "Check the slot, any riser and the BIOS: lspci -vv shows LnkSta.");
    else if (link_bytes_per_s(own) > 0 && link_bytes_per_s(most) > 0)
        health_add(check, RULE_LINK, HEALTH_OK, subject, text("%s, its maximum", link_text(own).s),
                   "");
}

static void check_copy_rate(HealthCheck *check, Link own) {
    static const char advice[] =
        "Check for a slower PCIe switch or slot upstream, and for memory on the other CPU socket: "
        "nvidia-smi topo -m.";
    double h2d = sweep_fact(check->sweep, "h2d_bytes_per_s");
    double d2h = sweep_fact(check->sweep, "d2h_bytes_per_s");
    double slower = fmin(h2d, d2h);
    const char *way = d2h < h2d || isnan(h2d) ? "device-to-host" : "host-to-device";
    double carried = link_bytes_per_s(own);
    double recorded = recorded_fact(check, "h2d_bytes_per_s");
    Text rate = text("Pinned %s copies reached %.1f GB/s", way, slower / 1e9);
    if (slower < carried * check->gpu_class->min_copy_rate)
        health_add_fault(
            check, RULE_COPY_RATE, false, subject,
            text("%s, and %s carries %.0f GB/s.", rate.s, link_text(own).s, carried / 1e9), advice);
    else if (isnan(carried) && slower < recorded * min_recorded_rate)
        health_add_fault(
            check, RULE_COPY_RATE, false, subject,
            text("%s, and %.1f GB/s in this model's recording.", rate.s, recorded / 1e9), advice);
    else if (slower <= carried)
        health_add(check, RULE_COPY_RATE, HEALTH_OK, subject,
                   text("pinned copies at %.0f%% of its bandwidth", 100 * slower / carried), "");
}

void judge_link(HealthCheck *check) {
    const Pairs *machine = check->machine;
    Link own = {pairs_number(machine, "pcie_generation"), pairs_number(machine, "pcie_width")};
    Link most = {pairs_number(machine, "max_pcie_generation"),
                 pairs_number(machine, "max_pcie_width")};
    /* Copies that outrun the best link take another way, such as NVLink-C2C. */
    if (machine_says(check, "integrated", "yes") ||
        sweep_fact(check->sweep, "h2d_bytes_per_s") > 2 * link_bytes_per_s(most))
        return;
    check_training(check, own, most);
    check_copy_rate(check, own);
}
