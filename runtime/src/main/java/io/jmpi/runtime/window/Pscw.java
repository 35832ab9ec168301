package io.jmpi.runtime.window;

import io.jmpi.MpiException;
import io.jmpi.Window;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.comm.Waiter;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * MPI's post, start, complete and wait, which synchronise a window among groups of ranks. They are no part of the API,
 * and are here for Open MPI's. One thread at a time may use them.
 */
public final class Pscw {
    private static volatile @Nullable Function<Window, Pscw> finder;

    private final WindowCore window;
    private final Epochs epochs;
    private @Nullable List<Target> origins;
    private @Nullable List<Target> targets;

    public Pscw(WindowCore window, Epochs epochs) {
        this.window = window;
        this.epochs = epochs;
    }

    /** Called by {@link Window} as it is initialised. */
    public static void findWith(Function<Window, Pscw> function) {
        finder = function;
    }

    public static Pscw of(Window window) {
        return Objects.requireNonNull(finder).apply(window);
    }

    /** Opens this rank's memory to those ranks. */
    public void post(int... ranks) {
        checkState(origins == null, "post has been called already; wait first");
        window.awaitDeviceCopies();
        origins = tellAll("post", group(ranks), AmHeader.Type.POSTED);
    }

    /** Waits until those ranks have posted, and lets this rank access them. */
    public void start(int... ranks) {
        checkState(targets == null, "start has been called already; complete first");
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
        MpiException failure = epochs.settle(group, "complete", Waiter.FOREVER, 0);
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
        epochs.sync();
        window.enter("test");
        try {
            boolean over = group.stream().allMatch(origin -> origin.completions > 0);
            if (over) {
                group.forEach(origin -> origin.completions--);
                origins = null;
            }
            return over;
        } finally {
            window.leave();
        }
    }

    private List<Target> group(int... ranks) {
        return IntStream.of(ranks).distinct().mapToObj(window.targets::get).toList();
    }

    private List<Target> tellAll(String call, List<Target> group, AmHeader.Type news) {
        window.enter(call);
        try {
            group.forEach(each -> window.service.errands.tell(each.rank, AmHeader.of(news, each.window, 0, 0)));
            return group;
        } finally {
            window.leave();
        }
    }

    private void await(Awaitable news, String call, Target from) {
        window.record(call, from, () -> finish(news, call, from));
    }

    private void finish(Awaitable news, String call, Target from) {
        if (!window.waiter.awaitBriefly(news, Waiter.FOREVER, 0)) {
            window.waiter.awaitRest(
                    new Waiter.OnPeer(news, from.rank),
                    Waiter.FOREVER,
                    0,
                    () -> call + " for rank " + from.rank,
                    () -> {
                        window.abandonment.check(call);
                        return window.engine.failureOf(from.rank);
                    });
        }
    }

    private static List<Target> required(@Nullable List<Target> group, String complaint) {
        checkState(group != null, complaint);
        return Objects.requireNonNull(group);
    }

    private static void checkState(boolean condition, String complaint) {
        if (!condition) {
            throw new IllegalStateException(complaint);
        }
    }
}
