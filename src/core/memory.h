// How much memory can still be had. Linux grants more than it has, and kills whoever then uses it,
// so a large request is checked first.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Smaller requests are not worth the look.
enum { LARGE_REQUEST = 16 << 20 };

// The least that the machine, the process's control groups and its limits allow, in bytes.
double memory_available(void);

// What the limits on address space allow, which may be infinite. A thread's stack counts in full.
double memory_address_room(void);

bool memory_allows(size_t bytes);

// Asks for huge pages under a large block that is about to be filled, since taking small ones, one
// at a time, costs more than the filling.
void memory_will_fill(void *block, size_t bytes);
