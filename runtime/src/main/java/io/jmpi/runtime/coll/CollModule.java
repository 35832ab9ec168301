package io.jmpi.runtime.coll;

import io.jmpi.MpiException;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.RankContext;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.comm.Revocation;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.runtime.trace.Activity;
import io.jmpi.runtime.trace.Recorder;
import io.jmpi.sys.DontInline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Runs the collectives of one communicator at one rank. It numbers them in the order of their calls, has a {@link
 * CollComponent} chosen for each, and waits for the blocking ones. Thread-safe.
 */
public final class CollModule {
    private static final int WAITED_PER_PAUSE = 8;
    private static final int FREE = 0;
    private static final int TAKEN = 1;
    private static final BufferOffset BYTES = BufferOffset.of(0, 1);
    private static final ScheduleKey BARRIER = new ScheduleKey(Collective.BARRIER, 0, 0, BYTES, BYTES, 1, true);

    public final RankContext rank;
    public final CollResources resources;
    public final CommContext commContext;
    public final RankMap members;
    public final Engine engine;
    public final Waiter waiter;
    public final Revocation revocation;

    /** The context on which this rank receives the messages of these collectives. */
    public final long context;

    final MismatchDetector detector;

    /** The nonblocking collectives that have yet to run, and those that do. Guarded by the engine's lock. */
    final ArrayDeque<CollectiveService.ActiveColl> queued = new ArrayDeque<>(0);

    final List<CollectiveService.ActiveColl> running = new ArrayList<>(0);

    private final @Nullable Recorder recorder;
    private final @Nullable FastCalls fastCalls;

    /** The components that serve this communicator, in order of priority. */
    private final List<CollComponent.Selector> selectors = new ArrayList<>();

    /** Set during a call. Threads rarely compete for it, and a real lock would add a fence to each call. */
    private final AtomicInteger collectiveLock = new AtomicInteger(FREE);

    private final AtomicBoolean closed = new AtomicBoolean();
    private final AtomicInteger users = new AtomicInteger(1);
    private final AtomicInteger preparations = new AtomicInteger();

    /** How many of the engine's lost peers are known not to be members. A stale value only costs another check. */
    private int lossesRuledOut;

    /** Tells a hang report which collective waits for a condition. A message shows that by its context. */
    private record NumberedWait(Awaitable condition, long number) implements Waiter.Collective {
        @Override
        public boolean isDone() {
            return condition.isDone();
        }

        @Override
        public boolean changesByItself() {
            return condition.changesByItself();
        }

        @Override
        public boolean requestDoorbell() {
            return condition.requestDoorbell();
        }
    }

    public CollModule(CollResources resources, CommContext commContext) {
        this.resources = resources;
        this.rank = resources.rank;
        this.commContext = commContext;
        this.members = commContext.members();
        this.engine = rank.engine();
        this.waiter = new Waiter(rank, commContext);
        this.context = commContext.collectiveContext(members.rank());
        this.revocation = rank.contexts.revocationOf(commContext);
        this.detector = new MismatchDetector(
                engine, commContext, revocation, () -> running.forEach(CollectiveService.ActiveColl::checkSoon));
        this.recorder = rank.recorder();
        for (CollComponent component : resources.components) {
            CollComponent.Selector selector = component.query(this);
            if (selector != null) {
                selectors.add(selector);
            }
        }
        CollComponent.FastPath fastPath =
                recorder == null ? selectors.getFirst().fastPath() : null;
        this.fastCalls = fastPath == null ? null : new FastCalls(this, fastPath);
        resources.closingCheck.open(context, detector);
        rank.contexts.open(commContext, detector, detector.history::begun);
    }

    /**
     * Runs a collective to its end, on the calling thread. If the thread is interrupted already, the collective does
     * not begin, and the program can make the same call again.
     */
    public void run(CollCall call, long timeoutNanos) {
        if (Thread.currentThread().isInterrupted()) {
            refuseForInterrupt(call);
        }
        if (recorder == null) {
            runBlocking(call, timeoutNanos);
        } else {
            recorder.run(activity("", call), () -> runBlocking(call, timeoutNanos));
        }
    }

    /**
     * Runs a blocking collective without a timeout if a fast path takes it. Otherwise it returns false, and nothing has
     * happened. The arguments are those of {@link CollArgs#check}, and need not be valid.
     */
    public boolean tryRun(
            Collective kind, @Nullable BufferRef in, @Nullable BufferRef out, @Nullable Reduction op, int root) {
        return fastCalls != null && fastCalls.tryRun(kind, in, out, op, root);
    }

    @DontInline
    private void runBlocking(CollCall call, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        lock(call, timeoutNanos);
        try {
            if (call.blockingRun == null) {
                call.blockingRun = new CollRun(this, call, true, 0);
            }
            CollRun run = call.blockingRun;
            run.begin();
            finish(run, timeoutNanos, start);
        } finally {
            unlock();
        }
    }

