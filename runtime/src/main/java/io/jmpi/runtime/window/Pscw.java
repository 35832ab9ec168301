package io.jmpi.runtime.window;

import io.jmpi.MpiException;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.comm.Waiter;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * MPI's post, start, complete and wait, which synchronise a window among groups of ranks. Only the package {@code mpi}
 * offers them. One thread at a time may use them.
 */
public final class Pscw {
    private final WindowCore window;
    private @Nullable List<Target> origins;
    private @Nullable List<Target> targets;

    Pscw(WindowCore window) {
        this.window = window;
    }

    /** Opens this rank's memory to those ranks. */
    public void post(int... ranks) {
        if (origins != null) {
            throw new IllegalStateException("post has been called already; wait first");
        }
        window.awaitDeviceCopies();
        origins = tellAll("post", group(ranks), AmHeader.Type.POSTED);
    }

    /** Waits until those ranks have posted, and lets this rank access them. */
    public void start(int... ranks) {
        if (targets != null) {
            throw new IllegalStateException("start has been called already; complete first");
        }
        List<Target> group = group(ranks);
        group.forEach(target -> await(() -> target.posts > 0, "start", target));
        window.locked(() -> group.forEach(target -> {
            target.posts--;
            target.started = true;
        }));
        targets = group;
    }

    /** Ends the accesses since {@link #start}, and tells their targets. */
    public void complete() {
        List<Target> group = required(targets, "complete needs a start before it");
        MpiException failure = window.epochs.flushEach(group, "complete", Waiter.FOREVER, 0);
        window.locked(() -> group.forEach(target -> target.started = false));
        targets = null;
        tellAll("complete", group, AmHeader.Type.COMPLETED);
        Epochs.throwIf(failure);
    }

    /** Waits until the ranks of {@link #post} have completed. */
    public void await() {
        required(origins, "wait needs a post before it")
                .forEach(origin -> await(() -> origin.completions > 0, "wait", origin));
        var _ = test();
    }

    /** As {@link #await}, but returns false rather than wait. */
    public boolean test() {
        List<Target> group = required(origins, "test needs a post before it");
        window.epochs.sync();
        return window.entered("test", () -> {
            boolean over = group.stream().allMatch(origin -> origin.completions > 0);
            if (over) {
                group.forEach(origin -> origin.completions--);
                origins = null;
            }
            return over;
        });
    }

    private List<Target> group(int... ranks) {
        return IntStream.of(ranks).distinct().mapToObj(window.targets::get).toList();
    }

    private List<Target> tellAll(String call, List<Target> group, AmHeader.Type type) {
        return window.entered(call, () -> {
            group.forEach(each -> window.service.amOrigin.tell(each, type));
            return group;
        });
    }

    private void await(Awaitable arrival, String call, Target from) {
        window.await(new Waiter.OnPeer(arrival, from.rank), call, from, Waiter.FOREVER, 0, () -> {
            window.abandonment.check(call);
            return window.engine.failureOf(from.rank);
        });
    }

    private static List<Target> required(@Nullable List<Target> group, String complaint) {
        if (group == null) {
            throw new IllegalStateException(complaint);
        }
        return group;
    }
}
