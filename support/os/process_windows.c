#include <windows.h>

#include "support/os/process.h"
#include "support/text.h"

enum { LONGEST_COMMAND = 32768, NOT_A_COMMAND = 9009 };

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
