# Reads the "# key: value" lines of the trace or block file `file` into `label` and `origin`.
# Its format must be `wanted`.

unset datafile columnheaders
set datafile commentschars ""
format = label = remark = source = gpu = tick = error = ""
decoded(s) = swap(swap(swap(swap(swap(s, "%2C", ","), "%3B", ";"), "%22", '"'), "%20", " "), "%25", "%")
entry(key, old) = starts(strcol(1), "# " . key . ": ") ? decoded(strcol(1)[strlen(key) + 5:]) : old
stats file every ::0::99 using (format = entry("format", format), \
    label = entry("label", label), source = entry("source", source), \
    remark = entry("remark", remark), gpu = entry("gpu", gpu), tick = entry("timer_tick_ns", tick), \
    error = entry("clock_uncertainty_ns", error), 0) nooutput
if (format ne wanted) { exit error file . " is missing, or is not a " . wanted . " file" }
set datafile commentschars "#"
set datafile columnheaders
origin = origin_text(source, gpu)
