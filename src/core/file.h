// Whole files, read within a limit and written atomically.
#pragma once

#include "core/buffer.h"

#include <limits.h>

// Longer than any path that can be opened, so one that was cut short cannot name another file.
typedef struct {
    char text[PATH_MAX + 1];
} Path;

Path path_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

bool file_is_plain(const char *path);

prudent_status file_read(const char *path, size_t limit, Buffer *content, prudent_error *error);

typedef struct {
    const char *path;
    const void *data;
    size_t size;
} FileContent;

// Puts every file safely on disk before any takes its name, so a full disk changes nothing.
// Without `replace`, a file that exists is an error.
prudent_status files_write(const FileContent *files, size_t count, bool replace,
                           prudent_error *error);

// The same for one file, whose folder is made if need be.
prudent_status file_save(const char *path, const void *data, size_t size, bool replace,
                         prudent_error *error);

// Fails if `path` exists, with a message that says how to replace it.
prudent_status file_check_absent(const char *path, prudent_error *error);

// Fails unless `path` is a writable folder, or could be made one.
prudent_status folder_check(const char *path, prudent_error *error);

// Makes a folder and those above it.
prudent_status folder_create(const char *path, prudent_error *error);

// Deletes the files in a folder whose names match a shell pattern.
void folder_clear(const char *path, const char *pattern);

// Waits for any other thread or process that has locked `path`, which is made if need be. Where the
// file system has no locks it does not wait, so use it only to save work.
int file_lock(const char *path);
void file_unlock(int lock);
