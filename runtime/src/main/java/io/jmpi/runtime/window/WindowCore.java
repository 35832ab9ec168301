package io.jmpi.runtime.window;

import io.jmpi.MpiException;
import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.InternalCollective;
import io.jmpi.runtime.comm.ExternalTransfer;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.trace.Activity;
import io.jmpi.runtime.trace.Recorder;
import io.jmpi.sys.SystemException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One window at one rank, from its making to its end: the memory that it opens, and the ranks that it reaches. Its
 * state is guarded by the engine's lock, which is never held while waiting. Addresses and lengths are in bytes.
 */
public final class WindowCore {
    /** How long the news of a death may take to follow the failure of an access. */
    private static final long OBITUARY_NANOS = TimeUnit.SECONDS.toNanos(3);

    final WindowService service;
    final Engine engine;
    final Waiter waiter;
    final LockQueue locks = new LockQueue();
    final LocalRegions regions = new LocalRegions();
    final List<Target> targets = new ArrayList<>();
    final CollModule collectives;
    final Abandonment abandonment;

    /** How many bytes the accesses under way hold in copies of confined buffers. */
    long copiedBytes;

    private final Set<Accelerator> devices = new CopyOnWriteArraySet<>();
    private final InternalCollective making;
    private final List<MemorySegment> mapped = new ArrayList<>();
    private @Nullable Arena mappings;
    private long number;
    private boolean closing;
    private boolean closed;

    private WindowCore(WindowService service, CollModule collectives, InternalCollective making) {
        this.service = service;
        this.engine = service.engine;
        this.waiter = collectives.waiter();
        this.collectives = collectives;
        this.making = making;
        this.abandonment = new Abandonment(this, engine, collectives.members());
        collectives.retain();
    }

    /**
     * Makes a window together with the other ranks. It holds on to its memory until it has ended.
     *
     * @param bytes this rank's part, which no thread can free; null in a dynamic window
     * @param datatype for {@link #datatypeOf}
     */
    public static WindowCore make(
            WindowService service,
            CollModule collectives,
            InternalCollective making,
            @Nullable Bytes bytes,
            long length,
            int datatype) {
        WindowCore window = new WindowCore(service, collectives, making);
        boolean quiet = true;
        try {
            if (bytes != null) {
                window.prepare(bytes);
            }
            List<byte[]> cards = collectives.allGather(
                    making, window.open(bytes, length, datatype).encode());
            String failure = window.meet(cards);
            // Nobody accesses a rank before that rank knows the others.
            quiet = failure != null;
            List<byte[]> verdicts = window.shareVerdict(failure == null);
            quiet = true;
            window.agree(verdicts, failure);
            return window;
        } catch (RuntimeException e) {
            window.end(quiet);
            throw e;
        } catch (Error e) {
            throw window.engine.stopAfter(e);
        }
    }

    public boolean isDynamic() {
        return making == InternalCollective.CREATE_DYNAMIC;
    }

    public boolean isShared() {
        return making == InternalCollective.ALLOCATE_SHARED;
    }

    public long lengthOf(int rank) {
        return targets.get(rank).length;
    }

    public int datatypeOf(int rank) {
        return targets.get(rank).datatype;
    }

    /** A rank's part of a shared window. It throws once the window is closed. */
    public MemorySegment segmentOf(int rank) {
        return mapped.get(rank);
    }

    /** Whether a transport reaches that rank's part, so that its agent need not serve puts and gets. */
    public boolean reachesDirectly(int rank) {
        enter("a query");
        try {
            RemoteRegion region = targets.get(rank).find(0, 0);
            return region != null && region.memory != null;
        } finally {
            leave();
        }
    }

    /** Does what may be slow before memory joins the window, and so must not be done under the lock. */
    void prepare(Bytes bytes) {
        // The memory keeps the answer.
        var _ = bytes.memory().isMappedFile();
        if (bytes.memory().isOnDevice()) {
            devices.add(bytes.memory().location().requireDevice());
            awaitDeviceCopies();
        }
    }

    /** Waits for the program's copies into this rank's device memory, since a network card does not follow them. */
    void awaitDeviceCopies() {
        if (!devices.isEmpty()) {
            try {
                devices.forEach(Accelerator::awaitProgramsCopies);
            } catch (AcceleratorException e) {
                throw new MpiException(waiter.subject("a window's device failed: " + e.getMessage()), e);
            }
        }
    }

    /** Takes the engine's lock, or throws if the window is of no more use. */
    void enter(String call) {
        service.rank.checkOpen();
        engine.lock();
        if (closed) {
            Failure stop = engine.failureOf(service.rank.rank());
            engine.unlock();
            throw stop == null ? closedWindow() : waiter.explain(stop, call);
        }
    }

