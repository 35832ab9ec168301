package io.jmpi;

import org.jspecify.annotations.Nullable;

/**
 * A task of a {@link TaskFarm} has thrown, or the workers that ran it have died. The message holds the task's exception
 * and its stack trace as text. At the rank that ran the task, that exception is also the cause.
 */
public final class TaskFailedException extends MpiException {
    private static final long serialVersionUID = 1L;

    /** The position of the task's input. */
    private final int index;
    /** The rank at which the task failed. */
    private final int rank;
    /** The stack trace of the task's exception. */
    private final String taskStackTrace;

    TaskFailedException(int index, int rank, String problem, String taskStackTrace, @Nullable Throwable cause) {
        // This exception's own stack is printed straight after the message.
        String stack = taskStackTrace.isEmpty() ? "" : ": " + taskStackTrace + "\n(end of the task's stack)";
        super("task " + index + " " + problem + stack, cause);
        this.index = index;
        this.rank = rank;
        this.taskStackTrace = taskStackTrace;
    }

    /** {@return the position of the task's input in the list of inputs} */
    public int index() {
        return index;
    }

    /** {@return the rank at which the task failed, or the last worker that died, as numbered in {@link Mpi#world}} */
    public int rank() {
        return rank;
    }

    /** {@return the stack trace of the task's exception as text, or an empty string if workers died} */
    public String taskStackTrace() {
        return taskStackTrace;
    }
}
