/* The terms that report.html uses without saying what they mean. */
#include "report_page.h"

static const char *const terms[][2] = {
    {"Block, grid", "A kernel runs as a grid of thread blocks. Each block stays on one SM."},
    {"Confirmed, not seen, inconclusive",
     "A finding's verdict. The middle half of the repeats lay on the expected side of a limit, on "
     "the other side, or across it. NVIDIA guarantees little of this, so “not seen” is no fault."},
    {"Control", "A finding that checks the measurement, and not the GPU."},
    {"Copy engine", "A DMA unit that copies between host and GPU while kernels run."},
    {"Default stream", "Stream 0. Its work waits for all blocking streams, and they wait for it."},
    {"Depth-first, breadth-first",
     "Launching all kernels of one stream before the next stream's, or one into each in turn."},
    {"DRAM-bound", "A kernel whose speed the GPU's memory bandwidth limits, and not arithmetic."},
    {"Gap", "The time from one kernel's end to the next one's start."},
    {"GPC", "Graphics processing cluster: a group of SMs."},
    {"Green context", "A partition of the GPU's SMs, with streams of its own."},
    {"H2D, D2H", "A host-to-device copy (an upload), and a device-to-host copy (a download)."},
    {"Hardware queue", "One of the queues (Hyper-Q) through which streams reach the GPU. "
                       "CUDA_DEVICE_MAX_CONNECTIONS sets their number, which is 8 by default."},
    {"Host", "The CPU and its memory. In a timeline, the host's lane shows its CUDA calls."},
    {"Main cause", "The costliest reason for which work in a timeline waited. It is “proved” if "
                   "the trace leaves no other, and “none” if no wait cost much."},
    {"MIG, MPS", "Multi-Instance GPU splits a GPU into smaller ones. The Multi-Process Service "
                 "lets the kernels of several processes overlap."},
    {"NVML", "The driver's library that reports clocks, throttling and the PCIe link."},
    {"Pinned, pageable", "Host memory from cudaMallocHost, which a copy engine can reach, and "
                         "ordinary memory, which the driver first has to stage."},
    {"Resident kernel", "One that has started and not ended. A GPU has room for a fixed number."},
    {"SM", "Streaming multiprocessor: one of the GPU's cores, which runs blocks."},
    {"Span", "The time from the start of a timeline's first work to the end of its last."},
    {"Stream", "A sequence of GPU work that runs in order. Work in different streams may overlap."},
    {"Sweep", "One run of the experiments on one GPU."},
    {"Throttling", "The GPU lowers its clocks, to keep within a limit of power or temperature."},
    {"Timer tick", "The step of the GPU's timer. Nothing under two ticks counts as an overlap."},
    {"Warp", "32 threads of a block, which an SM schedules together."},
    {"Wave", "As many blocks as the GPU holds at once. A grid of half a wave leaves half free."},
};

void put_glossary(FILE *file) {
    html(file, "<h2 id=\"glossary\">Glossary</h2>\n<dl class=\"glossary\">\n");
    for (int i = 0; i < COUNT_OF(terms); i++)
        html(file, "<div><dt>%s</dt><dd>%s</dd></div>\n", terms[i][0], terms[i][1]);
    html(file, "</dl>\n");
}
