/* Runs compiled kernels through the scheduler, in an emulator.
 *
 * Usage: driver LIBRARY THREADS < job > memory
 * A job is 64-bit words: the bytes of memory and the number of rows; for each row its items, buffers and
 * numbers, then each buffer's offset and each number; and last the memory itself.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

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
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) return fputs(dlerror(), stderr), 1;
    int64_t threads = atoi(argv[2]), bytes = word(), rows = word();
    char *memory = aligned_alloc(64, bytes + 64), name[32];
    int64_t (*table)[4] = calloc(rows, sizeof *table);
    for (int64_t row = 0; row < rows; row++) {
        int64_t items = word(), buffers = word(), count = buffers + word();
        int64_t *arguments = calloc(count, sizeof *arguments);
        for (int64_t i = 0; i < count; i++) arguments[i] = word() + (i < buffers ? (int64_t)memory : 0);
        sprintf(name, "kernel%ld", row);
        table[row][0] = (int64_t)dlsym(library, name);
        table[row][1] = (int64_t)arguments;
        table[row][2] = items;
        table[row][3] = threads;
    }
    if (fread(memory, 1, bytes, stdin) != (size_t)bytes) return 2;

    serve = dlsym(library, "serve");
    pool[2][0] = 1; /* active */
    for (int64_t number = 1; number < threads; number++) {
        pthread_t thread;
        pthread_create(&thread, NULL, help, (void *)number);
    }
    ((void (*)(void *, int64_t, void *, void *))dlsym(library, "run"))(table, rows, pool, sched_yield);
    fwrite(memory, 1, bytes, stdout);
    return 0;
}
