// support/os.h on Windows. A descriptor is the C library's, but only as the holder of a handle.
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "support/os.h"
#include "support/text.h"

// As on other systems, a file that Rewire has open can still be renamed or removed.
enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

static int error_number_of(DWORD error) {
    switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_BAD_PATHNAME: return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_DELETE_PENDING: return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE: return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY: return ENOMEM;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA: return EPIPE;
    case ERROR_INVALID_FUNCTION: return EISDIR; // from reading one
    case ERROR_DIRECTORY: return ENOTDIR;
    case ERROR_WRITE_PROTECT: return EROFS;
    case ERROR_FILE_TOO_LARGE: return EFBIG;
    case ERROR_TOO_MANY_OPEN_FILES: return EMFILE;
    case ERROR_NO_UNICODE_TRANSLATION: return EILSEQ;
    case ERROR_INSUFFICIENT_BUFFER:
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    default: return EIO;
    }
}

// Passes a call's success on, having set errno if there was none.
static bool checked(bool succeeded) {
    if (!succeeded)
        errno = error_number_of(GetLastError());
    return succeeded;
}

static bool refuse(int reason) {
    errno = reason;
    return false;
}

// ---- Names

#define UNLIMITED L"\\\\?\\"
#define UNLIMITED_SHARE UNLIMITED L"UNC"

typedef struct wide_path {
    wchar_t text[RW_OS_PATH_SIZE + RW_COUNT(UNLIMITED_SHARE)];
} wide_path;

static bool starts_with(const wchar_t *text, const wchar_t *start) {
    return wcsncmp(text, start, wcslen(start)) == 0;
}

// The absolute path, with the prefix that lifts the limit of MAX_PATH.
static bool widen(const char *path, wide_path *wide) {
    wchar_t full[RW_OS_PATH_SIZE];
    if (!*path)
        return refuse(ENOENT);
    if (!checked(MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide->text,
                                     RW_OS_PATH_SIZE)))
        return false;
    DWORD length = GetFullPathNameW(wide->text, RW_OS_PATH_SIZE, full, NULL);
    if (!checked(length) || (length >= RW_OS_PATH_SIZE && !refuse(ENAMETOOLONG)))
        return false;
    if (starts_with(full, UNLIMITED) || starts_with(full, L"\\\\.\\"))
        wcscpy(wide->text, full);
    else if (starts_with(full, L"\\\\"))
        wcscat(wcscpy(wide->text, UNLIMITED_SHARE), full + 1);
    else
        wcscat(wcscpy(wide->text, UNLIMITED), full);
    return true;
}

// The argument of GetStdHandle that a path stands for, or 0.
static DWORD standard_stream(const char *path) {
    return strcmp(path, "/dev/stdin") == 0    ? STD_INPUT_HANDLE
           : strcmp(path, "/dev/stdout") == 0 ? STD_OUTPUT_HANDLE
           : strcmp(path, "/dev/stderr") == 0 ? STD_ERROR_HANDLE
                                              : 0;
}

bool rw_os_names_descriptor(const char *path) {
    return standard_stream(path) != 0;
}

// NULL if it fails.
static HANDLE open_handle(const char *path, DWORD access, DWORD sharing, DWORD creation,
                          DWORD flags) {
    HANDLE handle = NULL, process = GetCurrentProcess();
    wide_path wide;
    if (standard_stream(path))
        return checked(DuplicateHandle(process, GetStdHandle(standard_stream(path)), process,
                                       &handle, 0, false, DUPLICATE_SAME_ACCESS))
                   ? handle
                   : NULL;
    if (!widen(path, &wide))
        return NULL;
    handle = CreateFileW(wide.text, access, sharing, NULL, creation, flags, NULL);
    return checked(handle != INVALID_HANDLE_VALUE) ? handle : NULL;
}

// A file or a folder.
static HANDLE open_existing(const char *path, DWORD access, DWORD flags) {
    return open_handle(path, access, SHARE_ALL, OPEN_EXISTING, flags | FILE_FLAG_BACKUP_SEMANTICS);
}

