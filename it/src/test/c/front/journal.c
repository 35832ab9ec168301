/* What the front has seen, and what it has been told to do. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "front.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *stream;
static char *text;
static size_t text_length;

static atomic_int refusals[FRONT_WAYS];
static atomic_bool hmem_refused;
static atomic_bool peer_access_refused;
static atomic_bool inject_fault_spread;

static void append(const char *prefix, const char *format, va_list arguments) {
    pthread_mutex_lock(&lock);
    if (!stream) {
        stream = open_memstream(&text, &text_length);
    }
    fputs(prefix, stream);
    vfprintf(stream, format, arguments);
    fputc('\n', stream);
    fflush(stream);
    pthread_mutex_unlock(&lock);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append("", format, arguments);
    va_end(arguments);
}

int violation(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append("violation ", format, arguments);
    va_end(arguments);
    return -FI_EINVAL;
}

int unmodelled(void) {
    return violation("a call that the front does not model");
}

char *front_journal(void) {
    pthread_mutex_lock(&lock);
    char *copy = strdup(stream ? text : "");
    pthread_mutex_unlock(&lock);
    return copy;
}

void front_reset(void) {
    pthread_mutex_lock(&lock);
    if (stream) {
        fclose(stream);
        free(text);
        stream = NULL;
    }
    pthread_mutex_unlock(&lock);
    for (int way = 0; way < FRONT_WAYS; way++) {
        refusals[way] = 0;
    }
    hmem_refused = false;
    peer_access_refused = false;
    inject_fault_spread = false;
}

void front_refuse_registration(enum front_way way, int error) {
    refusals[way] = error;
}

void front_refuse_hmem(void) {
    hmem_refused = true;
}

void front_refuse_peer_access(void) {
    peer_access_refused = true;
}

bool is_peer_access_refused(void) {
    return peer_access_refused;
}

void front_spread_inject_fault(void) {
    inject_fault_spread = true;
}

int ordered_refusal(enum front_way way) {
    return -refusals[way];
}

bool is_hmem_refused(void) {
    return hmem_refused;
}

bool is_inject_fault_spread(void) {
    return inject_fault_spread;
}
