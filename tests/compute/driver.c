/* Runs an image of linked kernels through its scheduler, in an emulator.
 *
 * Usage: driver THREADS [IMPORTED FUNCTION]... < job > memory
 * A job is 64-bit words: the bytes of the image, where it has run, serve and each function's address; the
 * bytes of memory and the number of rows; for each row its kernel, items, buffers and numbers, then each
 * buffer's offset and each number. Last come the memory and the image.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static _Alignas(128) int64_t pool[64][16];
static void (*serve)(void *, int64_t, void *);

static int64_t word(void) {
    int64_t value;
    if (fread(&value, sizeof value, 1, stdin) != 1) exit(2);
    return value;
}

static void *help(void *number) {
    serve(pool, (int64_t)number, sched_yield);
    return NULL;
}

int main(int argc, char **argv) {
    int64_t threads = atoi(argv[1]), size = word(), imports[argc];
    char *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void (*run)(void *, int64_t, void *, void *) = (void *)(image + word());
    serve = (void *)(image + word());
    for (int i = 2; i < argc; i++) imports[i] = word();
    int64_t bytes = word(), rows = word();
    char *memory = aligned_alloc(64, bytes + 64);
    int64_t (*table)[4] = calloc(rows, sizeof *table);
    for (int64_t row = 0; row < rows; row++) {
        table[row][0] = (int64_t)image + word();
        int64_t items = word(), buffers = word(), count = buffers + word();
        int64_t *arguments = calloc(count, sizeof *arguments);
        for (int64_t i = 0; i < count; i++) arguments[i] = word() + (i < buffers ? (int64_t)memory : 0);
        table[row][1] = (int64_t)arguments;
        table[row][2] = items;
        table[row][3] = threads;
    }
    if (fread(memory, 1, bytes, stdin) != (size_t)bytes) return 2;
    if (fread(image, 1, size, stdin) != (size_t)size) return 2;
    for (int i = 2; i < argc; i++) *(void **)(image + imports[i]) = dlsym(RTLD_DEFAULT, argv[i]);
    if (mprotect(image, size, PROT_READ | PROT_EXEC)) return 1;

    pool[2][0] = 1; /* active */
    for (int64_t number = 1; number < threads; number++) {
        pthread_t thread;
        pthread_create(&thread, NULL, help, (void *)number);
    }
    run(table, rows, pool, sched_yield);
    fwrite(memory, 1, bytes, stdout);
    return 0;
}
