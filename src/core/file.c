#include "core/file.h"

#include "core/arena.h"
#include "core/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

Path path_format(const char *format, ...) {
    Path path;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

bool file_is_plain(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

prudent_status file_read(const char *path, size_t limit, Buffer *content, prudent_error *error) {
    Place place = {.file = path};
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL_AT(error, place, "cannot open it: %s", strerror(errno));

    struct stat about;
    size_t expected = fstat(fileno(file), &about) == 0 ? (size_t)about.st_size : 0;
    bool too_large = expected > limit;

    // A pipe has no size, and a file may grow, so whatever follows comes in pieces.
    for (size_t wanted = expected + 1; !too_large; wanted = 1 << 14) {
        char *space = buffer_extend(content, wanted);
        if (!space)
            break;
        size_t size = fread(space, 1, wanted, file);
        space[size] = '\0';
        content->size -= wanted - size;
        too_large = content->size > limit;
        if (size < wanted)
            break;
    }
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause)
        return FAIL_AT(error, place, "cannot read it: %s", strerror(cause));
    if (too_large)
        return FAIL_AT(error, place, "it is larger than the limit of %zu MiB", limit >> 20);
    return buffer_status(content, error);
}

static prudent_status fail_to_write(const char *path, prudent_error *error) {
    return FAIL(error, PRUDENT_FAILED, "%s: cannot write it: %s", path, strerror(errno));
}

static prudent_status write_draft(const FileContent *content, const char *draft,
                                  prudent_error *error) {
    FILE *file = fopen(draft, "wbxe");
    if (!file)
        return fail_to_write(content->path, error);
    bool written = fwrite(content->data, 1, content->size, file) == content->size &&
                   fflush(file) == 0 && fsync(fileno(file)) == 0;
    prudent_status status = written ? PRUDENT_OK : fail_to_write(content->path, error);
    return fclose(file) == 0 || !written ? status : fail_to_write(content->path, error);
}

prudent_status file_check_absent(const char *path, prudent_error *error) {
    struct stat about;
    if (lstat(path, &about) == 0)
        return FAIL_AT(error, (Place){.file = path},
                       "it exists already; write somewhere else, or replace it with --force");
    return PRUDENT_OK;
}

// Renaming over a device or a pipe would replace it, not write to it.
static prudent_status check_replaceable(const char *path, prudent_error *error) {
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
        return FAIL_AT(error, (Place){.file = path}, "it is not a plain file");
    return PRUDENT_OK;
}

prudent_status files_write(const FileContent *files, size_t count, bool replace,
                           prudent_error *error) {
    static atomic_uint serial;
    Arena arena = {0};
    char **drafts = ALLOCATE(&arena, char *, count);
    for (size_t i = 0; drafts && i < count; i++)
        drafts[i] = arena_format(&arena, "%s.%d-%u.part", files[i].path, getpid(), serial++);

    prudent_status status = arena_status(&arena, error);
    size_t begun = 0;
    for (; !status && begun < count; begun++)
        status = write_draft(&files[begun], drafts[begun], error);
    for (size_t i = 0; !status && i < count; i++)
        status = (replace ? check_replaceable : file_check_absent)(files[i].path, error);
    for (size_t i = 0; i < begun; i++) {
        if (!status && rename(drafts[i], files[i].path) != 0)
            status = fail_to_write(files[i].path, error);
        if (status)
            unlink(drafts[i]);
    }
    arena_free(&arena);
    return status;
}

prudent_status folder_check(const char *path, prudent_error *error) {
    Place place = {.file = path};
    char copy[PATH_MAX];
    if (!*path || text_format(copy, sizeof copy, "%s", path) >= PATH_MAX)
        return FAIL_AT(error, place, "the folder's name is empty or too long");

    char *nearest = copy;
    struct stat about;
    while (stat(nearest, &about) != 0) {
        if (errno != ENOENT || strcmp(nearest, ".") == 0)
            return FAIL_AT(error, place, "cannot write there: %s", strerror(errno));
        nearest = dirname(nearest);
    }
    if (!S_ISDIR(about.st_mode))
        return FAIL_AT(error, place, "it is not a folder");
    if (access(nearest, W_OK | X_OK) != 0)
        return FAIL_AT(error, place, "cannot write there: %s", strerror(errno));
    return PRUDENT_OK;
}

prudent_status folder_create(const char *path, prudent_error *error) {
    TRY(folder_check(path, error));
    char part[PATH_MAX];
    size_t length = strlen(path);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        text_format(part, sizeof part, "%.*s", (int)end, path);
        if (mkdir(part, 0777) != 0 && errno != EEXIST)
            return fail_to_write(part, error);
    }
    return PRUDENT_OK;
}

void folder_clear(const char *path, const char *pattern) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (struct dirent *entry = NULL; (entry = readdir(folder));)
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

int file_lock(const char *path) {
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    while (lock >= 0 && flock(lock, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return lock;
}

// Closing alone would leave it held by any child that was forked meanwhile.
void file_unlock(int lock) {
    if (lock < 0)
        return;
    flock(lock, LOCK_UN);
    close(lock);
}

prudent_status file_save(const char *path, const void *data, size_t size, bool replace,
                         prudent_error *error) {
    char folder[PATH_MAX];
    const char *slash = strrchr(path, '/');
    text_format(folder, sizeof folder, "%.*s.", slash ? (int)(slash - path + 1) : 0, path);
    TRY(folder_create(folder, error));
    return files_write(&(FileContent){path, data, size}, 1, replace, error);
}

prudent_status prudent_text_save(const char *text, const char *path, bool replace,
                                 prudent_error *error) {
    return file_save(path, text, strlen(text), replace, error);
}
