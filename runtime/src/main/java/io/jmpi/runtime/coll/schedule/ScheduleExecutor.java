package io.jmpi.runtime.coll.schedule;

import io.jmpi.MpiException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.OwnedMemory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.SendMode;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Step;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.sys.DontInline;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs the steps of a schedule in order. It sends and receives, and leaves the rest to {@link LocalSteps} or {@link
 * DeviceSteps}.
 */
final class ScheduleExecutor implements CollExecutor {
    /** How long a step may wait for its message before it posts a receive. No timeout is checked meanwhile. */
    private static final long FAST_RECEIVE_NANOS = 500_000;

    private static final int MAX_SHORT_COUNT = 4096;
    private static final int MAX_SHORT_STEPS = 32;

    /** Below this, it was measured to be quicker to let an operand land first. */
    private static final long MIN_COMBINED_ON_ARRIVAL_BYTES = 32 << 10;

    /** A nonblocking run holds the engine's lock, so it pauses after this many bytes. */
    private static final long BYTES_PER_ADVANCE = 4 << 20;

    private static final Memory NO_SCRATCH = new SegmentMemory(MemorySegment.NULL);

    private final SchedulePlan plan;
    private final Step[] steps;
    private final CollRun run;
    private final CollModule comm;
    private final Engine engine;
    private final boolean blocking;

    /** Its scratch memory is this run's only while {@link #hasScratch}. The next run is likely to get the same. */
    private @Nullable LocalSteps localSteps;

    /** Null unless the run has begun, and a buffer lies on a device. */
    private @Nullable DeviceSteps deviceSteps;

    private boolean hasScratch;
    private boolean cancelled;
    private int next;

    /** The messages under way, oldest first. Small ones that end within their step never get here. */
    private final ArrayDeque<InFlight> inFlight = new ArrayDeque<>(2);

    /** Not a record, whose {@code equals} takes milliseconds to link. */
    private static final class InFlight {
        final Operation operation;
        final Step step;
        final boolean combinedOnArrival;
        final @Nullable DeviceLanding landing;

        InFlight(Operation operation, Step step, boolean combinedOnArrival, @Nullable DeviceLanding landing) {
            this.operation = operation;
            this.step = step;
            this.combinedOnArrival = combinedOnArrival;
            this.landing = landing;
        }

        boolean awaitsCombination() {
            return step.combines() && !combinedOnArrival && (landing == null || !landing.hasCombined());
        }
    }

    ScheduleExecutor(SchedulePlan plan, CollRun run) {
        this.plan = plan;
        this.steps = plan.schedule.steps();
        this.run = run;
        this.comm = run.comm;
        this.engine = comm.engine;
        this.blocking = run.blocking;
    }

    @Override
    public boolean isShort() {
        return plan.schedule.longestStep() <= MAX_SHORT_COUNT && steps.length <= MAX_SHORT_STEPS && !plan.isSlow;
    }

    @Override
    @DontInline
    public boolean advance() {
        if (plan.isOnDevice && !(beginOnDevice() && isDeviceIdle())) {
            return false;
        }
        LocalSteps local = hasScratch ? Objects.requireNonNull(localSteps) : takeScratch();
        for (long work = 0; next < steps.length; next++) {
            if (!blocking && work > BYTES_PER_ADVANCE) {
                return false;
            }
            Step step = steps[next];
            if (deviceSteps != null && step.startsMessage() && !isDeviceIdle()) {
                return false;
            }
            switch (step.action()) {
                case SEND -> send(local, step);
                case RECEIVE, RECEIVE_LEFT, RECEIVE_RIGHT ->
                    receive(
                            local,
                            step,
                            steps[next + 1].action() == Step.Action.AWAIT && steps[next + 1].strand() == step.strand());
                case COPY, COMBINE -> {
                    if (!runLocal(local, step)) {
                        next++;
                        return false;
                    }
                }
                case AWAIT -> {
                    if (!finishMessages(local, step.strand())) {
                        return false;
                    }
                }
            }
            work += step.count() * step.result().width();
        }
        return isDeviceIdle();
    }

    /** The device comes first, since an engine that stops can cut off messages, but has to wait for a device. */
    @Override
    public @Nullable Awaitable awaited() {
        Awaitable device = deviceSteps == null ? null : deviceSteps.awaited();
        if (device != null) {
            return device;
        }
        InFlight oldest = inFlight.peek();
        if (oldest != null && !cancelled) {
            oldest = steps[next].action() == Step.Action.AWAIT ? oldestIn(steps[next].strand()) : null;
        }
        return oldest == null ? null : oldest.operation;
    }

    @Override
    public long position() {
        return (long) next << Integer.SIZE | inFlight.size();
    }

    @Override
    public void cancel() {
        cancelled = true;
        for (InFlight message : inFlight) {
            engine.cancel(message.operation);
            engine.detach(message.operation);
        }
    }

    @Override
    public boolean drain() {
        while (!inFlight.isEmpty() && inFlight.element().operation.isDone()) {
            Operation message = inFlight.remove().operation;
            // A peer may have reported the consequence of this rank's lost buffer first.
            if (message.status() == CompletionStatus.BUFFER_FREED) {
                run.replaceFailure(Objects.requireNonNull(comm.waiter.failureOf(message, run.describe())));
            }
        }
        return (deviceSteps == null || deviceSteps.drain()) && inFlight.isEmpty();
    }

    @Override
    public void release() {
        if (deviceSteps != null) {
            deviceSteps.release();
            deviceSteps = null;
        }
        if (hasScratch && localSteps != null && localSteps.scratch instanceof OwnedMemory block) {
            if (block.isOnDevice()) {
                comm.resources.deviceScratch.give(block);
            } else {
                comm.resources.scratch.give(block);
            }
        }
        hasScratch = false;
        cancelled = false;
        next = 0;
    }

