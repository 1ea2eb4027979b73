// The part of list_calls.hpp that stands for the driver's green contexts, on the GPU of list_steps.c.
#ifndef CUDA_VERSION
#define CUDA_VERSION 13000
#endif

enum CUresult { CUDA_SUCCESS, CUDA_ERROR };
enum { CU_DEV_RESOURCE_TYPE_SM, CU_STREAM_NON_BLOCKING, CU_GREEN_CTX_DEFAULT_STREAM, cudaEnableDefault };
enum cudaDriverEntryPointQueryResult { cudaDriverEntryPointSuccess, cudaDriverEntryPointSymbolNotFound };
struct CUdevResource { struct { unsigned smCount; } sm; unsigned first_sm; bool can_split; };
typedef CUdevResource CUdevResourceDesc, *CUgreenCtx;

#define DRIVER_API(...) { __VA_ARGS__; return CUDA_SUCCESS; }
static CUresult cuDeviceGetDevResource(int, CUdevResource *all, int) DRIVER_API(*all = {{132}, 0, true})
static CUresult cuDevResourceGenerateDesc(CUdevResourceDesc *out, CUdevResource *sms, int) DRIVER_API(*out = *sms)
static CUresult cuGreenCtxCreate(CUgreenCtx *out, CUdevResourceDesc sms, int, int) DRIVER_API(*out = new CUdevResource(sms))
static CUresult cuGreenCtxGetDevResource(CUgreenCtx context, CUdevResource *out, int) DRIVER_API(
    *out = *context; out->can_split = true)

static CUresult cuDevSmResourceSplitByCount(CUdevResource *part, unsigned *groups, const CUdevResource *all,
                                            CUdevResource *left, int, unsigned wanted) {
    unsigned sms = (wanted + 7) / 8 * 8;
    if (!all->can_split || *groups != 1 || sms > all->sm.smCount) return CUDA_ERROR;
    *part = {{sms}, all->first_sm};
    *left = {{all->sm.smCount - sms}, all->first_sm + sms};
    return CUDA_SUCCESS;
}

// A partition is known by its first SM, from 1.
static CUresult cuGreenCtxStreamCreate(Stream **s, CUgreenCtx context, int flags, int priority) DRIVER_API(
    printf("sms=%u ", context->sm.smCount);
    *s = listing::new_stream(flags == CU_STREAM_NON_BLOCKING, priority, context->first_sm + 1))

API cudaGetDriverEntryPointByVersion(const char *name, void **function, int, int, cudaDriverEntryPointQueryResult *found) {
#define OFFER(known) if (!strcmp(name, #known)) *function = (void *)known, *found = cudaDriverEntryPointSuccess;
    OFFER(cuDeviceGetDevResource) OFFER(cuDevResourceGenerateDesc) OFFER(cuGreenCtxCreate)
    OFFER(cuGreenCtxGetDevResource) OFFER(cuDevSmResourceSplitByCount) OFFER(cuGreenCtxStreamCreate)
    return cudaSuccess;
}