bool rw_os_resolve(const char *path, char resolved[RW_OS_PATH_SIZE]) {
    if (strcmp(path, "/dev") == 0) // where the standard streams are said to be
        return rw_put_string(resolved, path);
    HANDLE handle = open_existing(path, 0, 0);
    if (!handle)
        return false;
    wide_path wide;
    DWORD length = GetFinalPathNameByHandleW(handle, wide.text, RW_OS_PATH_SIZE, 0);
    CloseHandle(handle);
    // Some drivers, as of disks in memory, cannot say.
    if ((length == 0 || length >= RW_OS_PATH_SIZE) &&
        (standard_stream(path) ? !refuse(ENOENT) : !widen(path, &wide)))
        return false;
    wchar_t *plain = wide.text + wcslen(UNLIMITED);
    if (starts_with(wide.text, UNLIMITED_SHARE L"\\"))
        *(plain = wide.text + wcslen(UNLIMITED_SHARE) - 1) = L'\\';
    if (!checked(WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, plain, -1, resolved,
                                     RW_OS_PATH_SIZE, NULL, NULL)))
        return false;
    for (char *separator = resolved; (separator = strchr(separator, '\\'));)
        *separator = '/';
    return true;
}

// Works on NTFS from Windows 10 on, if those who have `to` open allow it.
static bool rename_over_open_file(const char *from, const wide_path *to) {
    enum { FILE_RENAME_INFO_EX = 22, REPLACE_IF_EXISTS = 1, POSIX_SEMANTICS = 2 };
    struct {
        DWORD flags;
        HANDLE folder;
        DWORD name_size;
        wide_path name;
    } request = {REPLACE_IF_EXISTS | POSIX_SEMANTICS, NULL,
                 (DWORD)(wcslen(to->text) * sizeof(wchar_t)), *to};
    HANDLE handle = open_existing(from, DELETE, 0);
    if (!handle)
        return false;
    bool renamed = SetFileInformationByHandle(
        handle, (FILE_INFO_BY_HANDLE_CLASS)FILE_RENAME_INFO_EX, &request, sizeof request);
    CloseHandle(handle);
    return renamed;
}

bool rw_os_rename(const char *from, const char *to) {
    wide_path source, target;
    if (!widen(from, &source) || !widen(to, &target))
        return false;
    if (checked(MoveFileExW(source.text, target.text,
                            MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)))
        return true;
    if (errno != EACCES && errno != EBUSY)
        return false;
    if (GetFileAttributesW(target.text) & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_READONLY))
        return refuse(EACCES);
    return rename_over_open_file(from, &target) || refuse(EBUSY);
}

bool rw_os_remove(const char *path) {
    wide_path wide;
    return widen(path, &wide) && checked(DeleteFileW(wide.text));
}

bool rw_os_make_folder(const char *path) {
    wide_path wide;
    return widen(path, &wide) && checked(CreateDirectoryW(wide.text, NULL));
}

// Renaming has waited already.
bool rw_os_sync_folder(const char *path) {
    (void)path;
    return true;
}

static bool is_link(HANDLE handle) {
    FILE_ATTRIBUTE_TAG_INFO found;
    return GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &found, sizeof found) &&
           (found.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
           IsReparseTagNameSurrogate(found.ReparseTag);
}

// What has no identity can only be read or written from end to end.
static bool handle_status(HANDLE handle, rw_os_status *status) {
    DWORD type = GetFileType(handle), mode = 0;
    BY_HANDLE_FILE_INFORMATION found;
    if (type != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &found)) {
        *status = (rw_os_status){.kind = type == FILE_TYPE_CHAR ? RW_OS_DEVICE : RW_OS_PIPE,
                                 .volume = UINT64_MAX - type,
                                 .number = GetConsoleMode(handle, &mode) != 0};
        return checked(type != FILE_TYPE_UNKNOWN);
    }
    rw_os_kind kind = found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? RW_OS_FOLDER : RW_OS_FILE;
    *status = (rw_os_status){.kind = is_link(handle) ? RW_OS_LINK : kind,
                             .size = (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
                             .volume = found.dwVolumeSerialNumber,
                             .number = (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow};
    return true;
}

static bool status_by_path(const char *path, DWORD flags, rw_os_status *status) {
    HANDLE handle = open_existing(path, FILE_READ_ATTRIBUTES, flags);
    if (!handle)
        return false;
    bool found = handle_status(handle, status);
    CloseHandle(handle);
    return found;
}

bool rw_os_path_status(const char *path, rw_os_status *status) {
    return status_by_path(path, 0, status);
}

bool rw_os_entry_status(const char *path, rw_os_status *status) {
    return status_by_path(path, FILE_FLAG_OPEN_REPARSE_POINT, status);
}

// ---- Open files

static HANDLE handle_of(int descriptor) {
    return (HANDLE)_get_osfhandle(descriptor);
}

static int descriptor_of(HANDLE handle) {
    int descriptor = handle ? _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT) : -1;
    if (handle && descriptor < 0)
        CloseHandle(handle);
    return descriptor;
}

