package io.jmpi.runtime.rank;

import io.jmpi.MpiException;
import io.jmpi.btl.TransportException;
import io.jmpi.btl.sm.SharedHeap;
import io.jmpi.mtl.Absence;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.SignalListener;
import io.jmpi.ofi.OfiException;
import io.jmpi.runtime.bootstrap.Membership;
import io.jmpi.runtime.settings.Settings;
import io.jmpi.runtime.window.WindowService;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One rank of a job, from joining to leaving: its engine, its memory and its membership. */
public final class Rank {
    private final Membership membership;
    private final Allocations allocations;
    private final Engine engine;
    private final List<String> transports;
    private final RmaTransports rmaTransports;
    private final Map<Long, SignalListener> listenersByContext = new ConcurrentHashMap<>();
    private final AtomicBoolean ended = new AtomicBoolean();
    private final AtomicInteger ranksLeft = new AtomicInteger();
    private final long firstThread = Thread.currentThread().threadId();
    private volatile boolean multithreaded;
    private @Nullable WindowService windows;

    private Rank(Membership membership, Settings settings) {
        SharedHeap heap = new SharedHeap();
        this.membership = membership;
        this.allocations = new Allocations(heap);
        try {
            Wiring.Result wired = new Wiring(membership, settings, heap).connect(this::onSignal);
            this.engine = wired.engine();
            this.transports = wired.transports();
            this.rmaTransports = wired.rma();
        } catch (RuntimeException | Error e) {
            heap.close();
            throw e;
        }
    }

    /** Connects to the rest of the job. A rank that cannot is reported to the others as failed. */
    public static Rank join(Membership membership, Settings settings) {
        try {
            return new Rank(membership, settings);
        } catch (TransportException | OfiException e) {
            String cause = String.valueOf(e.getMessage());
            membership.fail(cause);
            throw new MpiException(cause, e);
        } catch (RuntimeException | Error e) {
            membership.fail(e instanceof MpiException ? String.valueOf(e.getMessage()) : e.toString());
            throw e;
        }
    }

    /** Starts to act on what other ranks do. Called once the world's signal listener is in place. */
    public void start() {
        engine.startJanitor("jmpi-janitor-" + rank(), membership::fail);
        membership.watch(new Membership.Listener() {
            @Override
            public void rankLeft(int rank) {
                engine.peerLeft(rank);
                ranksLeft.incrementAndGet();
            }

            @Override
            public void rankFailed(int rank, String cause) {
                engine.peerFailed(rank, cause);
            }

            @Override
            public void jobEnded(String cause) {
                engine.stop(cause);
            }
        });
    }

    public int rank() {
        return membership.rank();
    }

    public int size() {
        return membership.size();
    }

    /** The engine, whose peer ids are the ranks of the job. */
    public Engine engine() {
        return engine;
    }

    public Allocations allocations() {
        return allocations;
    }

    /** What serves this rank's windows, which starts with the first. */
    public synchronized WindowService windows() {
        if (windows == null) {
            windows = WindowService.start(this, rmaTransports);
        }
        return windows;
    }

    public String transportTo(int rank) {
        return transports.get(rank);
    }

    public void listen(long context, SignalListener listener) {
        listenersByContext.put(context, listener);
    }

    /**
     * Why nothing more will come from {@code source}, or null. A wait for any source can be ended by another thread of
     * this rank, so it outlasts the other ranks unless no other thread has ever made a call.
     */
    public @Nullable Absence absenceOf(int source) {
        Absence absence = engine.absenceOf(source);
        boolean alone = size() > 1 && ranksLeft.get() == size() - 1 && !multithreaded;
        return absence == null && source == Engine.ANY_SOURCE && alone
                ? engine.absenceOf((rank() + 1) % size())
                : absence;
    }

    /** Begins every call of the API. */
    public void checkOpen() {
        if (Thread.currentThread().threadId() != firstThread && !multithreaded) {
            multithreaded = true;
        }
        if (ended.get()) {
            throw new IllegalStateException("this Mpi is closed; use it only inside its try block");
        }
    }

    /** Leaves in good order. */
    public void leave() {
        if (ended.compareAndSet(false, true)) {
            if (!engine.drain() && engine.isHealthy()) {
                System.getLogger("io.jmpi")
                        .log(
                                System.Logger.Level.WARNING,
                                "Rank " + rank() + " closed with messages that were not delivered."
                                        + " Await every request before closing.");
            }
            release("this Mpi was closed");
            membership.leave();
        }
    }

    /** Leaves at once, as a failed rank. */
    public void fail(String cause) {
        if (ended.compareAndSet(false, true)) {
            release("this rank failed: " + cause);
            membership.fail(cause);
        }
    }

    /** Ends the whole job. */
    public void abort(int exitCode, String reason) {
        if (ended.compareAndSet(false, true)) {
            release("this rank aborted the job");
        }
        membership.abort(exitCode, reason);
    }

    private void release(String cause) {
        engine.close(cause);
        allocations.closeAll();
    }

    private void onSignal(int peer, long context, byte[] bytes) {
        SignalListener listener = listenersByContext.get(context);
        if (listener != null) {
            listener.onSignal(peer, context, bytes);
        }
    }
}
