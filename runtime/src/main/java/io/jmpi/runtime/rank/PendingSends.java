package io.jmpi.runtime.rank;

import io.jmpi.mtl.Awaitable;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Send;
import java.util.concurrent.TimeUnit;

/**
 * Keeps a closing rank in its job until the receivers of its pending sends have come for them, or have closed too.
 *
 * <p>The rank may be closing because an exception is on its way out, and then the others may be waiting for something
 * that it will never do. So this wait gives way as soon as the job turns out to be deadlocked.
 */
final class PendingSends implements Awaitable {
    /** An interrupted program closes in order to clean up, so an interrupt ends the wait only after this long. */
    private static final long UNINTERRUPTIBLE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Rank rank;
    private final Engine engine;
    private final Scope world;
    private final long start = System.nanoTime();

    PendingSends(Rank rank, Scope world) {
        this.rank = rank;
        this.engine = rank.engine();
        this.world = world;
    }

    @Override
    public boolean isDone() {
        return engine.drain().pendingSend() == null;
    }

    void await() {
        new Waiter(rank, world).awaitUninterruptibly(this, UNINTERRUPTIBLE_NANOS);
        for (Send send; !givesWay() && (send = engine.drain().pendingSend()) != null; ) {
            Send awaited = send;
            String call = "close, which delivers a send to rank " + send.peer() + " with tag " + send.tag();
            try (LongWait wait = LongWait.begin(rank, world, new Waiter.OnPeer(send, send.peer()), call)) {
                while (awaited.equals(engine.drain().pendingSend()) && !givesWay()) {
                    var _ = engine.awaitFurther(
                            () -> !awaited.equals(engine.drain().pendingSend()), Waiter.SLICE_NANOS);
                    wait.checkForStall();
                }
            }
        }
    }

    private boolean givesWay() {
        return Thread.currentThread().isInterrupted() || System.nanoTime() - start > 10 * UNINTERRUPTIBLE_NANOS;
    }
}
