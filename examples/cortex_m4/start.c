// The least that starts a program on QEMU's Cortex-M4 board, mps2-an386. newlib's semihosting does
// the rest, and passes on what the program prints and returns. docs/export.md has the commands.
#include <stdint.h>

void _start(void);

// The floating-point unit is off until CPACR gives access to coprocessors 10 and 11.
static void reset(void) {
    *(volatile uint32_t *)0xE000ED88 |= 0xFU << 20; // NOLINT(performance-no-int-to-ptr)
    __asm__ volatile("dsb\n\tisb");
    _start();
}

// The processor reads its first stack pointer, and where to start, from address 0.
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t stack;
    void (*reset)(void);
} VECTORS = {0x20400000, reset};
