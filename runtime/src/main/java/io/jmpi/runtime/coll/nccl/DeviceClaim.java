package io.jmpi.runtime.coll.nccl;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.runtime.comm.Waiter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * A call's claim to be the only one in NCCL on a GPU, among all communicators and ranks of the process. Thread-safe.
 *
 * <p>NCCL can deadlock unless all GPUs get their calls in one order, across communicators. A program need not make its
 * calls in such an order, and nonblocking ones become ready in different orders at different ranks. So a call goes to
 * NCCL only while it holds the GPUs of all its ranks. Each rank tries to take its own, and the ranks exchange their
 * answers. If any was refused, all give theirs back and try again.
 *
 * <p>That cannot deadlock. A call makes its claims only when all its ranks have entered it, so the holder of a GPU does
 * not depend on the program. A claim waits for a call that is running or is younger, and gives way to an older one.
 */
final class DeviceClaim implements Waiter.Transfer {
    /** How long a claim waits before it gives way. By then the older call is usually running, which saves a vote. */
    private static final long PATIENCE_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    /** The claims to each GPU. A list's lock guards the state of its claims. */
    private static final Map<Accelerator, List<DeviceClaim>> CLAIMS = new ConcurrentHashMap<>();

    private final List<DeviceClaim> claims;
    private final Age age;
    private State state = State.WAITING;
    private long waitingSince = System.nanoTime();

    /** The same at all ranks of a call, and different for any two calls. A clock that is wrong costs only fairness. */
    record Age(long epochMillis, long communicator, long number) {
        private static final Comparator<Age> OLDEST_FIRST = Comparator.comparingLong(Age::epochMillis)
                .thenComparingLong(Age::communicator)
                .thenComparingLong(Age::number);
    }

    enum Answer {
        TAKEN,
        REFUSED,
        NOT_YET
    }

    private enum State {
        WAITING,
        /** It holds this GPU, but may have been refused another. */
        TAKEN,
        /** It holds the GPUs of all its ranks. */
        RUNNING
    }

    /** Joins the claims to a GPU, until {@link #close}. */
    DeviceClaim(Accelerator device, Age age) {
        this.claims = CLAIMS.computeIfAbsent(device, _ -> new ArrayList<>());
        this.age = age;
        synchronized (claims) {
            claims.add(this);
        }
    }

    Answer tryTake() {
        synchronized (claims) {
            Answer answer = answer();
            if (answer == Answer.TAKEN) {
                state = State.TAKEN;
            }
            return answer;
        }
    }

    /** Whether {@link #tryTake} has an answer. */
    @Override
    public boolean isDone() {
        synchronized (claims) {
            return answer() != Answer.NOT_YET;
        }
    }

    @Override
    public boolean changesByItself() {
        return true;
    }

    boolean holdsDevice() {
        synchronized (claims) {
            return state != State.WAITING;
        }
    }

    /** Learns that all ranks have taken their GPUs. */
    void confirm() {
        synchronized (claims) {
            state = State.RUNNING;
        }
    }

    /** Gives the GPU back if it has it, but keeps its place among the claims. */
    void giveBack() {
        synchronized (claims) {
            state = State.WAITING;
            waitingSince = System.nanoTime();
        }
    }

    void close() {
        synchronized (claims) {
            claims.remove(this);
        }
    }

    /** Two ranks of one call may both take a GPU. It is for NCCL to refuse that, and to say why. */
    private Answer answer() {
        boolean isTaken = false;
        boolean isOldest = true;
        for (DeviceClaim other : claims) {
            int order = Age.OLDEST_FIRST.compare(other.age, age);
            if (order != 0 && other.state == State.RUNNING) {
                waitingSince = System.nanoTime();
                return Answer.NOT_YET;
            }
            isTaken |= order != 0 && other.state == State.TAKEN;
            isOldest &= order >= 0;
        }
        if (isOldest) {
            return isTaken ? Answer.NOT_YET : Answer.TAKEN;
        }
        return System.nanoTime() - waitingSince < PATIENCE_NANOS ? Answer.NOT_YET : Answer.REFUSED;
    }
}
