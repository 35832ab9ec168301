/*
 * Decides when posted work is done. As on the real network, later work overtakes earlier, and a buffer is read some
 * time after its post. A completion comes some time after the delivery, and so may come after the peer's answer.
 * Polling moves the work on; so does a thread, since a card does not wait for its host to poll.
 */
#include "device.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { HOLD_ONE_IN = 4, IDLE_MICROS = 1000 };

pthread_mutex_t wire_lock = PTHREAD_MUTEX_INITIALIZER;

static pthread_cond_t work_waits = PTHREAD_COND_INITIALIZER;
static struct work in_flight[MAX_QPS * SEND_DEPTH];
static atomic_int count;
static unsigned seed = 1;

static void shuffle(void) {
    for (int i = count - 1; i > 0; i--) {
        int j = rand_r(&seed) % (i + 1);
        struct work other = in_flight[j];
        in_flight[j] = in_flight[i];
        in_flight[i] = other;
    }
}

static bool holds(bool may_hold) {
    return may_hold && controls[REORDER] && rand_r(&seed) % HOLD_ONE_IN == 0;
}

static void advance(bool may_hold) {
    if (controls[REORDER]) {
        shuffle();
    }
    int kept = 0;
    for (int i = 0; i < count; i++) {
        struct work *work = &in_flight[i];
        if (!work->delivered && !holds(may_hold)) {
            try_deliver(work);
        }
        if (work->delivered && wire_millis() - work->delivered_at >= controls[COMPLETION_MILLIS] && !holds(may_hold)) {
            complete(work);
        } else {
            in_flight[kept++] = *work;
        }
    }
    count = kept;
}

static void *run_card(void *) {
    pthread_mutex_lock(&wire_lock);
    for (;;) {
        while (count == 0) {
            pthread_cond_wait(&work_waits, &wire_lock);
        }
        pthread_mutex_unlock(&wire_lock);
        usleep(IDLE_MICROS);
        pthread_mutex_lock(&wire_lock);
        advance(false);
    }
    return NULL;
}

/* The thread takes no signals: they are the JVM's. */
static void start_card(void) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_card, NULL) != 0) {
        die("cannot start the card's thread");
    }
    pthread_setname_np(thread, "simulated-efa");
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

long wire_millis(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void wire_submit(const struct work *batch, int size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_card);
    pthread_mutex_lock(&wire_lock);
    for (int i = 0; i < size && controls[TRAFFIC] != VANISHES; i++) {
        in_flight[count] = batch[i];
        in_flight[count].crossings = own_host()->cards[card_of(batch[i].sender->verbs.qp_base.context)].crossings;
        in_flight[count++].posted_at = wire_millis();
    }
    if (!controls[REORDER]) {
        advance(false);
    }
    if (count > 0) {
        pthread_cond_signal(&work_waits);
    }
    pthread_mutex_unlock(&wire_lock);
}

void wire_progress(void) {
    if (count > 0 && pthread_mutex_trylock(&wire_lock) == 0) {
        advance(true);
        pthread_mutex_unlock(&wire_lock);
    }
}

void wire_forget(const struct sender *sender) {
    pthread_mutex_lock(&wire_lock);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (in_flight[i].sender != sender) {
            in_flight[kept++] = in_flight[i];
        }
    }
    count = kept;
    pthread_mutex_unlock(&wire_lock);
}
