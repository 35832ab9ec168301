package io.jmpi.runtime.coll;

import io.jmpi.MpiException;
import io.jmpi.btl.Failure;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.RankContext;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.comm.Revocation;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.trace.Activity;
import io.jmpi.runtime.trace.Recorder;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Runs the collectives of one communicator at one rank, and numbers them in the order of their calls. Thread-safe. */
public final class CollModule {
    static final long SMALL_SCRATCH_BYTES = 2 << 10;

    private static final int WAITED_PER_PAUSE = 8;
    private static final BufferRef[] NO_AREAS = {};
    private static final BufferOffset BYTES = BufferOffset.of(0, 1);
    private static final ScheduleKey BARRIER = new ScheduleKey(Collective.BARRIER, 0, 0, BYTES, BYTES, 1, true);

    final RankContext rank;
    final CollResources shared;
    final RankMap members;
    final Engine engine;
    final Waiter waiter;
    final long context;
    final MismatchDetector agreement;
    private final Revocation revocation;

    /** Nonblocking collectives that await their turn, and those that have it. Guarded by the engine's lock. */
    final ArrayDeque<CollectiveService.Job> queued = new ArrayDeque<>(0);

    final List<CollectiveService.Job> running = new ArrayList<>(0);

    private final CommContext scope;
    private final @Nullable Recorder recorder;
    private final ScheduleCache schedules;
    /** Set while a thread is in a call. Threads rarely compete for it, and a lock would add a fence to every call. */
    private final AtomicBoolean floor = new AtomicBoolean();

    private final AtomicInteger users = new AtomicInteger(1);
    private final AtomicInteger preparations = new AtomicInteger();

    /** Guarded by {@link #floor}. */
    private @Nullable Memory smallScratch;

    /** Keeps that memory allocated. */
    @SuppressWarnings("FieldCanBeLocal")
    private @Nullable MemorySegment smallScratchBlock;

    /** How many of the engine's losses are known to have spared the members. Any value that it has had is true. */
    private int lossesRuledOut;

    /** Not synchronised, so blocking and nonblocking collectives that overlap may lose counts. */
    private long messagesSent;

    private long bytesSent;
    private long messagesReceived;
    private long bytesReceived;

    /** What this rank has exchanged in collectives. */
    public record Traffic(long messagesSent, long bytesSent, long messagesReceived, long bytesReceived) {}

    public CollModule(CollResources shared, CommContext scope) {
        this.shared = shared;
        this.rank = shared.rank;
        this.scope = scope;
        this.members = scope.members();
        this.engine = rank.engine();
        this.waiter = new Waiter(rank, scope);
        this.context = scope.collectiveContext(members.rank());
        this.revocation = rank.ftClient().open(scope);
        this.agreement = new MismatchDetector(
                engine, scope, revocation, () -> running.forEach(CollectiveService.Job::checkSoon));
        this.schedules = new ScheduleCache(shared, members);
        this.recorder = rank.recorder();
        shared.closingCheck.open(context, agreement);
        rank.contexts().open(scope, agreement);
        rank.waits().open(scope, agreement.history::begun);
    }

    public RankMap members() {
        return members;
    }

    public Waiter waiter() {
        return waiter;
    }

    public CommContext scope() {
        return scope;
    }

    public Revocation revocation() {
        return revocation;
    }

    public ScheduleCache schedules() {
        return schedules;
    }

    public Traffic traffic() {
        return new Traffic(messagesSent, bytesSent, messagesReceived, bytesReceived);
    }

    /**
     * Runs a collective to its end, on the calling thread. If the thread is interrupted already, the collective does
     * not begin, and the program can make the same call again.
     */
    public void run(Call call, long timeoutNanos) {
        if (Thread.currentThread().isInterrupted()) {
            refuseForInterrupt(call);
        }
        if (recorder == null) {
            conduct(call, timeoutNanos);
        } else {
            recorder.run(activity("", call), () -> conduct(call, timeoutNanos));
        }
    }

    private void conduct(Call call, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        takeFloor(call, timeoutNanos);
        try {

            if (call.blocking == null) {
                call.blocking = new ScheduleExecutor(this, call, true, 0);
            }
            ScheduleExecutor execution = call.blocking;
            execution.begin();
            try {
                while (!(call.isShort ? advanceLocked(execution) : execution.advance())) {
                    await(execution, timeoutNanos, start);
                }
            } catch (Error e) {
                throw engine.stopAfter(e);
            } finally {
                execution.release();
            }
            RuntimeException failure = execution.failure();
            if (failure != null) {
                agreement.noteReportedError();
                throw failure;
            }
        } finally {
            yieldFloor();
        }
    }

    /** Numbers a persistent collective. Two of them may look alike, and must still not be taken for each other. */
    public int prepare() {
        return preparations.incrementAndGet();
    }

    /**
     * Starts a collective, which goes on wherever the engine is polled.
     *
     * @param preparation from {@link #prepare}, or 0
     */
    public CollRequest start(Call call, int preparation) {
        return recorder == null
                ? launch(call, preparation)
                : recorder.record(activity("i", call), () -> launch(call, preparation));
    }

    private CollRequest launch(Call call, int preparation) {
        takeFloor(call, Waiter.FOREVER);
        try {

            ScheduleExecutor execution = new ScheduleExecutor(this, call, false, preparation);
            execution.begin();
            return shared.service().start(this, execution);
        } finally {
            yieldFloor();
        }
    }

    public Call barrier() {
        return new Call(
                schedules.of(BARRIER), CallSignature.of(Collective.BARRIER, Primitive.BYTE, 0, 0), NO_AREAS, null);
    }

