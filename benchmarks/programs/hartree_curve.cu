// Computes the Hartree energy of a model hydrogen molecule at a range of bond lengths, with a
// periodic Poisson solver (cuFFT). slow-call: make the FFT plans once.
// host-sync: have cuBLAS leave the integrals on the device, and fetch them at the end.
#include "program.cuh"

#include <cublas_v2.h>
#include <cufft.h>
#include <math.h>

enum { N = 128, POINTS = N * N * N, HALF = N / 2 + 1, MODES = N * N * HALF, LENGTHS = 56 };

static constexpr double BOX = 20, SPACING = BOX / N; // bohr

static cublasHandle_t blas;
static cufftHandle forward, inverse;
static double *density, *potential;
static cufftDoubleComplex *spectrum;

// The square of the bonding orbital made of two 1s functions, not normalised.
__global__ void bonding_density(double *density, double bond) {
    double x = SPACING * threadIdx.x - BOX / 2, y = SPACING * blockIdx.x - BOX / 2;
    double z = SPACING * blockIdx.y - BOX / 2;
    double orbital = exp(-1.2 * norm3d(x - bond / 2, y, z));
    orbital += exp(-1.2 * norm3d(x + bond / 2, y, z));
    density[(blockIdx.y * N + blockIdx.x) * N + threadIdx.x] = orbital * orbital;
}

// 4 pi / G^2. A uniform background cancels the mean charge.
__global__ void coulomb(cufftDoubleComplex *spectrum) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    int x = i % HALF, y = i / HALF % N, z = i / (HALF * N);
    y = min(y, N - y);
    z = min(z, N - z);
    double gain = i == 0 ? 0 : BOX * BOX / (M_PI * POINTS * (x * x + y * y + z * z));
    spectrum[i].x *= gain;
    spectrum[i].y *= gain;
}

static void make_plans(void) {
    CHECK(cufftPlan3d(&forward, N, N, N, CUFFT_D2Z)); // slow: slow-call make_plans
    CHECK(cufftPlan3d(&inverse, N, N, N, CUFFT_Z2D)); // slow: slow-call make_plans
}

static void solve_poisson(void) {
    if (!cured("slow-call"))
        make_plans(); // slow: slow-call solve_poisson
    CHECK(cufftExecD2Z(forward, density, spectrum));
    coulomb<<<MODES / 256, 256>>>(spectrum);
    CHECK(cufftExecZ2D(inverse, spectrum, potential));
    if (!cured("slow-call")) {
        CHECK(cufftDestroy(forward)); // slow: slow-call solve_poisson
        CHECK(cufftDestroy(inverse)); // slow: slow-call solve_poisson
    }
}

// Writes the sum of the density, then the sum of density times potential.
static void integrate(double bond, double *sums) {
    bonding_density<<<dim3(N, N), N>>>(density, bond);
    CHECK(cublasDasum(blas, POINTS, density, 1, sums)); // slow: host-sync
    solve_poisson();
    CHECK(cublasDdot(blas, POINTS, density, 1, potential, 1, sums + 1)); // slow: host-sync
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    double host_sums[2 * LENGTHS], *sums = host_sums;
    CHECK(cublasCreate(&blas));
    CHECK(cudaMalloc(&density, POINTS * sizeof *density));
    CHECK(cudaMalloc(&potential, POINTS * sizeof *potential));
    CHECK(cudaMalloc(&spectrum, MODES * sizeof *spectrum));
    if (cured("host-sync")) {
        CHECK(cudaMalloc(&sums, sizeof host_sums));
        CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    }
    if (cured("slow-call"))
        make_plans();
    integrate(1.4, sums);

    double start = synced_ms();
    for (int i = 0; i < LENGTHS; i++)
        integrate(0.8 + 0.08 * i, sums + 2 * i);
    if (cured("host-sync"))
        CHECK(cudaMemcpy(host_sums, sums, sizeof host_sums, cudaMemcpyDeviceToHost));
    double elapsed = synced_ms() - start;

    double volume = SPACING * SPACING * SPACING, total = 0;
    for (int i = 0; i < LENGTHS; i++) {
        double to_two_electrons = 2 / (host_sums[2 * i] * volume);
        total += 0.5 * to_two_electrons * to_two_electrons * host_sums[2 * i + 1] * volume;
    }
    print_result("mean_hartree_energy", total / LENGTHS, elapsed);
    return 0;
}