    void leave() {
        engine.unlock();
    }

    void locked(Runnable step) {
        engine.lock();
        try {
            step.run();
        } finally {
            engine.unlock();
        }
    }

    Target targetOf(int peer) {
        return targets.get(collectives.members().rankOf(peer));
    }

    /** Waits for accesses, or for something else that ends whatever the target's program does. */
    void await(Awaitable awaited, String call, Target target, long timeoutNanos, long start) {
        await(awaited, true, call, target, timeoutNanos, start);
    }

    /** Waits for the answer to a lock request, which depends on the program that holds the lock. */
    void awaitGrant(Awaitable grant, String call, Target target, long timeoutNanos, long start) {
        await(grant, false, call, target, timeoutNanos, start);
    }

    private void await(
            Awaitable awaited, boolean endsByItself, String call, Target target, long timeoutNanos, long start) {
        try {
            if (service.rank.recorder() == null) {
                finish(awaited, endsByItself, call, target, timeoutNanos, start);
            } else {
                record(call, target, () -> finish(awaited, endsByItself, call, target, timeoutNanos, start));
            }
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    /** As {@link #await}, for a wait that must not be cut short, since memory is in use until it ends. */
    void awaitUninterruptibly(Awaitable awaited, String call, Target target) {
        try {
            await(awaited, call, target, Waiter.FOREVER, 0);
        } catch (MpiException interrupted) {
            waiter.awaitUninterruptibly(awaited, Waiter.FOREVER);
        }
    }

    /** Runs a wait, as part of the trace and the statistics if there are any. */
    void record(String call, Target target, Runnable wait) {
        Recorder recorder = service.rank.recorder();
        if (recorder == null) {
            wait.run();
        } else {
            recorder.run(
                    new Activity(
                            call, describe(call, target), collectives.scope().name()),
                    wait);
        }
    }

    private void finish(
            Awaitable awaited, boolean endsByItself, String call, Target target, long timeoutNanos, long start) {
        if (!waiter.awaitBriefly(awaited, timeoutNanos, start)) {
            waiter.awaitRest(
                    endsByItself ? new ExternalTransfer(awaited) : awaited,
                    timeoutNanos,
                    start,
                    () -> describe(call, target),
                    () -> null);
        }
    }

    @Nullable
    MpiException failureOf(@Nullable RmaError trouble, String call, Target target) {
        if (trouble == null) {
            return null;
        }
        if (trouble.pointsToPeer()) {
            waiter.awaitUninterruptibly(() -> engine.failureOf(target.rank) != null, OBITUARY_NANOS);
        }
        Failure absence = engine.failureOf(target.rank);
        return absence != null
                ? waiter.explain(absence, describe(call, target))
                : new MpiException(waiter.subject(describe(call, target)) + " failed: " + trouble.cause());
    }

    void checkPresent(String call, Target target) {
        Failure absence = engine.failureOf(target.rank);
        if (absence != null) {
            throw waiter.explain(absence, describe(call, target));
        }
    }

    RemoteRegion attach(int rank, RegionInfo card) {
        return service.transports.attach(rank, card, isShared(), rank == service.rank.rank());
    }

    /** Acts on a request that is no access, and answers it now or later. */
    void onRequest(int sender, AmHeader request, Consumer<AmHeader> answer) {
        Runnable done = () -> answer.accept(request.done(AmHeader.NO_DATA));
        if (request.type() == AmHeader.Type.ABANDON) {
            abandonment.onNews(sender, done);
            return;
        }
        Target from = targetOf(sender);
        switch (request.type()) {
            case LOCK, LOCK_SHARED ->
                locks.claim(
                        sender,
                        request.type() == AmHeader.Type.LOCK,
                        granted -> answer.accept(
                                granted
                                        ? request.done(AmHeader.NO_DATA)
                                        : request.refused("the target has closed the window")));
            case LOOK_UP -> answer.accept(request.done(lookUp(sender, request)));
            case FORGET -> {
                RemoteRegion region = from.forget(request.address());
                if (region == null) {
                    done.run();
                } else {
                    region.whenIdle(done);
                }
            }
            default -> {
                if (request.type() == AmHeader.Type.UNLOCK) {
                    locks.release(sender);
                }
                from.posts += request.type() == AmHeader.Type.POSTED ? 1 : 0;
                from.completions += request.type() == AmHeader.Type.COMPLETED ? 1 : 0;
                done.run();
            }
        }
    }

    /** Makes the other ranks' parts unreachable, as they must be before those ranks free them. */
    void unmap() {
        Arena arena = mappings;
        mappings = null;
        try {
            if (arena != null) {
                arena.close();
            }
            abandonment.onUnmapped();
        } catch (IllegalStateException inUse) {
            System.getLogger("io.jmpi")
                    .log(
                            System.Logger.Level.WARNING,
                            "A shared window was closed while a native call used its memory, which stays mapped.");
        }
    }

    /** Ends the window here. {@code quiet} says whether the other ranks are known to have ended their accesses. */
    void end(boolean quiet) {
        if (quiet) {
            locked(() -> dismantle(true));
        } else {
            abandonment.abandon();
        }
    }

    /**
     * Ends the window here, whatever the other ranks do. Needs the lock.
     *
     * @param quiet whether they are known to have ended their accesses
     */
    void dismantle(boolean quiet) {
        if (!closed) {
            closed = true;
            service.remove(number);
            collectives.release();
            locks.dismiss();
            unmap();
            regions.removeAll().forEach(region -> service.retire(region, quiet));
        }
    }

    /** Returns false if the window is closed, or being closed. From here on no access starts. */
    boolean beginClosing() {
        engine.lock();
        try {
            boolean first = !closed && !closing;
            closing = true;
            return first;
        } finally {
            engine.unlock();
        }
    }

    /** Needs the lock. */
    void checkNotClosing() {
        if (closing) {
            throw closedWindow();
        }
    }

    private static IllegalStateException closedWindow() {
        return new IllegalStateException("this window is closed; use it only inside its try block");
    }

    private static String describe(String call, Target target) {
        return call + " on rank " + target.rank;
    }

    private WindowInfo open(@Nullable Bytes bytes, long length, int datatype) {
        enter("the making of a window");
        try {
            checkRunning();
            number = service.nextWindow();
            service.add(number, this);
            RegionInfo card = RegionInfo.NONE;
            if (bytes != null) {
                LocalRegion region = service.transports.expose(0, bytes, length, isShared());
                regions.add(region);
                card = region.card;
            }
            return service.transports.card(number, datatype, card);
        } finally {
            leave();
        }
    }

    private void checkRunning() {
        Failure stop = engine.failureOf(service.rank.rank());
        if (stop != null) {
            throw waiter.explain(stop, "the making of a window");
        }
    }

    /** Returns why this rank cannot take part, or null. */
    @SuppressWarnings("MustBeClosedChecker") // by unmap
    private @Nullable String meet(List<byte[]> cards) {
        enter("the making of a window");
        try {
            mappings = isShared() ? Arena.ofShared() : null;
            for (byte[] encoded : cards) {
                WindowInfo card = WindowInfo.decode(encoded);
                Target target = new Target(collectives.members().peer(targets.size()), card);
                targets.add(target);
                service.transports.meet(target.rank, card);
                RemoteRegion region = attach(target.rank, card.region());
                if (!isDynamic()) {
                    target.learn(region);
                }
                if (mappings != null && !tryMap(region, mappings)) {
                    return "it cannot map the memory of rank " + target.rank
                            + ". A shared window needs all ranks on one host, as one user, and mapped in sm.paths";
                }
            }
            return null;
        } catch (SystemException | OfiException e) {
            return String.valueOf(e.getMessage());
        } finally {
            leave();
        }
    }

    private boolean tryMap(RemoteRegion region, Arena arena) {
        MemorySegment segment =
                region.card.length() == 0 ? arena.allocate(0) : region.memory == null ? null : region.memory.map(arena);
        return segment != null && mapped.add(segment);
    }

    /** The other ranks are in the middle of the call, so an interrupt that has come meanwhile must not skip this. */
    private List<byte[]> shareVerdict(boolean succeeded) {
        boolean interrupted = Thread.interrupted();
        try {
            return collectives.allGather(making, new byte[] {(byte) (succeeded ? 0 : 1)});
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void agree(List<byte[]> verdicts, @Nullable String own) {
        if (own != null) {
            throw new MpiException("rank " + service.rank.rank() + " cannot make the window: " + own);
        }
        for (int rank = 0; rank < verdicts.size(); rank++) {
            if (verdicts.get(rank)[0] != 0) {
                throw new MpiException("rank " + targets.get(rank).rank + " cannot make the window, and says why");
            }
        }
    }

    /** The card of the attached memory that holds those bytes, or nothing. */
    private byte[] lookUp(int sender, AmHeader request) {
        LocalRegion region = regions.holding(request.address(), request.length());
        if (region == null || region.detached != null) {
            return AmHeader.NO_DATA;
        }
        region.knownTo.set(sender);
        ByteBuffer card = region.card.writeTo(ByteBuffer.allocate(AmHeader.ROOM));
        return Arrays.copyOf(card.array(), card.position());
    }
}
