/* What the C contenders of bin/compare share: the clock, and the pipes through which they are given their turns. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void require(int condition, const char *problem)
{
    if (!condition) {
        fprintf(stderr, "%s\n", problem);
        exit(2);
    }
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static inline FILE *open_turns(const char *folder, int rank)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", folder, rank);
    FILE *turns = fopen(path, "r");
    require(turns != NULL, "--turns must name a folder with a pipe for each rank");
    return turns;
}

/* Sleeps until the next turn, and returns its size. Returns 0 when there are no more. */
static inline int next_turn(FILE *turns)
{
    char line[32];
    return fgets(line, sizeof line, turns) == NULL ? 0 : atoi(line);
}
