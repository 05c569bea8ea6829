#include "kernels/kernels.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

const Kernels *kernels_available(size_t index) {
    const Kernels *sets[5];
    size_t count = 0;
#if defined(__x86_64__) && !defined(PRUDENT_PORTABLE)
    bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512bw");
    if (avx512 && __builtin_cpu_supports("avx512vnni"))
        sets[count++] = &kernels_avx512vnni;
    if (avx512)
        sets[count++] = &kernels_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        sets[count++] = &kernels_avx2;
#elif defined(__aarch64__) && !defined(PRUDENT_PORTABLE)
    sets[count++] = &kernels_neon;
#endif
    sets[count++] = &kernels_portable;
    sets[count++] = &kernels_reference;
    return index < count ? sets[index] : NULL;
}

static const Kernels *chosen;

static void choose(void) {
    const char *name = getenv("PRUDENT_KERNELS");
    chosen = kernels_available(0);
    for (size_t i = 0; name && kernels_available(i); i++)
        if (strcmp(kernels_available(i)->name, name) == 0)
            chosen = kernels_available(i);
}

const Kernels *kernels(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return chosen;
}
