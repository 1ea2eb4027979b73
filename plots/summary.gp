# What the plots of a summary.csv share: their arguments, and the choice of rows.
#
# `spec` is a list of name=value words. The names in `settings` belong to the script. Any other
# name is a column, and only rows with that value are drawn. "a+b" lists several, and "_" stands
# for a space.

words_of(list) = swap(list, "+", " ")
name_of(w) = w[1:strstrt(w, "=") - 1]
value_of(w) = w[strstrt(w, "=") + 1:]
listed(list, item) = strstrt("+" . list . "+", "+" . item . "+") > 0
setting(name) = (found = "", sum [i = 1:words(spec)] \
    (name_of(word(spec, i)) eq name ? (found = value_of(word(spec, i)), 0) : 0), found)
array filters[words(spec) + 1]; array allowed[words(spec) + 1]
filter_count = 0
do for [w in spec] {
    if (!listed(settings, name_of(w))) {
        filter_count = filter_count + 1
        filters[filter_count] = name_of(w); allowed[filter_count] = swap(value_of(w), "_", " ")
    }
}
matching(i) = i > filter_count || (listed(allowed[i], swap(strcol(filters[i]), "_", " ")) && matching(i + 1))

# The different values of a column, in the order of the rows: "|a|b|".
cell(name) = name eq "" ? "" : strcol(name)
with_cell(list, name) = strstrt(list, "|" . cell(name) . "|") ? list : list . cell(name) . "|"
rest(list) = list[strstrt(list[2:], "|") + 1:]
item(list, n) = n > 1 ? item(rest(list), n - 1) : list[2:2] eq "|" ? "" : list[2:strstrt(list[2:], "|")]
items(list) = strlen(list) <= 1 ? 0 : 1 + items(rest(list))
place(list, name) = items(list[1:strstrt(list, "|" . cell(name) . "|")]) + 1

load here . "units.gp"

# The experiment's about.csv lies beside its summary.
source = gpu = ""
stats folder_of(file) . "about.csv" using (strcol(1) eq "source" ? (source = strcol(2)) : "", \
    strcol(1) eq "gpu" ? (gpu = strcol(2)) : "", 0) nooutput
origin = origin_text(source, gpu)

# Every column that the spec names must be in the header, and a drawn one needs its quartiles.
set datafile separator "\t"
stats file every ::0::0 using (header = "," . strcol(1) . ",", 0) nooutput
set datafile separator ","
do for [w in spec] {
    names = !listed(settings, name_of(w)) ? name_of(w) : listed("log+stack+lines", name_of(w)) ? "" : \
        words_of(value_of(w)) . (name_of(w) eq "y" ? " q1_" . swap(value_of(w), "+", " q1_") : "")
    do for [name in names] {
        if (strstrt(header, "," . name . ",") == 0) { exit error "the summary has no column " . name }
    }
}

set datafile columnheaders
# Strings are slow in gnuplot, so each row is judged once.
stats file using 0 nooutput
array is_chosen[STATS_records]
choose(row) = (is_chosen[row] = matching(1))
chosen(row) = is_chosen[int(column(0)) + 1]
matches = 0
stats file using (matches = matches + choose(int(column(0)) + 1), 0) nooutput
if (matches == 0) { exit error "no row of the summary matches: " . spec }
