// The part of support/os.h that is for the commands, on Windows.
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <stdlib.h>

#include "support/os.h"
#include "support/text.h"

// The console outlives the command.
static UINT console_code_page;

static void restore_console(void) {
    fflush(NULL);
    SetConsoleOutputCP(console_code_page);
}

static void *needed(void *memory) {
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static char *narrow(const wchar_t *wide) {
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = needed(malloc((size_t)size));
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

void rw_os_start_command(int *argc, char ***argv) {
    wchar_t **arguments = needed(CommandLineToArgvW(GetCommandLineW(), argc));
    *argv = needed(calloc((size_t)*argc + 1, sizeof **argv));
    for (int i = 0; i < *argc; i++)
        (*argv)[i] = narrow(arguments[i]);
    LocalFree(arguments);

    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    console_code_page = GetConsoleOutputCP();
    if (SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
}

// Windows has no signal for it.
void rw_os_outlive_pipes(void) {
}

// A console is one if it can be made to obey escape codes.
bool rw_os_is_terminal(FILE *stream) {
    HANDLE handle = (HANDLE)_get_osfhandle(_fileno(stream));
    DWORD mode = 0;
    return GetConsoleMode(handle, &mode) &&
           SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

bool rw_os_own_path(char path[RW_OS_PATH_SIZE]) {
    wchar_t wide[RW_OS_PATH_SIZE];
    char given[RW_OS_PATH_SIZE];
    return GetModuleFileNameW(NULL, wide, RW_OS_PATH_SIZE) &&
           WideCharToMultiByte(CP_UTF8, 0, wide, -1, given, sizeof given, NULL, NULL) &&
           rw_os_resolve(given, path);
}

// Backslashes are doubled only before a quotation mark, the closing one included.
static void add_argument(rw_text *line, const char *argument) {
    rw_text_add(line, line->length ? " \"" : "\"");
    for (size_t backslashes = 0;; argument++) {
        for (size_t i = 0; (*argument == '"' || !*argument) && i < backslashes; i++)
            rw_text_add(line, "\\");
        if (!*argument)
            break;
        backslashes = *argument == '\\' ? backslashes + 1 : 0;
        rw_text_format(line, "%s%c", *argument == '"' ? "\\" : "", *argument);
    }
    rw_text_add(line, "\"");
}

int rw_os_run(const char *const *arguments) {
    enum { LONGEST_COMMAND = 32768, NOT_A_COMMAND = 9009 };
    char buffer[LONGEST_COMMAND];
    wchar_t wide[LONGEST_COMMAND];
    rw_text line = rw_text_over(buffer, sizeof buffer);
    for (; *arguments; arguments++)
        add_argument(&line, *arguments);
    SetEnvironmentVariableW(L"NoDefaultCurrentDirectoryInExePath", L"1");
    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                            .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                            .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    if (line.length >= sizeof buffer ||
        !MultiByteToWideChar(CP_UTF8, 0, buffer, -1, wide, LONGEST_COMMAND) ||
        !CreateProcessW(NULL, wide, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child))
        return -1;
    DWORD status = 0;
    SetConsoleCtrlHandler(NULL, TRUE);
    WaitForSingleObject(child.hProcess, INFINITE);
    SetConsoleCtrlHandler(NULL, FALSE);
    GetExitCodeProcess(child.hProcess, &status);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    // The Microsoft Store's stand-in for a program that is not installed says so by its status.
    return status == NOT_A_COMMAND ? -1 : status > 255 ? 255 : (int)status;
}

bool rw_os_list_folder(const char *path, rw_os_name_taker *take, void *payload) {
    wchar_t wide[RW_OS_PATH_SIZE];
    errno = ENAMETOOLONG;
    _WDIR *folder =
        MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, RW_OS_PATH_SIZE) ? _wopendir(wide) : NULL;
    if (!folder)
        return false;
    for (const struct _wdirent *entry = NULL; (entry = _wreaddir(folder));) {
        if (wcscmp(entry->d_name, L".") == 0 || wcscmp(entry->d_name, L"..") == 0)
            continue;
        char *name = narrow(entry->d_name);
        take(payload, name);
        free(name);
    }
    _wclosedir(folder);
    return true;
}
