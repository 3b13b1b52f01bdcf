// The part of support/os.h that is for the commands, on Linux and macOS.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
extern char **environ;
#endif

#include "support/os.h"

// NOLINTNEXTLINE(readability-non-const-parameter): Windows replaces them
void rw_os_start_command(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    signal(SIGXFSZ, SIG_IGN);
}

void rw_os_outlive_pipes(void) {
    signal(SIGPIPE, SIG_IGN);
}

bool rw_os_is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}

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

bool rw_os_list_folder(const char *path, rw_os_name_taker *take, void *payload) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry = NULL; errno = 0, (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            take(payload, entry->d_name);
    int reason = errno;
    closedir(folder);
    errno = reason;
    return !reason;
}