    private boolean beginOnDevice() {
        return deviceSteps != null || run.runUnlocked(this::chooseDeviceSteps);
    }

    /** The messages are the same either way, so each rank chooses for itself. */
    private void chooseDeviceSteps() {
        StepKernels kernels = plan.kernels;
        long bytes = plan.schedule.scratchBytes();
        Memory scratch = kernels == null || bytes == 0
                ? NO_SCRATCH
                : comm.resources.deviceScratch.take(kernels.call.device(), bytes);
        deviceSteps = kernels == null || scratch == null
                ? new StagedSteps(run, takeScratch())
                : new KernelSteps(kernels, use(scratch));
    }

    private boolean isDeviceIdle() {
        return deviceSteps == null || deviceSteps.finish();
    }

    private LocalSteps takeScratch() {
        Memory scratch;
        if (plan.scratchBytes == 0) {
            scratch = NO_SCRATCH;
        } else if (blocking && plan.scratchBytes <= ScheduleSelector.SMALL_SCRATCH_BYTES) {
            scratch = plan.selector.smallScratch();
        } else {
            scratch = comm.resources.scratch.take(plan.scratchBytes);
        }
        return use(scratch);
    }

    @SuppressWarnings("ReferenceEquality")
    private LocalSteps use(Memory scratch) {
        if (localSteps == null || localSteps.scratch != scratch) {
            localSteps = new LocalSteps(plan, scratch);
        }
        hasScratch = true;
        return localSteps;
    }

    private void send(LocalSteps local, Step step) {
        BufferOffset from = step.left();
        Send send = engine.send(
                comm.members.peer(step.peer()),
                comm.commContext.collectiveContext(step.peer()),
                run.tag(),
                run.sentHeaderData(typeOf(from, step)),
                local.memory(from),
                local.offset(from),
                step.count() * from.width(),
                blocking ? SendMode.BLOCKING : SendMode.NONBLOCKING);
        if (send != null) {
            inFlight.add(new InFlight(send, step, false, null));
        }
    }

    private void receive(LocalSteps local, Step step, boolean lastBeforeWait) {
        BufferOffset into = step.landing();
        int peer = comm.members.peer(step.peer());
        long length = step.count() * into.width();
        boolean onArrival = length >= MIN_COMBINED_ON_ARRIVAL_BYTES
                && comm.rank.sharesMemoryWith(peer)
                && local.combinesOnArrival(step);
        DeviceLanding landing =
                deviceSteps instanceof KernelSteps kernels && step.combines() ? kernels.landing(step) : null;
        Memory memory = onArrival ? local.combiner(step) : landing != null ? landing : local.memory(into);
        long offset = onArrival ? 0 : local.offset(into);
        long received = blocking && lastBeforeWait && !onArrival && deviceSteps == null
                ? engine.tryReceiveNext(
                        peer,
                        comm.context,
                        run.tag(),
                        run.expectedHeaderData(typeOf(into, step)),
                        memory,
                        offset,
                        length,
                        FAST_RECEIVE_NANOS)
                : Engine.NOT_RECEIVED;
        if (received == Engine.NOT_RECEIVED) {
            Receive receive = engine.receive(peer, comm.context, run.tag(), memory, offset, length, blocking);
            inFlight.add(new InFlight(receive, step, onArrival, landing));
        } else {
            checkLength(step, received);
            if (step.combines()) {
                // This is a blocking run, which does not hold the lock if the step is slow.
                local.run(step);
            }
        }
    }

    /** A schedule with one strand never gets as far as the iterator, and so allocates none. */
    private @Nullable InFlight oldestIn(int strand) {
        InFlight oldest = inFlight.peek();
        if (oldest == null || oldest.step.strand() == strand) {
            return oldest;
        }
        for (InFlight message : inFlight) {
            if (message.step.strand() == strand) {
                return message;
            }
        }
        return null;
    }

    private boolean finishMessages(LocalSteps local, int strand) {
        for (InFlight oldest; (oldest = oldestIn(strand)) != null; ) {
            if (!oldest.operation.isDone()) {
                return false;
            }
            check(oldest.operation, oldest.step);
            inFlight.remove(oldest);
            if (blocking) {
                oldest.operation.recycle();
            }
            if (oldest.awaitsCombination() && !runLocal(local, oldest.step)) {
                return false;
            }
        }
        return true;
    }

    /** Returns false if the run has to pause until the step has ended. */
    private boolean runLocal(LocalSteps local, Step step) {
        if (!plan.isSlow) {
            local.run(step);
            return true;
        }
        return deviceSteps != null ? deviceSteps.start(step) : run.runUnlocked(() -> local.run(step));
    }

    private void check(Operation message, Step step) {
        MpiException failure =
                message.status() == CompletionStatus.DONE ? null : comm.waiter.failureOf(message, run.describe());
        if (failure != null) {
            // If a peer has abandoned the collective, its reason is the better explanation.
            run.checkPossible();
            throw failure;
        }
        if (message instanceof Receive receive) {
            run.checkHeaderData(receive.peer(), receive.headerData(), typeOf(step.landing(), step));
            checkLength(step, receive.messageLength());
        }
    }

    private void checkLength(Step step, long received) {
        long expected = step.count() * step.landing().width();
        if (received != expected) {
            run.disagreeOnLength(comm.members.peer(step.peer()), expected, received);
        }
    }

    /** Scratch memory and empty blocks have no type. */
    private Primitive typeOf(BufferOffset at, Step step) {
        return at.buffer() < 0 || step.count() == 0 ? Primitive.BYTE : plan.call.buffers[at.buffer()].type.primitive;
    }
}
