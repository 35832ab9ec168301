/* Functions that take a struct by value, as the drivers' IPC handles and NCCL's unique id are passed. Each returns a
 * sum in which every byte and word has its own weight, and overwrites its copy of the struct. */

struct handle {
    unsigned char bytes[64];
};

struct id {
    unsigned char bytes[128];
};

static long weigh_and_clear(volatile unsigned char *bytes, int count)
{
    long sum = 0;
    for (int i = 0; i < count; i++) {
        sum += (i + 1) * bytes[i];
        bytes[i] = 0;
    }
    return sum;
}

int take_handle(long first, struct handle handle, long third)
{
    return -(int) (3 * first + weigh_and_clear(handle.bytes, sizeof handle) + 5 * third);
}

int take_id(long first, long second, struct id id, long fourth)
{
    return -(int) (3 * first + 5 * second + weigh_and_clear(id.bytes, sizeof id) + 7 * fourth);
}

/* On AArch64 the last three words are on the stack. */
long take_words(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k;
}
