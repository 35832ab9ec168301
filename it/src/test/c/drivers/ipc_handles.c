#include "ipc_handles.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HANDLE_BYTES = 64 };

/* It ends with a mark, so that a caller who passes only part of the struct is refused. */
struct handle {
    pid_t process;
    int fd;
    ino_t inode;
    char *base;
    size_t length;
    int gpu;
    int vendor;
    uint64_t unused[2];
    uint64_t mark;
};

_Static_assert(sizeof(struct handle) == HANDLE_BYTES, "it fills a handle");

static const uint64_t MARK = 0x4950432068616e64;

struct opened {
    struct handle handle;
    int device;
    char *base;
    struct opened *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct opened *all_opened;
static atomic_long openings, most_open;
static atomic_bool peer_access[ROCM + 1][MAX_DEVICES][MAX_DEVICES];

int ipc_gpu_of(int device) {
    char text[32];
    stand_in_pci_address(text, sizeof text, device);
    return (int)strtol(text + strlen("0000:"), NULL, 16);
}

int ipc_device_of(int gpu) {
    int device = stand_in_gpus() - 1;
    while (device >= 0 && ipc_gpu_of(device) != gpu) {
        device--;
    }
    return device;
}

bool ipc_can_reach(int device, int owner) {
    return owner >= 0 && owner < stand_in_gpus() && (owner == device || !stand_in_ordered("no-peer-access"));
}

enum ipc_status ipc_enable_peer_access(enum vendor vendor, int device, int owner) {
    if (owner == device) {
        return IPC_INVALID;
    }
    if (!ipc_can_reach(device, owner)) {
        return IPC_OUT_OF_REACH;
    }
    return atomic_exchange(&peer_access[vendor][device][owner], true) ? IPC_ENABLED_BEFORE : IPC_DONE;
}

bool ipc_has_peer_access(enum vendor vendor, int device, int owner) {
    return peer_access[vendor][device][owner];
}

enum ipc_status ipc_get_handle(enum vendor vendor, void *handle, const void *base) {
    struct simulated_allocation a;
    struct stat file;
    if (!stand_in_find(vendor, base, &a) || a.base != base || a.kind != SIMULATED_DEVICE_ONLY
        || (a.flavour != PLAIN && a.flavour != OF_FRAMEWORK) || ipc_opener_of(&a) >= 0 || fstat(a.fd, &file) != 0) {
        return IPC_INVALID;
    }
    struct handle made = {getpid(), a.fd, file.st_ino, a.base, a.length, ipc_gpu_of(a.device), vendor, {0}, MARK};
    memcpy(handle, &made, sizeof made);
    return IPC_DONE;
}

static bool overlaps_opened(const struct handle *wanted, int device) {
    for (const struct opened *other = all_opened; other; other = other->next) {
        if (other->device == device && other->handle.process == wanted->process
            && other->handle.base < wanted->base + wanted->length
            && wanted->base < other->handle.base + other->handle.length) {
            return true;
        }
    }
    return false;
}

static enum ipc_status import(const struct handle *wanted, int device, void **base) {
    struct simulated_allocation a = {.length = wanted->length,
                                     .iface = wanted->vendor,
                                     .device = ipc_device_of(wanted->gpu),
                                     .kind = SIMULATED_DEVICE_ONLY,
                                     .flavour = PLAIN};
    if (!ipc_can_reach(device, a.device)) {
        return IPC_OUT_OF_REACH;
    }
    char path[64];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", wanted->process, wanted->fd);
    if (stat(path, &file) != 0 || file.st_ino != wanted->inode || (a.fd = open(path, O_RDWR | O_CLOEXEC)) < 0
        || !simulated_import(&a)) {
        return IPC_INVALID;
    }
    struct opened *opened = malloc(sizeof *opened);
    *opened = (struct opened){*wanted, device, a.base, all_opened};
    all_opened = opened;
    long now_open = stand_in_tally(OPENED_HANDLES, 1);
    most_open = MAX(most_open, now_open);
    *base = a.base;
    return IPC_DONE;
}

enum ipc_status ipc_open_handle(enum vendor vendor, int device, const void *handle, void **base) {
    struct handle wanted;
    memcpy(&wanted, handle, sizeof wanted);
    openings++;
    if (wanted.mark != MARK || wanted.vendor != (int)vendor) {
        return IPC_INVALID;
    }
    if (wanted.process == getpid()) {
        return IPC_OWN;
    }
    usleep(1000 * (useconds_t)stand_in_ordered("opening-millis"));
    pthread_mutex_lock(&lock);
    enum ipc_status status = overlaps_opened(&wanted, device) ? IPC_MAPPED : import(&wanted, device, base);
    pthread_mutex_unlock(&lock);
    return status;
}

enum ipc_status ipc_close_handle(int device, void *base) {
    pthread_mutex_lock(&lock);
    struct opened **link = &all_opened;
    while (*link && ((*link)->base != base || (*link)->device != device)) {
        link = &(*link)->next;
    }
    struct opened *opened = *link;
    enum ipc_status status = opened ? IPC_DONE : IPC_INVALID;
    if (opened) {
        *link = opened->next;
        simulated_free(base);
        stand_in_tally(OPENED_HANDLES, -1);
        free(opened);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

int ipc_opener_of(const struct simulated_allocation *allocation) {
    pthread_mutex_lock(&lock);
    const struct opened *opened = all_opened;
    while (opened && opened->base != allocation->base) {
        opened = opened->next;
    }
    int device = opened ? opened->device : -1;
    pthread_mutex_unlock(&lock);
    return device;
}

long stand_in_openings(void) {
    return openings;
}

long stand_in_most_open(void) {
    return most_open;
}
