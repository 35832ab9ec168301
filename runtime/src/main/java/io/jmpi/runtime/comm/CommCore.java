package io.jmpi.runtime.comm;

import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.Send;
import io.jmpi.runtime.trace.Activity;
import io.jmpi.runtime.trace.Recorder;
import org.jspecify.annotations.Nullable;

/** One rank's side of a communicator, with the checks that all of its calls share. Thread-safe. */
public class CommCore {
    public final RankContext rank;
    public final Engine engine;
    public final CommContext comm;
    public final RankMap members;
    public final Waiter waiter;
    public final @Nullable Recorder recorder;
    protected final Revocation revocation;
    protected final int size;

    private volatile boolean closed;

    protected CommCore(RankContext rank, CommContext comm, Revocation revocation) {
        this.rank = rank;
        this.engine = rank.engine();
        this.comm = comm;
        this.members = comm.members();
        this.waiter = new Waiter(rank, comm);
        this.recorder = rank.recorder();
        this.revocation = revocation;
        this.size = members.size();
    }

    /** Begins every call of the communicator. */
    public final void checkOpen() {
        checkNotClosed();
        revocation.check();
    }

    /** Begins a call that a revoked communicator still takes. */
    public final void checkNotClosed() {
        rank.checkOpen();
        if (closed) {
            throw closedError();
        }
    }

    /** Ends a wait if the communicator has been revoked, or closed by another thread, since the wait began. */
    public final void checkStillOpen() {
        revocation.check();
        if (closed) {
            throw closedError();
        }
    }

    /** Returns false if it was closed already. */
    public final synchronized boolean close() {
        boolean wasOpen = !closed;
        closed = true;
        return wasOpen;
    }

    /** {@code role} names the argument, as in "root". */
    public final void checkRank(String role, int value) {
        if (value < 0 || value >= size) {
            throw badRank(role, value);
        }
    }

    /** Refuses confined memory if the program counts on background progress, whose thread could not touch it. */
    public final void checkNonblocking(boolean confined) {
        if (confined && rank.hasBackgroundProgress()) {
            throw new IllegalArgumentException("background progress cannot touch a confined arena; use Arena.ofShared"
                    + " or Mpi.allocate, or a blocking call");
        }
    }

    /** Why an operation that is pending will never end, or null. */
    public final @Nullable Failure failureOf(Operation operation) {
        if (operation instanceof MessageGroup group) {
            for (Operation message : group.messages()) {
                Failure failure = message.isDone() ? null : failureOf(message);
                if (failure != null) {
                    return failure;
                }
            }
            return null;
        }
        if (operation instanceof Receive receive && receive.hasArrived()) {
            return null;
        }
        Failure failure = rank.failureOf(operation.peer(), members);
        return failure == null && operation instanceof Send send ? send.refusal() : failure;
    }

    /** Describes a call for the {@link #recorder}. */
    public final Activity activity(String name, String detail) {
        return new Activity(name, detail, comm.name());
    }

    protected final IllegalArgumentException badRank(String role, int value) {
        return new IllegalArgumentException(role + " " + value + " is not a rank of this communicator of size " + size
                + "; give 0 to " + (size - 1));
    }

    static IllegalStateException closedError() {
        return new IllegalStateException("this communicator is closed; use it only inside its try block");
    }
}
