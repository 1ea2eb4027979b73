/* What can be found out, without privileges, about who else may be using the GPU. */
#pragma once

#include "machine.h"
#include "text.h"

/* Like "a display: no; other processes: 2; WSL: no; MPS: no". It gives no process's name, since
 * results are shared. `system` is "" for this machine's /proc and /dev, and `ours` is a process
 * that does not count, besides the caller. */
Text describe_gpu_users(const Gpu *gpu, const char *system, long ours);