    /** A barrier that all ranks must enter for the same call on the same window. */
    public void barrier(InternalCollective occasion, long window, long timeoutNanos) {
        run(new Call(schedules.of(BARRIER), CallSignature.of(occasion, window), NO_AREAS, null), timeoutNanos);
    }

    /** A barrier that runs {@code watch} on this thread while it waits long, and is abandoned if that throws. */
    public void barrier(InternalCollective occasion, long window, Runnable watch) {
        Call call = new Call(schedules.of(BARRIER), CallSignature.of(occasion, window), NO_AREAS, null);
        call.watch = watch;
        call.beginsIfInterrupted = true;
        run(call, Waiter.FOREVER);
    }

    /** Whether this rank knows that a collective was abandoned or disagreed on, so that no later one can finish. */
    public boolean isBroken() {
        return agreement.breachAt(Long.MAX_VALUE) != null;
    }

    /** Returns every rank's card, by rank. All are of one length. */
    public List<byte[]> allGather(InternalCollective occasion, byte[] card) {
        int length = card.length;
        byte[] all = new byte[members.size() * length];
        System.arraycopy(card, 0, all, members.rank() * length, length);
        ScheduleKey shape = new ScheduleKey(
                Collective.ALL_GATHER, length, 0, BYTES.plus((long) members.rank() * length), BYTES, 1, true);
        BufferRef[] areas = {BufferRef.of(all)};
        run(new Call(schedules.of(shape), CallSignature.of(occasion, 0), areas, null), Waiter.FOREVER);
        List<byte[]> cards = new ArrayList<>();
        for (int each = 0; each < members.size(); each++) {
            cards.add(Arrays.copyOfRange(all, each * length, (each + 1) * length));
        }
        return cards;
    }

    /** Keeps it working after its communicator is closed, for a window or a collective that is pending. */
    public void retain() {
        users.incrementAndGet();
    }

    /** Ends the communicator's claim, or one from {@link #retain}. */
    public void release() {
        users.decrementAndGet();
        closeIfUnused();
    }

    long contextOf(int member) {
        return scope.collectiveContext(member);
    }

    /** For the collective whose turn it is. A visit to the rank's pool would be much of a short one's time. */
    Memory smallScratch() {
        if (smallScratch == null) {
            smallScratchBlock = Arena.ofAuto().allocate(SMALL_SCRATCH_BYTES, LocalSteps.CACHE_LINE);
            // A view without an arena spares each access a check. Only blocking calls of this conductor use it.
            smallScratch = new SegmentMemory(NativeMemory.view(smallScratchBlock.address(), SMALL_SCRATCH_BYTES));
        }
        return smallScratch;
    }

    void countSent(long bytes) {
        messagesSent++;
        bytesSent += bytes;
    }

    void countReceived(long bytes) {
        messagesReceived++;
        bytesReceived += bytes;
    }

    /**
     * Throws if a rank has failed, the communicator is revoked, or this collective or an earlier one has been
     * abandoned.
     */
    void checkPossible(long sequence, Call call) {
        int losses = engine.losses();
        if (losses != lossesRuledOut) {
            Failure failure = members.failure(engine);
            if (failure != null) {
                throw waiter.explain(failure, call.describe());
            }
            lossesRuledOut = losses;
        }
        revocation.check();
        String breach = agreement.breachAt(sequence);
        if (breach != null) {
            throw new MpiException(waiter.subject(call.describe())
                    + " cannot finish, nor can any later collective on this communicator: " + breach);
        }
    }

    /** Taking the lock between a send and its receive would wait for the frame to reach the peer. */
    private boolean advanceLocked(ScheduleExecutor execution) {
        engine.lock();
        try {
            return execution.advance();
        } finally {
            engine.unlock();
        }
    }

    private void await(ScheduleExecutor execution, long timeoutNanos, long start) {
        Operation awaited = Objects.requireNonNull(execution.awaited());
        if (execution.failure() != null) {
            waiter.awaitUninterruptibly(awaited, Waiter.FOREVER);
            return;
        }
        try {
            if (!waiter.awaitBriefly(awaited, timeoutNanos, start)) {
                waiter.awaitRest(awaited, timeoutNanos, start, execution.call::describe, execution::look);
            }
        } catch (RuntimeException e) {
            execution.abandon(e);
        }
    }

    private Activity activity(String prefix, Call call) {
        String detail = call.describe();
        return new Activity(prefix + detail.split(" ", 2)[0], detail, scope.name());
    }

    private void takeFloor(Call call, long timeoutNanos) {
        if (!floor.compareAndSet(false, true)) {
            awaitFloor(call, timeoutNanos);
        }
    }

    private void awaitFloor(Call call, long timeoutNanos) {
        long start = System.nanoTime();
        while (!floor.compareAndSet(false, true)) {
            // A thread whose stack has overflowed may never give it back, but it has stopped the engine.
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

    private void refuseForInterrupt(Call call) {
        if (members.size() > 1 && !call.beginsIfInterrupted) {
            throw refuse(waiter.interrupted(call.describe() + ", which has not begun and must be called again,"));
        }
    }

    private MpiException refuse(MpiException reason) {
        agreement.noteRefusedCall();

        return reason;
    }

    private void yieldFloor() {
        floor.setRelease(false);
        closeIfUnused();
    }

    /**
     * Another thread may close the communicator during a blocking call, which must go on hearing signals. If the two
     * end at the same instant, both may leave the rest to the close of the rank.
     */
    private void closeIfUnused() {
        if (users.get() == 0 && !floor.get()) {
            shared.closingCheck.close(context);
            rank.contexts().close(scope);
            rank.ftClient().close(scope);
            rank.waits().close(scope);
        }
    }
}
