/* Lets another process read and write this one's memory and call its functions, through its
 * standard input and output. It needs no C library, so that it runs under QEMU's user mode. */
#include <stdint.h>

enum { READ, WRITE, CALL };
enum { INPUT, OUTPUT };

uint8_t storage[STORAGE_BYTES];

#ifdef __XTENSA__
enum { SYS_READ = 12, SYS_WRITE = 13, SYS_EXIT = 118 };
#define REGISTERS(X) X(number, "a2") X(first, "a6") X(second, "a3") X(third, "a4")
#define TRAP "syscall"
#define RESULT number_register
#else
enum { SYS_READ = 63, SYS_WRITE = 64, SYS_EXIT = 93 };
#define REGISTERS(X) X(number, "a7") X(first, "a0") X(second, "a1") X(third, "a2")
#define TRAP "ecall"
#define RESULT first_register
#endif

static long system_call(long number, long first, long second, long third) {
#define LOAD(name, where) register long name##_register __asm__(where) = name;
    REGISTERS(LOAD)
    __asm__ volatile(TRAP
                     : "+r"(number_register), "+r"(first_register)
                     : "r"(second_register), "r"(third_register)
                     : "memory");
    return RESULT;
}

/* Ends the process when the other side has gone. */
static void transfer(long number, long file, long address, long size) {
    for (long done; size; address += done, size -= done)
        if ((done = system_call(number, file, address, size)) <= 0) system_call(SYS_EXIT, 0, 0, 0);
}

void _start(void) {
    for (;;) {
        struct {
            long verb, address, arguments[4];
        } request;
        transfer(SYS_READ, INPUT, (long)&request, sizeof request);
        const long *a = request.arguments;
        if (request.verb == READ) transfer(SYS_WRITE, OUTPUT, request.address, a[0]);
        if (request.verb == WRITE) transfer(SYS_READ, INPUT, request.address, a[0]);
        if (request.verb == CALL) {
            long result =
                ((long (*)(long, long, long, long))request.address)(a[0], a[1], a[2], a[3]);
            transfer(SYS_WRITE, OUTPUT, (long)&result, sizeof result);
        }
    }
}