bool rw_os_file_status(int descriptor, rw_os_status *status) {
    return handle_status(handle_of(descriptor), status);
}

// Not following a link would also stop a cloud's placeholder from being filled.
int rw_os_open(const char *path, rw_os_access access) {
    bool appends = access == RW_OS_APPEND;
    HANDLE handle = open_existing(path, appends ? GENERIC_WRITE : GENERIC_READ, 0);
    if (handle && appends && GetFileType(handle) == FILE_TYPE_DISK)
        SetFilePointerEx(handle, (LARGE_INTEGER){0}, NULL, FILE_END);
    return descriptor_of(handle);
}

// A file inherits its permissions from its folder.
int rw_os_create(const char *path, const rw_os_status *like) {
    (void)like;
    return descriptor_of(open_handle(path, GENERIC_READ | GENERIC_WRITE, SHARE_ALL, CREATE_NEW, 0));
}

int rw_os_create_scratch(void) {
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH];
    if (!checked(GetTempPathW(RW_COUNT(folder), folder) &&
                 GetTempFileNameW(folder, L"rw", 0, path)))
        return -1;
    HANDLE handle = CreateFileW(path, GENERIC_READ | GENERIC_WRITE, SHARE_ALL, NULL, CREATE_ALWAYS,
                                FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL);
    return checked(handle != INVALID_HANDLE_VALUE) ? descriptor_of(handle) : -1;
}

static DWORD one_step(size_t size) {
    enum { LARGEST_STEP = 32 << 20 }; // a share on the network may refuse more
    return size < LARGEST_STEP ? (DWORD)size : LARGEST_STEP;
}

static int64_t read_from(int descriptor, void *buffer, size_t size, OVERLAPPED *place) {
    DWORD moved = 0;
    bool read = ReadFile(handle_of(descriptor), buffer, one_step(size), &moved, place) ||
                GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE;
    return checked(read) ? (int64_t)moved : -1;
}

int64_t rw_os_read(int descriptor, void *buffer, size_t size) {
    return read_from(descriptor, buffer, size, NULL);
}

int64_t rw_os_read_at(int descriptor, void *buffer, size_t size, uint64_t offset) {
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    return read_from(descriptor, buffer, size, &place);
}

int64_t rw_os_write(int descriptor, const void *bytes, size_t size) {
    DWORD moved = 0;
    bool written = WriteFile(handle_of(descriptor), bytes, one_step(size), &moved, NULL);
    return checked(written) ? (int64_t)moved : -1;
}

bool rw_os_sync(int descriptor) {
    return checked(FlushFileBuffers(handle_of(descriptor)));
}

bool rw_os_close(int descriptor) {
    return _close(descriptor) == 0;
}

FILE *rw_os_stream(int descriptor) {
    FILE *stream = _fdopen(descriptor, "wb");
    if (!stream)
        _close(descriptor);
    return stream;
}

// To hold the lock is to have its file open, unshared. Nothing can wait for that but by asking.
int rw_os_lock(const char *path) {
    enum { PAUSE_MS = 2, MOST_DENIALS = 500 }; // access is denied while the file is being removed
    for (int denials = 0; denials < MOST_DENIALS; Sleep(PAUSE_MS)) {
        rw_os_status status;
        if (rw_os_entry_status(path, &status) && status.size > 0) { // it is not just a lock
            errno = EEXIST;
            break;
        }
        HANDLE handle =
            open_handle(path, GENERIC_WRITE | DELETE, 0, OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE);
        if (handle || (errno != EBUSY && errno != EACCES))
            return descriptor_of(handle);
        denials = errno == EACCES ? denials + 1 : 0;
    }
    return -1;
}

void rw_os_unlock(int lock, const char *path) {
    (void)path;
    _close(lock);
}

// ---- What ISO C lacks

uint64_t rw_os_nanoseconds(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (uint64_t)(ticks.QuadPart / rate.QuadPart * 1000000000 +
                      ticks.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart);
}

unsigned long rw_os_process_id(void) {
    return GetCurrentProcessId();
}

const char *rw_os_reason(int error_number, rw_os_words *buffer) {
    strerror_s(buffer->text, sizeof buffer->text, error_number);
    return buffer->text;
}

// MinGW's strtod rounds correctly, as msvcrt's _strtod_l does not, but it follows the locale.
bool rw_os_parse_number(const char *text, double *number) {
    char *local = rw_string_duplicate(text), *point = local ? strchr(local, '.') : NULL;
    if (!local)
        return false;
    if (point)
        *point = *localeconv()->decimal_point;
    *number = strtod(local, NULL);
    free(local);
    return true;
}