    /** Goes on with a collective that a fast path has left unfinished. The caller holds the collective lock. */
    void resume(CollCall call, long sequence, long historyMask) {
        CollRun run = new CollRun(this, call, true, 0);
        run.resume(sequence, historyMask);
        finish(run, Waiter.FOREVER, 0);
    }

    private void finish(CollRun run, long timeoutNanos, long start) {
        try {
            while (!(run.isShort ? advanceLocked(run) : run.advance())) {
                await(run, timeoutNanos, start);
            }
        } catch (Error e) {
            // The caller stops the engine too, but that would be too late. The run may have lost track of a message
            // that still uses its buffers or its scratch memory, which the release below lets others reuse or free.
            throw engine.stopAfter(e);
        } finally {
            run.release();
        }
        RuntimeException failure = run.failure();
        if (failure != null) {
            detector.noteReportedError();
            throw failure;
        }
    }

    /** Numbers a persistent collective. Two of them may look alike, and must still not be taken for each other. */
    public int prepare() {
        return preparations.incrementAndGet();
    }

    /** The number that {@link #prepare} returned last, or 0. */
    int prepared() {
        return preparations.get();
    }

    /**
     * Starts a collective, which goes on wherever the engine is polled.
     *
     * @param preparation from {@link #prepare}, or 0
     */
    public CollRequest start(CollCall call, int preparation) {
        return recorder == null
                ? launch(call, preparation)
                : recorder.record(activity("i", call), () -> launch(call, preparation));
    }

    @DontInline
    private CollRequest launch(CollCall call, int preparation) {
        CollRun run = new CollRun(this, call, false, preparation);
        lock(call, Waiter.FOREVER);
        try {
            run.begin();
            return resources.service().start(run);
        } finally {
            unlock();
        }
    }

    /** A barrier that all ranks must enter for the same call on the same window. */
    public void barrier(InternalCollective kind, long window, long timeoutNanos) {
        run(select(barrierCall(CallSignature.of(kind, window))), timeoutNanos);
    }

    /** A barrier that runs {@code watch} on this thread while it waits long, and is abandoned if that throws. */
    public void barrier(InternalCollective kind, long window, Runnable watch) {
        CollCall call = select(barrierCall(CallSignature.of(kind, window)));
        call.watch = watch;
        run(call, Waiter.FOREVER);
    }

    /** Whether this rank knows that a collective was abandoned or disagreed on, so that no later one can finish. */
    public boolean isBroken() {
        return detector.failureAt(Long.MAX_VALUE) != null;
    }

    /**
     * Ends this communicator's collectives at all ranks, because a call that is made of several has failed between two
     * of them. Otherwise the other ranks would wait for the rest of it, or take this rank's next call for that.
     *
     * @return the exception to throw, which unlike the cause never says that the call can be repeated
     */
    public RuntimeException abandonCall(String call, RuntimeException cause) {
        try (var _ = engine.hold()) {
            String reason = "rank " + rank.rank() + " abandoned " + call + " halfway (" + cause + ")";
            detector.abandon(detector.history.begun(), reason, cause);
        }
        detector.noteReportedError();
        return cause.getCause() instanceof InterruptedException ? waiter.interrupted(call) : cause;
    }

    /** Returns the bytes that each rank has given, by rank. All must be of one length. */
    public List<byte[]> allGather(InternalCollective kind, byte[] own) {
        int length = own.length;
        byte[] all = new byte[members.size() * length];
        System.arraycopy(own, 0, all, members.rank() * length, length);
        ScheduleKey shape = new ScheduleKey(
                Collective.ALL_GATHER, length, 0, BYTES.plus((long) members.rank() * length), BYTES, 1, true);
        run(select(new CollCall(shape, null, CallSignature.of(kind, 0), BufferRef.of(all))), Waiter.FOREVER);
        List<byte[]> parts = new ArrayList<>();
        for (int each = 0; each < members.size(); each++) {
            parts.add(Arrays.copyOfRange(all, each * length, (each + 1) * length));
        }
        return parts;
    }

    /** Keeps this object working after its communicator is closed, for a window or a collective that is pending. */
    public void retain() {
        users.incrementAndGet();
    }

    /** Ends the communicator's own use, or one that began with {@link #retain}. */
    public void release() {
        users.decrementAndGet();
        closeIfUnused();
    }

    static CollCall barrierCall(long signature) {
        return new CollCall(BARRIER, null, signature);
    }

    /** Gives a new call to the first component that takes it, and returns the call. */
    CollCall select(CollCall call) {
        for (int i = 0; call.plan == null; i++) {
            call.plan = selectors.get(i).plan(call);
        }
        return call;
    }

