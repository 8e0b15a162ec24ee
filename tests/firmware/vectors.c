/* The least that a Cortex-M needs to reach newlib's start-up code under QEMU's mps2-an386. */
extern void _start(void);
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))0x20400000, _start};
