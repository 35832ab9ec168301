package io.jmpi.compat.comm;

import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.Request;
import io.jmpi.Status;
import io.jmpi.compat.base.MpiError;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a nonblocking call has started: any number of the runtime's requests, and then a local last step. */
public final class Pending {
    public static final Pending DONE = new Pending(List.of(), null, null);

    /** The pause between polls in a wait for requests of several jobs, which no single wait covers. */
    private static final long POLL_INTERVAL_NANOS = 50_000;

    private List<Request> parts;
    private @Nullable Runnable lastStep;

    /** Ends the parts that are left when a wait has failed. An interrupted wait does not count as a failure. */
    private @Nullable Runnable onFailure;

    /** A send that counts as done from its start, since it no longer needs the program's buffer. */
    private SendBuffers.@Nullable CopySend copy;

    Pending(List<Request> parts, @Nullable Runnable lastStep, @Nullable Runnable onFailure) {
        this.parts = parts;
        this.lastStep = lastStep;
        this.onFailure = onFailure;
    }

    public static Pending of(Request request) {
        return new Pending(List.of(request), null, null);
    }

    static Pending of(SendBuffers.CopySend copy) {
        Pending pending = new Pending(List.of(), null, null);
        pending.copy = copy;
        return pending;
    }

    /** Adds a step, which the thread that waits for this runs once all parts are done. */
    Pending then(Runnable step) {
        return new Pending(parts, chain(lastStep, step), onFailure);
    }

    /** Combines two operations. The other's last step runs after this one's. */
    Pending and(Pending other) {
        List<Request> both = Stream.concat(parts.stream(), other.parts.stream()).toList();
        return new Pending(both, chain(lastStep, other.lastStep), null);
    }

    /** Only reads the state, and does not drive progress. */
    public boolean isDone() {
        return unfinishedPart() == null;
    }

    /** Waits, and returns the status of the one request if that is all there is. */
    public @Nullable Status await() {
        if (copy != null) {
            RuntimeAccess.detach(copy.request);
            return copy.linger() ? copy.request.await() : null;
        }
        Status status = awaitParts();
        Runnable step = lastStep;
        if (step != null) {
            lastStep = null;
            step.run();
        }
        return status;
    }

    /** Waits for at most that long for each part, and returns whether all are done. Runs no last step. */
    boolean awaitAtMost(Duration timeout) {
        try {
            parts.forEach(part -> part.await(timeout));
            return true;
        } catch (MpiTimeoutException notYet) {
            return false;
        }
    }

    /** Withdraws a message if it can. Parts of a collective are never withdrawn. */
    public void cancel() {
        if (copy != null) {
            // From now on its result matters, and is known only once the receiver has answered.
            parts = List.of(copy.request);
            copy = null;
        }
        if (parts.size() == 1 && onFailure == null) {
            parts.getFirst().cancel();
        }
    }

    /** Declares that nobody will wait for it. It goes on, and is not reported as a mistake at Finalize. */
    public void detach() {
        if (copy != null) {
            RuntimeAccess.detach(copy.request);
        }
        for (int i = 0; i < parts.size(); i++) {
            RuntimeAccess.detach(parts.get(i));
        }
    }

    /** Makes some progress on each. */
    public static void advance(List<Pending> all) {
        Request polled = null;
        for (Pending pending : all) {
            Request part = pending.unfinishedPart();
            if (part != null && (polled == null || !RuntimeAccess.areOfOneJob(part, polled))) {
                RuntimeAccess.poll(part);
                polled = part;
            }
        }
    }

    /** Waits until at least one of them is done. The list must not be empty. */
    public static void awaitAny(List<Pending> all) {
        while (true) {
            List<Request> parts = new ArrayList<>(all.size());
            for (Pending pending : all) {
                Request part = pending.unfinishedPart();
                if (part == null) {
                    return;
                }
                parts.add(part);
            }
            if (parts.stream().allMatch(part -> RuntimeAccess.areOfOneJob(part, parts.getFirst()))) {
                awaitOne(parts);
            } else if (parts.stream().allMatch(RuntimeAccess::hasLostItsPeer)) {
                // The runtime's own wait throws, unless a last message is still on its way.
                awaitOne(List.of(parts.getFirst()));
            } else {
                advance(all);
                LockSupport.parkNanos(POLL_INTERVAL_NANOS);
                MpiError.checkNotInterrupted("a wait for any of " + all.size() + " requests");
            }
        }
    }

    private @Nullable Status awaitParts() {
        try {
            if (parts.size() == 1) {
                return parts.getFirst().await();
            }
            if (!parts.isEmpty()) {
                Request.awaitAll(parts);
            }
            return null;
        } catch (RuntimeException e) {
            if (!(e.getCause() instanceof InterruptedException)) {
                fail(e);
            }
            throw e;
        }
    }

    /** The loss of a rank is thrown at once, but no part may touch its buffer after the failure has been reported. */
    private void fail(RuntimeException failure) {
        Runnable step = onFailure;
        if (step != null) {
            onFailure = null;
            step.run();
        } else if (parts.size() > 1) {
            for (Request part : parts) {
                try {
                    part.await();
                } catch (MpiException alsoFailed) {
                    if (!alsoFailed.equals(failure)) {
                        failure.addSuppressed(alsoFailed);
                    }
                }
            }
        }
    }

    private static void awaitOne(List<Request> parts) {
        try {
            Request.awaitAny(parts);
        } catch (MpiException e) {
            // A request that has failed throws again when it is asked, which lets its own handler see that.
            if (parts.stream().noneMatch(RuntimeAccess::isDone)) {
                throw e;
            }
        }
    }

    private @Nullable Request unfinishedPart() {
        for (int i = 0; i < parts.size(); i++) {
            if (!RuntimeAccess.isDone(parts.get(i))) {
                return parts.get(i);
            }
        }
        return null;
    }

    private static @Nullable Runnable chain(@Nullable Runnable first, @Nullable Runnable second) {
        if (first == null || second == null) {
            return first == null ? second : first;
        }
        return () -> {
            first.run();
            second.run();
        };
    }
}