    /** The plan of the first component after that one which takes a call. As with any plan, the lock is not held. */
    public CollComponent.Plan planAfter(CollComponent.Selector declining, CollCall call) {
        CollComponent.Plan plan = null;
        for (int i = selectors.indexOf(declining) + 1; plan == null; i++) {
            plan = selectors.get(i).plan(call);
        }
        return plan;
    }

    /** Whether something has happened that {@link CollRun#checkPossible} has to look into for that collective. */
    public boolean isDisrupted(long sequence) {
        return engine.losses() != lossesRuledOut || revocation.isRevoked() || detector.failureAt(sequence) != null;
    }

    /** Waits for at most that long until no thread is inside a call, and returns whether none is. */
    public boolean awaitNoCall(Duration limit) {
        long start = System.nanoTime();
        while (collectiveLock.get() == TAKEN) {
            if (System.nanoTime() - start >= limit.toNanos()) {
                return false;
            }
            LockSupport.parkNanos(Waiter.SLICE_NANOS / WAITED_PER_PAUSE);
        }
        return true;
    }

    /** Takes the collective lock, unless another thread has it or an interrupt has to refuse the call. */
    boolean tryLock() {
        return !Thread.currentThread().isInterrupted() && collectiveLock.compareAndSet(FREE, TAKEN);
    }

    /** See {@link CollRun#checkPossible}. */
    void checkPossible(long sequence, CollCall call) {
        int losses = engine.losses();
        if (losses != lossesRuledOut) {
            Failure failure = members.failure(engine);
            if (failure != null) {
                throw waiter.explain(failure, call.describe());
            }
            lossesRuledOut = losses;
        }
        revocation.check();
        MismatchDetector.FirstFailure abandoned = detector.failureAt(sequence);
        if (abandoned != null) {
            throw abandoned.toException(waiter.subject(call.describe()));
        }
    }

    /** Taking the lock anew between a send and its receive would wait for the frame to reach the peer. */
    private boolean advanceLocked(CollRun run) {
        engine.lock();
        try {
            return run.advance();
        } finally {
            engine.unlock();
        }
    }

    private void await(CollRun run, long timeoutNanos, long start) {
        Awaitable awaited = run.awaited();
        if (awaited == null) {
            return;
        }
        if (run.failure() != null) {
            waiter.awaitUninterruptibly(awaited, Waiter.FOREVER);
            return;
        }
        try {
            if (!waiter.awaitBriefly(awaited, timeoutNanos, start)) {
                Awaitable reported = awaited instanceof Operation ? awaited : new NumberedWait(awaited, run.number());
                waiter.awaitRest(reported, timeoutNanos, start, run::describe, run::checkAndCompare);
            }
        } catch (RuntimeException e) {
            run.abandon(e);
        }
    }

    private Activity activity(String prefix, CollCall call) {
        String detail = call.describe();
        return new Activity(prefix + detail.split(" ", 2)[0], detail, commContext.name());
    }

    private void lock(CollCall call, long timeoutNanos) {
        if (!collectiveLock.compareAndSet(FREE, TAKEN)) {
            awaitLock(call, timeoutNanos);
        }
    }

    private void awaitLock(CollCall call, long timeoutNanos) {
        long start = System.nanoTime();
        while (!collectiveLock.compareAndSet(FREE, TAKEN)) {
            // A thread whose stack has overflowed may never release the lock, but it has stopped the engine.
            Failure stop = engine.isHealthy() ? null : engine.failureOf(rank.rank());
            long waited = System.nanoTime() - start;
            if (stop != null) {
                throw waiter.explain(stop, call.describe());
            }
            if (Thread.currentThread().isInterrupted()) {
                throw refuse(waiter.interrupted(call.describe()));
            }
            if (waited >= timeoutNanos) {
                throw refuse(waiter.timedOut(call.describe(), timeoutNanos));
            }
            LockSupport.parkNanos(Math.min(waited / WAITED_PER_PAUSE, Waiter.SLICE_NANOS));
        }
    }

    private void refuseForInterrupt(CollCall call) {
        if (members.size() > 1 && call.watch == null) {
            throw refuse(waiter.interrupted(call.describe() + ", which has not begun and must be called again,"));
        }
    }

    private MpiException refuse(MpiException reason) {
        detector.noteRefusedCall();
        return reason;
    }

    void unlock() {
        collectiveLock.lazySet(FREE);
        closeIfUnused();
    }

    /**
     * Another thread may close the communicator during a blocking call, which must go on hearing active messages. If
     * both end at the same instant, neither may clean up, and then the close of the rank does.
     */
    private void closeIfUnused() {
        if (users.get() == 0 && collectiveLock.get() == FREE && closed.compareAndSet(false, true)) {
            for (CollComponent.Selector selector : selectors) {
                selector.close();
            }
            resources.closingCheck.close(context);
            rank.contexts.close(commContext);
        }
    }
}
