#include "commands.h"

#include "child.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUILD_VARIABLE "STREAMSCOPE_BUILD_DIR"

/* Above bin/ lies a build folder or an installed home folder, and both have run_all.sh. */
int sweep_main(int argc, char **argv) {
    (void)argc;
    Path bin = own_folder();
    char *slash = strrchr(bin.s, '/');
    if (!slash) {
        fputs("streamscope sweep: cannot find its own folder, since /proc is not mounted\n",
              stderr);
        return STATUS_FAILED;
    }
    Path home = path("%.*s", (int)(slash - bin.s), bin.s);
    Path script = path("%s/run_all.sh", home.s);
    const char *chosen = getenv(BUILD_VARIABLE);
    argv[0] = script.s;
    if (setenv(BUILD_VARIABLE, home.s, !chosen || !chosen[0]) == 0)
        execv(script.s, argv);
    fprintf(stderr,
            "streamscope sweep: cannot start %s: %s. The sweep needs a whole build or "
            "installation, so link to this program rather than copy it\n",
            script.s, strerror(errno));
    return STATUS_FAILED;
}
