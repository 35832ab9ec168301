package io.jmpi.runtime.rank;

import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.mtl.progress.WaitResult;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.LongWait;
import io.jmpi.runtime.comm.Unwinding;
import io.jmpi.runtime.comm.Waiter;
import java.util.concurrent.TimeUnit;

/**
 * Keeps a closing rank in its job until the receivers of its pending sends have received them, or have closed too.
 *
 * <p>The rank may be closing because an exception is on its way out, and then the others may be waiting for something
 * that it will never do. So the wait is brief if the stack shows such an exception, and it ends as soon as
 * the job turns out to be deadlocked.
 */
final class PendingSends implements Awaitable {
    /** An interrupted program closes in order to clean up, so an interrupt ends the wait only after this long. */
    private static final long UNINTERRUPTIBLE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Rank rank;
    private final Engine engine;
    private final CommContext world;

    PendingSends(Rank rank, CommContext world) {
        this.rank = rank;
        this.engine = rank.engine();
        this.world = world;
    }

    @Override
    public boolean isDone() {
        return engine.quiesce().pendingSend() == null;
    }

    void await() {
        new Waiter(rank, world).awaitUninterruptibly(this, UNINTERRUPTIBLE_NANOS);
        if (isDone() || Unwinding.isUnderWay(Rank.class)) {
            return;
        }
        Send send;
        do {
            send = engine.quiesce().pendingSend();
        } while (send != null && await(send));
    }

    /** Returns false if the thread was interrupted, or the job is deadlocked. */
    private boolean await(Send send) {
        Awaitable over = () -> !send.equals(engine.quiesce().pendingSend());
        String call = "close, to deliver a send to rank " + send.peer() + " with tag " + send.tag();
        try (LongWait wait = new LongWait(rank, world, send, call)) {
            while (engine.awaitFurther(over, Waiter.SLICE_NANOS) != WaitResult.DONE) {
                if (Thread.currentThread().isInterrupted()
                        || rank.idleDetector().isJobDeadlocked()) {
                    return false;
                }
                wait.checkForStall(false);
            }
            return true;
        }
    }
}
