package io.jmpi.compat.comm;

import io.jmpi.MpiException;
import io.jmpi.Request;
import io.jmpi.Status;
import io.jmpi.compat.Backstage;
import io.jmpi.compat.Naps;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a nonblocking call has started: any number of the runtime's requests, and then a local last step. */
public final class Pending {
    public static final Pending DONE = new Pending(List.of(), null);

    /** How long to leave a job unpolled while waiting for several. */
    private static final long NAP_NANOS = 50_000;

    private final List<Request> parts;
    private @Nullable Runnable lastStep;

    private Pending(List<Request> parts, @Nullable Runnable lastStep) {
        this.parts = parts;
        this.lastStep = lastStep;
    }

    public static Pending of(Request request) {
        return new Pending(List.of(request), null);
    }

    static Pending of(List<Request> requests) {
        return new Pending(requests, null);
    }

    /** With a step for the thread that finds it done. */
    public Pending then(Runnable step) {
        return new Pending(parts, step);
    }

    /** Makes no progress. */
    public boolean isDone() {
        return unfinishedPart() == null;
    }

    /** Waits, and returns the status of the one request if that is all there is. */
    public @Nullable Status await() {
        Status status = null;
        if (parts.size() == 1) {
            status = parts.getFirst().await();
        } else {
            Request.awaitAll(parts);
        }
        Runnable step = lastStep;
        if (step != null) {
            lastStep = null;
            step.run();
        }
        return status;
    }

    /** Withdraws a message if it can. Parts of a collective are never withdrawn. */
    public void cancel() {
        if (parts.size() == 1) {
            parts.getFirst().cancel();
        }
    }

    /** Makes some progress on each. */
    public static void advance(List<Pending> all) {
        Request polled = null;
        for (Pending pending : all) {
            Request part = pending.unfinishedPart();
            if (part != null && (polled == null || !Backstage.RUNTIME.areOfOneJob(part, polled))) {
                Backstage.RUNTIME.poll(part);
                polled = part;
            }
        }
    }

    /** Waits until at least one of them, which must not be none, is done. */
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
            if (parts.stream().allMatch(part -> Backstage.RUNTIME.areOfOneJob(part, parts.getFirst()))) {
                awaitOne(parts);
            } else {
                advance(all);
                Naps.take(NAP_NANOS, "a wait for any of " + all.size() + " requests");
            }
        }
    }

    private static void awaitOne(List<Request> parts) {
        try {
            Request.awaitAny(parts);
        } catch (MpiException e) {
            // A request that has failed throws again when it is asked, which lets its own handler see that.
            if (parts.stream().noneMatch(Backstage.RUNTIME::isDone)) {
                throw e;
            }
        }
    }

    private @Nullable Request unfinishedPart() {
        for (int i = 0; i < parts.size(); i++) {
            if (!Backstage.RUNTIME.isDone(parts.get(i))) {
                return parts.get(i);
            }
        }
        return null;
    }
}
