#!/usr/bin/env bash
# Nsight Systems' SQLite exports.
# shellcheck source=tests/import/check.sh
. "$(dirname "$0")/../import/check.sh"

command -v sqlite3 >/dev/null || skip "sqlite3 is not installed"

# export_with SQL: the run, changed by these statements.
export_with() {
    rm -f run.db
    { echo 'PRAGMA synchronous = OFF;' && cat "$data/run.sql" && echo "$1"; } | sqlite3 -bail run.db
}
kind=CUPTI_ACTIVITY_KIND

export_with ''
need_reader run.db
cp run.db 'file:x?mode=rwc'
is_the_run 'file:x?mode=rwc'
holds cmp run.db 'file:x?mode=rwc'
json_is stdout devices.0.main_cause event-wait
json_is stdout devices.0.missing.length 0
for words in '# gpu: NVIDIA H200' '# threads_per_sm: 2048' '# rows: 10' ',nonblocking,-5,' \
    ',sync,cudaStreamSynchronize,14,'; do has out.csv "$words"; done

for table in "$kind"_{RUNTIME,CUDA_EVENT,SYNCHRONIZATION} TARGET_INFO_{GPU,CUDA_STREAM,CUDA_DEVICE}; do
    export_with "DROP TABLE $table;"
    is_the_run run.db
done
export_with "DROP TABLE ${kind}_CUDA_EVENT;"
imports run.db
has stdout "Which work some events stood for"
has stdout "--cuda-event-trace=true"
export_with "DROP TABLE StringIds;"
imports run.db
has_the_metrics
export_with "DROP TABLE ${kind}_MEMCPY; ALTER TABLE ${kind}_KERNEL DROP COLUMN demangledName;"
imports run.db
json_is stdout devices.0.overlap_ns 0
has out.csv ',kernel,scale,'

# Two processes each have a device 1, and it is not the same GPU.
export_with "INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 1, 41);
    UPDATE ${kind}_MEMCPY SET globalPid = 41 << 24;"
imports run.db
json_is stdout 'devices.*.device' 0 1
json_is stdout 'devices.*.span_ns' 2004199 100000
json_is stdout devices.0.busy_ns 2001202
json_is stdout devices.0.overlap_ns 0
json_is stdout gpu "NVIDIA H200 and NVIDIA T400"
lacks out.csv sm_count

export_with "UPDATE ${kind}_MEMCPY SET copyKind = 11, streamId = 0, correlationId = 0;"
imports run.db
has out.csv ',stream_create,migrations,0,'
has out.csv ',h2d,managed,'

# The timeline leaves out a long start, unless a window is asked for.
export_with "INSERT INTO ${kind}_RUNTIME VALUES (500000000, 600000000, 671088681, 1, 10000);"
exits 0 "$bin/streamscope" explain run.db
has stdout "stream 13 [   ####"
exits 0 "$bin/streamscope" explain run.db --to 2s
has stdout "stream 13 [$(printf '%60s' '')"

# By default Nsight has one row for a graph's launch. It is work, even where there is no other.
graph="CREATE TABLE ${kind}_GRAPH_TRACE (start, end, deviceId, contextId, streamId, graphId);
    INSERT INTO ${kind}_GRAPH_TRACE VALUES (1000, 3001000, 1, 1, 13, 4);"
export_with "$graph DELETE FROM ${kind}_KERNEL; DROP TABLE ${kind}_MEMCPY; DROP TABLE ${kind}_MEMSET;"
imports run.db
json_is stdout devices.0.busy_ns 3000000
json_is stdout devices.0.top_kernels.0.name "graph 4"
has stdout "--cuda-graph-trace=node"
exits 0 "$bin/streamscope" explain out.csv
has stderr "Warning: Graphs were traced as a whole"
if command -v gnuplot >/dev/null; then
    imports run.db --plot plot.svg
    has plot.svg "Imported trace of NVIDIA H200 · Warning: Graphs were traced as a whole (1)<"
fi

# Of NVTX's rows, only ranges that ended are kept. A name may be a registered string.
export_with "CREATE TABLE NVTX_EVENTS (start, end, eventType, text, globalTid, textId);
    INSERT INTO StringIds VALUES (777, 'registered');
    INSERT INTO NVTX_EVENTS VALUES (5, 90, 59, 'aten::to, op_id = 12', 671088681, NULL),
        (1, 100, 60, NULL, 671088681, 777), (2, NULL, 34, 'a mark', 671088681, NULL),
        (3, NULL, 59, 'open', 671088681, NULL), (4, 5, 75, 'a domain', 671088681, NULL);"
is_the_run run.db
holds [ "$(grep -c host_work out.csv)" -eq 2 ]
holds grep -q '^,host_work,aten::to,.*,40,,,41,,,operator,' out.csv
holds grep -q '^,host_work,registered,.*,annotation,' out.csv

export_with "DROP TABLE ${kind}_MEMSET; CREATE VIEW ${kind}_MEMSET AS
    WITH RECURSIVE endless(start) AS (SELECT 1 UNION ALL SELECT start FROM endless) SELECT * FROM endless;"
refuses run.db "cannot be read"
export_with "CREATE TABLE ${kind}_CONCURRENT_KERNEL (start);"
refuses run.db "from nvprof"
export_with 'PRAGMA page_size = 4096; VACUUM;'
for size in 3000 8192 "$(($(wc -c <run.db) - 512))"; do
    head -c "$size" run.db >short.db
    refuses short.db "short.db is cut off"
done
refuses <(cat run.db) "pipe"
refuses - "stdin is a database" <run.db
gzip run.db
need_reader run.db.gz
refuses run.db.gz "gzipped"
