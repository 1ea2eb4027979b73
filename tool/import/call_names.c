#include "call_names.h"

#include <ctype.h>
#include <string.h>

static bool is_suffix(const char *word) {
    bool is_version = word[0] == 'v' && word[1] && !word[1 + strspn(word + 1, "0123456789")];
    return is_version || strcmp(word, "ptsz") == 0 || strcmp(word, "ptds") == 0;
}

Text call_base_name(const char *name) {
    Text base = text("%s", name);
    for (char *at = strrchr(base.s, '_'); at && is_suffix(at + 1); at = strrchr(base.s, '_'))
        *at = '\0';
    return base;
}

bool is_driver_call(const char *name) {
    return starts_with(name, "cu") && isupper((unsigned char)name[2]);
}

/* PyTorch's traces of AMD GPUs have HIP's calls, which are named as the runtime's are. */
static const char *without_api(const char *name) {
    if (is_driver_call(name))
        return name + strlen("cu");
    if (starts_with(name, "hip"))
        return name + strlen("hip");
    return starts_with(name, "cuda") ? name + strlen("cuda") : "";
}

OpKind call_kind(const char *name) {
    /* The first that the name starts with. Stream-ordered allocation waits for nothing. */
    static const struct {
        const char *start;
        OpKind kind;
    } kinds[] = {
        {"LaunchHostFunc", OP_CALLBACK},
        {"StreamAddCallback", OP_CALLBACK},
        {"Launch", OP_KERNEL},
        {"Memcpy", OP_COPY},
        {"Memset", OP_MEMSET},
        {"GraphLaunch", OP_GRAPH_LAUNCH},
        {"EventRecord", OP_EVENT_RECORD},
        {"StreamWaitEvent", OP_EVENT_WAIT},
        {"StreamSynchronize", OP_SYNC},
        {"EventSynchronize", OP_SYNC},
        {"DeviceSynchronize", OP_SYNC},
        {"ThreadSynchronize", OP_SYNC},
        {"CtxSynchronize", OP_SYNC},
        {"MallocAsync", OP_CALL},
        {"MallocFromPoolAsync", OP_CALL},
        {"MemAllocAsync", OP_CALL},
        {"MemAllocFromPoolAsync", OP_CALL},
        {"FreeAsync", OP_CALL},
        {"MemFreeAsync", OP_CALL},
        {"Malloc", OP_MALLOC},
        {"HostAlloc", OP_MALLOC},
        {"MemAlloc", OP_MALLOC},
        {"MemHostAlloc", OP_MALLOC},
        {"Free", OP_FREE},
        {"MemFree", OP_FREE},
    };
    for (int k = 0; k < COUNT_OF(kinds); k++)
        if (starts_with(without_api(name), kinds[k].start))
            return kinds[k].kind;
    return OP_CALL;
}
