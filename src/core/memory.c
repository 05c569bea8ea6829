#include "core/memory.h"

#include "core/file.h"
#include "core/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

// Reads the rest of the first line that starts with `key`.
static bool read_entry(const char *path, const char *key, Path *rest) {
    FILE *file = fopen(path, "re");
    bool found = false;
    char line[PATH_MAX];
    while (file && !found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    if (found)
        *rest = path_format("%.*s", (int)strcspn(line + strlen(key), "\n"), line + strlen(key));
    if (file)
        fclose(file);
    return found;
}

// NaN if there is none, which fmin passes over.
static double read_number(const char *folder, const char *file, const char *key) {
    Path rest;
    const char *end = NULL;
    if (!read_entry(path_format("%s/%s", folder, file).text, key, &rest))
        return NAN;
    double value = text_scan_number(rest.text, &end);
    return end == rest.text ? NAN : value;
}

// Cached files count as used, but give way.
static double group_room(void) {
    Path group;
    double room = INFINITY;
    if (!read_entry("/proc/self/cgroup", "0::", &group))
        return room;
    for (char *end = group.text + strlen(group.text); end; end = strrchr(group.text, '/')) {
        *end = '\0';
        Path folder = path_format("/sys/fs/cgroup%s", group.text);
        room = fmin(room, read_number(folder.text, "memory.max", "") -
                              read_number(folder.text, "memory.current", "") +
                              read_number(folder.text, "memory.stat", "file "));
    }
    return room;
}

static double limit_room(int resource, const char *used) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - 1024 * read_number("/proc/self", "status", used);
}

double memory_address_room(void) {
    return fmin(INFINITY,
                fmin(limit_room(RLIMIT_AS, "VmSize:"), limit_room(RLIMIT_DATA, "VmData:")));
}

double memory_available(void) {
    double machine = 1024 * (read_number("/proc", "meminfo", "MemAvailable:") +
                             read_number("/proc", "meminfo", "SwapFree:"));
    return fmax(0, fmin(machine, fmin(group_room(), memory_address_room())));
}

bool memory_allows(size_t bytes) {
    return bytes < LARGE_REQUEST || (double)bytes <= memory_available();
}

void memory_will_fill(void *block, size_t bytes) {
    enum { HUGE_PAGE = 2 << 20 };
    size_t before = -(uintptr_t)block % HUGE_PAGE;
    if (bytes >= before + HUGE_PAGE)
        madvise((char *)block + before, (bytes - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}
