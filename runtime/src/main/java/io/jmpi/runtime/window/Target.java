package io.jmpi.runtime.window;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.rma.Completion;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.datatype.NamedType;
import io.jmpi.runtime.datatype.Primitive;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One rank of a window, as this rank accesses it. It is the completion of the accesses that end within their call.
 * Used under the engine's lock.
 */
final class Target implements Completion {
    enum Lock {
        NONE,
        AWAITED,
        HELD
    }

    /** Its rank in the world, which is its id as a peer. */
    final int rank;

    /** That rank's number for the window. */
    final long window;

    /** The type in which offsets into its part are counted. */
    final NamedType type;

    /** The size of its part, which is 0 in a dynamic window. */
    final long length;

    Lock lock = Lock.NONE;

    /** Whether it is in the group of {@link Pscw#start}. */
    boolean started;

    /** How many of its posts no {@code start} has consumed yet. */
    int posts;

    /** How many of its completes no {@code wait} has consumed yet. */
    int completions;

    /** How many of the {@link #held} accesses are updates that have yet to start. Read without the lock. */
    final AtomicInteger heldUpdates = new AtomicInteger();

    private final TreeMap<Long, RemoteRegion> regions = new TreeMap<>();
    private @Nullable RemoteRegion recent;

    /** The accesses under way, oldest first, so that a flush need not wait for those that start after it. */
    private final LinkedHashSet<RmaRequest> accesses = new LinkedHashSet<>();

    /** Likewise the {@link HeldAccesses}. One that has started is among the others too, until it ends. */
    private final LinkedHashSet<HeldAccesses.Access> held = new LinkedHashSet<>(0);

    /** What to try again whenever an access ends. */
    private final List<Runnable> deferred = new ArrayList<>(0);

    private long begun;
    private int updates;
    private boolean updatesGoByAm;
    private @Nullable Failure failure;

    Target(int rank, WindowInfo info) {
        this.rank = rank;
        this.window = info.window();
        this.type = NamedType.of(Primitive.withId(info.datatype()));
        this.length = info.region().length();
    }

    String describe(String call) {
        return call + " on rank " + rank;
    }

    void learn(RemoteRegion region) {
        regions.putIfAbsent(region.info().address(), region);
    }

    /** Forgets memory that the rank detaches, and runs {@code then} once no access to it is under way. */
    @SuppressWarnings("ReferenceEquality") // the very object that find has returned
    void forget(long address, Runnable then) {
        recent = null;
        RemoteRegion region = regions.remove(address);
        afterAccesses(access -> access.region == region, then);
    }

    /** The known region that holds all these bytes, or null. */
    @Nullable
    RemoteRegion find(long address, long count) {
        if (recent == null || !recent.info().holds(address, count)) {
            Map.Entry<Long, RemoteRegion> below = regions.floorEntry(address);
            recent = below != null && below.getValue().info().holds(address, count) ? below.getValue() : null;
        }
        return recent;
    }

    int pending() {
        return accesses.size();
    }

    int held() {
        return held.size();
    }

    boolean isFlushed() {
        return accesses.isEmpty() && held.isEmpty();
    }

    void hold(HeldAccesses.Access access) {
        access.number = begun++;
        held.add(access);
    }

    void endHeld(HeldAccesses.Access access) {
        held.remove(access);
    }

    /** A transport and active messages each keep updates in order, so one may change paths only if none is pending. */
    boolean mayUpdate(boolean byAm) {
        return updates == 0 || updatesGoByAm == byAm;
    }

    void begin(RmaRequest access, boolean update, boolean byAm) {
        access.number = begun++;
        accesses.add(access);
        if (update) {
            updates++;
            updatesGoByAm = byAm;
        }
    }

    void end(RmaRequest access, boolean update) {
        accesses.remove(access);
        updates -= update ? 1 : 0;
        if (!deferred.isEmpty()) {
            List<Runnable> due = List.copyOf(deferred);
            deferred.clear();
            due.forEach(Runnable::run);
        }
    }

    /** Runs an action once none of these accesses is under way. */
    void afterAccesses(Predicate<RmaRequest> awaited, Runnable action) {
        if (accesses.stream().anyMatch(awaited)) {
            deferred.add(() -> afterAccesses(awaited, action));
        } else {
            action.run();
        }
    }

    /** A wait for the accesses that have been called so far. */
    Awaitable flushed() {
        long limit = begun;
        return () -> haveEnded(limit) && (held.isEmpty() || held.getFirst().number >= limit);
    }

    /** As {@link #flushed}, without those that are held. */
    Awaitable drained() {
        long limit = begun;
        return () -> haveEnded(limit);
    }

    private boolean haveEnded(long limit) {
        return accesses.isEmpty() || accesses.getFirst().number >= limit;
    }

    /** The first failure since the last call. */
    @Nullable
    Failure takeFailure() {
        Failure first = failure;
        failure = null;
        return first;
    }

    @Override
    public void completed() {}

    @Override
    public void failed(CompletionStatus status, String cause) {
        if (failure == null) {
            failure = new Failure(status, rank, cause);
        }
    }
}
