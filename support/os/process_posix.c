#undef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "support/os/process.h"

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

extern char **environ;

bool rw_os_own_path(char path[RW_OS_PATH_SIZE]) {
#ifdef __APPLE__
    char given[RW_OS_PATH_SIZE];
    return _NSGetExecutablePath(given, &(uint32_t){sizeof given}) == 0 &&
           rw_os_resolve(given, path);
#else
    return rw_os_resolve("/proc/self/exe", path);
#endif
}

int rw_os_run(const char *const *arguments) {
    pid_t child = 0;
    errno = posix_spawnp(&child, arguments[0], NULL, NULL, (char *const *)arguments, environ);
    if (errno)
        return -1;
    void (*on_interrupt)(int) = signal(SIGINT, SIG_IGN);
    int status = 0;
    pid_t ended = 0;
    while ((ended = waitpid(child, &status, 0)) < 0 && errno == EINTR) {
    }
    signal(SIGINT, on_interrupt);
    return ended < 0 ? -1 : WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
