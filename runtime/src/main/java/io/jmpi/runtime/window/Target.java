package io.jmpi.runtime.window;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.rma.Completion;
import io.jmpi.mtl.progress.Awaitable;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One rank of a window, as this rank accesses it. As a completion it hears of the accesses that end within their call.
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

    final int datatype;

    /** The size of its part, which is 0 in a dynamic window. */
    final long length;

    Lock lock = Lock.NONE;

    /** Whether it is in the group of {@link Pscw#start}. */
    boolean started;

    /** How often it has posted to this rank, and completed its accesses to it, without that being taken note of. */
    int posts;

    int completions;

    private final TreeMap<Long, RemoteRegion> regions = new TreeMap<>();
    private @Nullable RemoteRegion recent;

    /** The accesses under way, oldest first, so that a flush need not wait for those that start after it. */
    private final LinkedHashSet<RmaRequest> accesses = new LinkedHashSet<>();

    private @Nullable Runnable whenIdle;
    private long begun;
    private int updates;
    private boolean updatesGoByAgent;
    private @Nullable RmaError trouble;

    Target(int rank, WindowInfo card) {
        this.rank = rank;
        this.window = card.window();
        this.datatype = card.datatype();
        this.length = card.region().length();
    }

    void learn(RemoteRegion region) {
        regions.putIfAbsent(region.card.address(), region);
    }

    @Nullable
    RemoteRegion forget(long address) {
        recent = null;
        return regions.remove(address);
    }

    /** The known region that holds all these bytes, or null. */
    @Nullable
    RemoteRegion find(long address, long count) {
        if (recent == null || !recent.card.holds(address, count)) {
            Map.Entry<Long, RemoteRegion> below = regions.floorEntry(address);
            recent = below != null && below.getValue().card.holds(address, count) ? below.getValue() : null;
        }
        return recent;
    }

    int pending() {
        return accesses.size();
    }

    /** Updates keep their order on each of the two ways, so one may change the way only once the others have ended. */
    boolean mayUpdate(boolean byAgent) {
        return updates == 0 || updatesGoByAgent == byAgent;
    }

    /** Returns the access's number. */
    long begin(RmaRequest access, boolean update, boolean byAgent) {
        accesses.add(access);
        if (update) {
            updates++;
            updatesGoByAgent = byAgent;
        }
        return begun++;
    }

    void end(RmaRequest access, boolean update) {
        accesses.remove(access);
        updates -= update ? 1 : 0;
        if (whenIdle != null) {
            whenIdle(whenIdle);
        }
    }

    /** Runs an action once no access is under way. */
    void whenIdle(Runnable action) {
        whenIdle = accesses.isEmpty() ? null : action;
        if (whenIdle == null) {
            action.run();
        }
    }

    /** What is done once the accesses that have begun so far have ended. */
    Awaitable flushed() {
        long limit = begun;
        return () -> accesses.isEmpty() || accesses.getFirst().number() >= limit;
    }

    /** The first failure since the last call. */
    @Nullable
    RmaError takeTrouble() {
        RmaError first = trouble;
        if (first != null) {
            trouble = null;
        }
        return first;
    }

    @Override
    public void completed() {}

    @Override
    public void failed(CompletionStatus failure, String cause) {
        if (trouble == null) {
            trouble = new RmaError(failure, cause);
        }
    }
}
