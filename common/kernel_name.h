/* The module's former place. Include "explain/kernel_name.h". */
#include "../tool/explain/kernel_name.h"
