// The look-ahead of a video encoder: finds the motion vectors of 10-bit 4K frames by block matching
// and codes them on the host, to learn how many bits they take.
// pageable-copy: keep the decoded frames in pinned memory.
// host-callback: code the vectors in a stream of their own, beside the next frame's search.
#include "program.cuh"

#include <stdint.h>

enum { WIDTH = 3840, HEIGHT = 2160, PIXELS = WIDTH * HEIGHT, FRAMES = 60, DECODED = 4 };
enum { SIDE = 16, COLUMNS = WIDTH / SIDE, ROWS = HEIGHT / SIDE, BLOCKS = COLUMNS * ROWS };
enum { RANGE = 12, CANDIDATES = RANGE * RANGE, WINDOW = SIDE + RANGE };

struct Packet {
    uint8_t vectors[BLOCKS], stream[BLOCKS * 3]; // A vector takes at most 18 bits.
    unsigned bits;
};

static cudaStream_t search_stream, coding_stream;
static cudaEvent_t downloaded;
static uint16_t *decoded[DECODED], *planes[2];
static uint8_t *vectors;
static Packet *packets;

__global__ void match_blocks(uint8_t *vectors, const uint16_t *frame, const uint16_t *reference) {
    __shared__ uint16_t block[SIDE * SIDE], window[WINDOW * WINDOW];
    __shared__ unsigned best;
    int left = (int)blockIdx.x * SIDE, top = (int)blockIdx.y * SIDE, t = (int)threadIdx.x;
    for (int i = t; i < SIDE * SIDE; i += CANDIDATES)
        block[i] = frame[(top + i / SIDE) * WIDTH + left + i % SIDE];
    for (int i = t; i < WINDOW * WINDOW; i += CANDIDATES) {
        int x = min(max(left + i % WINDOW - RANGE / 2, 0), WIDTH - 1);
        int y = min(max(top + i / WINDOW - RANGE / 2, 0), HEIGHT - 1);
        window[i] = reference[y * WIDTH + x];
    }
    if (t == 0)
        best = ~0U;
    __syncthreads();
    unsigned cost = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            cost += abs(block[y * SIDE + x] - window[(y + t / RANGE) * WINDOW + x + t % RANGE]);
    atomicMin(&best, cost << 8 | t);
    __syncthreads();
    if (t == 0)
        vectors[blockIdx.y * COLUMNS + blockIdx.x] = best & 255;
}

// Appends a signed Exp-Golomb code.
static unsigned put_code(uint8_t *stream, unsigned at, int value) {
    unsigned code = value > 0 ? 2 * value : 1 - 2 * value;
    for (int bit = 2 * (31 - __builtin_clz(code)); bit >= 0; bit--, at++)
        stream[at / 8] |= (code >> bit & 1) << at % 8;
    return at;
}

static void CUDART_CB code_vectors(void *data) {
    Packet *packet = (Packet *)data;
    unsigned at = 0;
    int previous = 0;
    for (int vector : packet->vectors) {
        at = put_code(packet->stream, at, vector % RANGE - previous % RANGE);
        at = put_code(packet->stream, at, vector / RANGE - previous / RANGE);
        previous = vector;
    }
    packet->bits = at;
}

// A camera that pans over gravel.
static uint16_t *decode_frame(unsigned pan) {
    uint16_t *frame;
    if (cured("pageable-copy"))
        CHECK(cudaMallocHost(&frame, PIXELS * sizeof *frame));
    else
        frame = (uint16_t *)malloc(PIXELS * sizeof *frame); // slow: pageable-copy
    CHECK(frame == NULL);
    for (unsigned i = 0; i < PIXELS; i++) {
        unsigned grain = (i + pan * (WIDTH + 1)) * 2654435761U;
        frame[i] = (grain ^ grain >> 15) * 2246822519U >> 22;
    }
    return frame;
}

static void analyse_frame(int n) {
    const size_t bytes = PIXELS * sizeof(uint16_t);
    uint16_t *in = decoded[n % DECODED], *plane = planes[n % 2];
    cudaStream_t s = search_stream;
    CHECK(cudaMemcpyAsync(plane, in, bytes, cudaMemcpyHostToDevice, s)); // slow: pageable-copy
    match_blocks<<<dim3(COLUMNS, ROWS), CANDIDATES, 0, s>>>(vectors, plane, planes[1 - n % 2]);
    CHECK(cudaMemcpyAsync(packets[n].vectors, vectors, BLOCKS, cudaMemcpyDeviceToHost, s));
    if (cured("host-callback")) {
        CHECK(cudaEventRecord(downloaded, s));
        s = coding_stream;
        CHECK(cudaStreamWaitEvent(s, downloaded));
    }
    CHECK(cudaLaunchHostFunc(s, code_vectors, &packets[n])); // slow: host-callback code_vectors
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    CHECK(cudaStreamCreate(&search_stream));
    CHECK(cudaStreamCreate(&coding_stream));
    CHECK(cudaEventCreateWithFlags(&downloaded, cudaEventDisableTiming));
    for (int i = 0; i < DECODED; i++)
        decoded[i] = decode_frame(i);
    for (uint16_t *&plane : planes) {
        CHECK(cudaMalloc(&plane, PIXELS * sizeof *plane));
        CHECK(cudaMemset(plane, 0, PIXELS * sizeof *plane));
    }
    CHECK(cudaMalloc(&vectors, BLOCKS));
    CHECK(cudaMallocHost(&packets, FRAMES * sizeof *packets));
    memset(packets, 0, FRAMES * sizeof *packets);
    analyse_frame(0);

    double start = synced_ms();
    for (int n = 1; n < FRAMES; n++)
        analyse_frame(n);
    double elapsed = synced_ms() - start;

    double bits = 0;
    for (int n = 1; n < FRAMES; n++)
        bits += packets[n].bits;
    print_result("vector_bits_per_frame", bits / (FRAMES - 1), elapsed);
    return 0;
}
