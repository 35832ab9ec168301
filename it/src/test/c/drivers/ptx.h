/*
 * An interpreter for the part of PTX that jmpi's kernels use. It refuses all the rest. Each instruction is carried out
 * for a whole block before the next, so a branch must be uniform. That cannot show a race between threads.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PTX_MAX_THREADS = 1024,
    PTX_MAX_PARAMETERS = 16,
    PTX_MAX_PARAMETER_BYTES = 4096,
    PTX_MAX_VECTOR = 4,
    PTX_MAX_NAME = 96,
};

/* The registers that every kernel has. */
enum { PTX_THREAD_INDEX, PTX_BLOCK_INDEX, PTX_NO_GUARD = -1 };

/* The threads of a block that take part in an instruction. */
struct ptx_lanes {
    int count;
    uint16_t thread[PTX_MAX_THREADS];
};

/* Each argument is a register, with a value for each thread. Values are extended with zeros. */
typedef void ptx_compute(const struct ptx_lanes *lanes, uint64_t *d, const uint64_t *a, const uint64_t *b,
                         const uint64_t *c);

struct ptx_operation {
    const char *opcode;
    int sources;
    ptx_compute *compute;
};

/* Returns NULL for an opcode that is not one of arithmetic, or is not known with exactly these modifiers. */
const struct ptx_operation *ptx_find_operation(const char *opcode);

enum ptx_kind { PTX_COMPUTE, PTX_LOAD_PARAMETER, PTX_LOAD, PTX_STORE, PTX_BRANCH, PTX_RETURN, PTX_TRAP };

struct ptx_instruction {
    enum ptx_kind kind;
    int line;
    int guard;
    bool negated;
    ptx_compute *compute;
    int registers[PTX_MAX_VECTOR]; /* the result and the sources, or the data of an access */
    int length, bytes;             /* of an access's vector, and of each element in it */
    int base;                      /* the register that holds an access's address */
    uint64_t offset;
    int target; /* of a branch */
};

/* A constant is a register that nothing writes. The name of a parameter is the constant for its offset. */
struct ptx_register {
    char name[PTX_MAX_NAME];
    bool constant;
    uint64_t value;
};

struct ptx_kernel {
    char name[PTX_MAX_NAME];
    unsigned threads; /* as .reqntid demands */
    int parameter_count, register_count, instruction_count;
    struct {
        size_t offset, size;
    } parameters[PTX_MAX_PARAMETERS];
    size_t parameter_bytes;
    struct ptx_register *registers;
    struct ptx_instruction *instructions;
};

/* Reads a module of one kernel. Returns NULL, with the reason in the log, for any other text. */
struct ptx_kernel *ptx_parse(const char *text, char *log, size_t log_size);

/* A range of global memory that a kernel may touch. */
struct ptx_region {
    uint64_t base, length;
    char *bytes;
    long read, written;
};

struct ptx_launch {
    const struct ptx_kernel *kernel;
    unsigned blocks;
    int device;
    _Alignas(16) char parameters[PTX_MAX_PARAMETER_BYTES];

    /* Finds the region of an address, or returns false. Once the kernel has left it, it is given to leave. */
    bool (*enter)(const struct ptx_launch *launch, uint64_t address, struct ptx_region *region);
    void (*leave)(const struct ptx_launch *launch, const struct ptx_region *region);
};

/* Returns false after a fault, which it describes on the standard error. */
bool ptx_run(const struct ptx_launch *launch);
