/* C++ kernels have names of hundreds of letters, of which a few tell them apart. */
#pragma once

#include "text.h"

/* For display, from a demangled name: without the return type, the parameters and the namespaces,
 * and with the template's arguments as deep as 60 letters allow. A name that is not C++
 * stays as it is. The result is still text from a file: make it safe for where it goes. */
Text short_kernel_name(const char *name);
