/* The heading of a device's timeline. explain/overview.h declares it. */
#include "explain/overview.h"
#include "words.h"

Text overview_title(const Overview *overview, const Device *device) {
    Text label = safe_cut(pairs_get(&overview->trace->meta, "label"), 100);
    if (overview->cropped)
        label = text("%s (cropped)", label.s);
    if (!overview->names_devices)
        return label;
    return text("%s%s%s", label.s, label.s[0] ? ", " : "", device_text(device->id).s);
}
