/*
 * Runs a command under the rules of Yama's ptrace_scope 1, on a kernel that need not have Yama: a process may copy to or
 * from its own descendants, and any process that has named it or one of its ancestors with PR_SET_PTRACER.
 * At the end it prints what happened.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_EXCEPTIONS = 64 };

static struct {
    int tracee, tracer;
} exceptions[MAX_EXCEPTIONS];

static int listener, command, exception_count;
static atomic_int allowed, refused, too_wide;

/* A number from a thread's status file, such as "PPid: %d", or 0. */
static int status_of(int thread, const char *format)
{
    char path[64], line[256];
    int value = 0;
    snprintf(path, sizeof path, "/proc/%d/status", thread);
    FILE *file = fopen(path, "r");
    if (file) {
        while (fgets(line, sizeof line, file) && sscanf(line, format, &value) != 1)
            ;
        fclose(file);
    }
    return value;
}

static int descends_from(int process, int ancestor)
{
    while (process > 0 && process != ancestor)
        process = status_of(process, "PPid: %d");
    return process > 0;
}

static int may_copy(int caller, int target)
{
    int tracer = 0;
    for (int i = 0; i < exception_count; i++)
        if (exceptions[i].tracee == target)
            tracer = exceptions[i].tracer;
    return descends_from(target, caller) || tracer == -1 || descends_from(caller, tracer);
}

static void *supervise(void *unused)
{
    for (;;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
            continue;
        struct seccomp_notif_resp answer = {.id = call.id};
        int caller = status_of(call.pid, "Tgid: %d");
        if (call.data.nr == SYS_prctl) {
            too_wide += !descends_from(call.data.args[1], command);
            if (exception_count < MAX_EXCEPTIONS) {
                exceptions[exception_count].tracee = caller;
                exceptions[exception_count++].tracer = call.data.args[1];
            }
        } else if (may_copy(caller, call.data.args[0])) {
            allowed += caller != (int)call.data.args[0];
            answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        } else {
            refused++;
            answer.error = -EPERM;
        }
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
    return unused;
}

int main(int argc, char **argv)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 5, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 4, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 2),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PR_SET_PTRACER, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    struct sock_fprog program = {sizeof filter / sizeof filter[0], filter};

    if (argc < 2) {
        fputs("usage: simulate-yama COMMAND [ARG...]\n", stderr);
        return 2;
    }
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        (listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program)) < 0) {
        perror("seccomp");
        return 1;
    }
    command = fork();
    if (command == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execvp(argv[1], argv + 1);
        perror(argv[1]);
        return 127;
    }
    pthread_t supervisor;
    int status;
    if (command < 0 || pthread_create(&supervisor, NULL, supervise, NULL) || waitpid(command, &status, 0) < 0) {
        perror("simulate-yama");
        return 1;
    }
    printf("copies allowed: %s, refused: %s; ptracers outside the command: %d\n", allowed ? "some" : "none",
           refused ? "some" : "none", too_wide);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
