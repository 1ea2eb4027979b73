// Measures the packet loss of a radio link against signal-to-noise ratio: GSM's rate 1/2
// convolutional code, Gaussian noise (cuRAND), a soft Viterbi decoder and a CRC on each packet.
// host-callback: check the CRCs in a kernel, not in a host function in the decoder's stream.
#include "program.cuh"

#include <curand.h>
#include <math.h>

enum { PACKETS = 16384, BYTES = 32, BITS = 8 * BYTES, SYMBOLS = BITS + 4, STATES = 16 };
enum { TAPS_A = 0x19, TAPS_B = 0x1B, LEVELS = 64, THREADS = 128 };

struct Packet {
    unsigned char bytes[BYTES];
};

struct Tally {
    const Packet *packets;
    int lost;
};

// CRC-16/CCITT, which is 0 over a packet that ends in its own CRC.
__host__ __device__ inline unsigned crc16(const unsigned char *bytes, int count) {
    unsigned crc = 0xFFFF;
    for (int i = 0; i < count; i++) {
        unsigned x = (crc >> 8) ^ bytes[i];
        x ^= x >> 4;
        crc = ((crc << 8) ^ (x << 12) ^ (x << 5) ^ x) & 0xFFFF;
    }
    return crc;
}

__device__ float bpsk(unsigned tapped) {
    return (__popc(tapped) & 1) ? -1.0F : 1.0F;
}

__global__ void send_and_decode(Packet *out, const Packet *in, const float2 *noise, float sigma) {
    unsigned p = blockIdx.x * blockDim.x + threadIdx.x, shift = 0;
    unsigned short choices[SYMBOLS];
    float metric[STATES], next[STATES];
    for (int s = 0; s < STATES; s++)
        metric[s] = s == 0 ? 0 : -1e6F;
    for (int t = 0; t < SYMBOLS; t++) {
        shift = (shift << 1) | (t < BITS ? (in[p].bytes[t / 8] >> (t % 8)) & 1 : 0);
        float2 n = noise[t * PACKETS + p];
        float a = bpsk(shift & TAPS_A) + sigma * n.x, b = bpsk(shift & TAPS_B) + sigma * n.y;
        unsigned chosen = 0;
#pragma unroll
        for (unsigned s = 0; s < STATES; s++) {
            unsigned r = s | STATES;
            float low = metric[s >> 1] + a * bpsk(s & TAPS_A) + b * bpsk(s & TAPS_B);
            float high = metric[r >> 1] + a * bpsk(r & TAPS_A) + b * bpsk(r & TAPS_B);
            next[s] = fmaxf(low, high);
            chosen |= (high > low ? 1U : 0U) << s;
        }
        for (int s = 0; s < STATES; s++)
            metric[s] = next[s];
        choices[t] = (unsigned short)chosen;
    }
    unsigned state = 0, byte = 0;
    for (int t = SYMBOLS - 1; t >= 0; t--) {
        byte = (byte << 1) | (state & 1);
        if (t < BITS && t % 8 == 0)
            out[p].bytes[t / 8] = (unsigned char)byte;
        state = (state >> 1) | (((choices[t] >> state) & 1) << 3);
    }
}

__global__ void count_bad_crcs(int *lost, const Packet *packets) {
    if (crc16(packets[blockIdx.x * blockDim.x + threadIdx.x].bytes, BYTES) != 0)
        atomicAdd(lost, 1);
}

static void CUDART_CB tally_lost(void *data) {
    Tally *tally = (Tally *)data;
    for (int p = 0; p < PACKETS; p++)
        tally->lost += crc16(tally->packets[p].bytes, BYTES) != 0;
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    const size_t size = PACKETS * sizeof(Packet), draws = (size_t)2 * SYMBOLS * PACKETS;
    Packet *host, *sent, *decoded;
    float *noise;
    int *lost, counts[LEVELS + 1];
    CHECK(cudaMallocHost(&host, size));
    CHECK(cudaMalloc(&sent, size));
    CHECK(cudaMalloc(&decoded, size));
    CHECK(cudaMalloc(&noise, draws * sizeof *noise));
    CHECK(cudaMalloc(&lost, sizeof counts));
    CHECK(cudaMemset(lost, 0, sizeof counts));
    for (unsigned p = 0; p < PACKETS; p++) {
        for (unsigned i = 0; i < BYTES - 2; i++)
            host[p].bytes[i] = (unsigned char)(((p * BYTES + i) * 2654435761U) >> 24);
        unsigned crc = crc16(host[p].bytes, BYTES - 2);
        host[p].bytes[BYTES - 2] = (unsigned char)(crc >> 8);
        host[p].bytes[BYTES - 1] = (unsigned char)crc;
    }
    CHECK(cudaMemcpy(sent, host, size, cudaMemcpyHostToDevice));
    cudaStream_t stream;
    curandGenerator_t generator;
    CHECK(cudaStreamCreate(&stream));
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandSetStream(generator, stream));

    Tally tallies[LEVELS + 1];
    double start = 0;
    for (int level = 0; level <= LEVELS; level++) {
        if (level == 1) // Level 0 is the warm-up.
            start = synced_ms();
        float decibels = 1 + 4 * (float)level / LEVELS, sigma = powf(10, -decibels / 20);
        Tally *tally = &tallies[level];
        *tally = {host, 0};
        CHECK(curandGenerateNormal(generator, noise, draws, 0, 1));
        send_and_decode<<<PACKETS / THREADS, THREADS, 0, stream>>>(decoded, sent, (float2 *)noise,
                                                                   sigma);
        if (cured("host-callback")) {
            count_bad_crcs<<<PACKETS / THREADS, THREADS, 0, stream>>>(lost + level, decoded);
        } else {
            CHECK(cudaMemcpyAsync(host, decoded, size, cudaMemcpyDeviceToHost, stream));
            CHECK(cudaLaunchHostFunc(stream, tally_lost, tally)); // slow: host-callback tally_lost
        }
    }
    double elapsed = synced_ms() - start;

    CHECK(cudaMemcpy(counts, lost, sizeof counts, cudaMemcpyDeviceToHost));
    double total = 0;
    for (int level = 1; level <= LEVELS; level++)
        total += cured("host-callback") ? counts[level] : tallies[level].lost;
    print_result("mean_packet_loss", total / (LEVELS * PACKETS), elapsed);
    return 0;
}
