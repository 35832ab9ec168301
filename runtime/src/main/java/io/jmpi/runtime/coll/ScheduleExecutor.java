package io.jmpi.runtime.coll;

import io.jmpi.MpiException;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.memory.AccessFaults;
import io.jmpi.btl.memory.AllocatedMemory;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.SendMode;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Step;
import io.jmpi.runtime.op.UserOp;
import io.jmpi.sys.SystemException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs a schedule. It never waits: {@link #advance} goes as far as it can, and whoever drives it comes back when
 * the engine has made progress. One thread at a time may use it.
 */
final class ScheduleExecutor {
    /** Below this, it was measured to be quicker to let an operand land first. */
    private static final long MIN_COMBINED_ON_ARRIVAL_BYTES = 32 << 10;

    /** A nonblocking run holds the engine's lock, so it pauses after this many bytes. */
    private static final long BYTES_PER_ADVANCE = 4 << 20;

    /** Odd and large, so that the tags of neighbouring requests lie far apart. */
    private static final int TAG_STRIDE = 0x9E37_79B1;

    private static final Memory NO_SCRATCH = new SegmentMemory(MemorySegment.NULL);

    final Call call;
    private final CollModule conductor;
    private final Engine engine;
    private final boolean blocking;
    private final int preparation;
    private long sequence;

    /** Makes the notes of this run depend on the communicator's earlier collectives. */
    private long noteMask;

    /** The call's signature. If the call gave BYTE, it takes on the type that the data was received with. */
    private long sentSignature;

    /** Its scratch memory is this run's only while {@link #equipped}. The next run is likely to be given the same. */
    private @Nullable LocalSteps workspace;

    private boolean equipped;
    private int next;

    /** The messages under way, oldest first. Small ones that end within their step never get here. */
    private @Nullable ArrayDeque<Pending> pending;

    private @Nullable RuntimeException failure;

    private record Pending(Operation operation, Step step, boolean combinedOnArrival) {}

    ScheduleExecutor(CollModule conductor, Call call, boolean blocking, int preparation) {
        this.conductor = conductor;
        this.engine = conductor.engine;
        this.call = call;
        this.blocking = blocking;
        this.preparation = preparation;
        if (call.arithmetic instanceof UserOp) {
            conductor.rank.expectOperator();
        }
    }

    /** Takes the communicator's next number. The call's buffers are held until {@link #release}. */
    void begin() {
        call.retain();
        noteMask = CallSignature.maskOf(conductor.agreement.history.digest());
        sequence = conductor.agreement.history.begin(call, preparation);
        sentSignature = call.signature;
        next = 0;
        if (failure != null) {
            failure = null;
        }
    }

    /**
     * Returns true once it is over, well or badly, and nothing uses its memory any more. After an {@link Error} it may
     * have lost track of a message, so the caller must stop the engine.
     */
    boolean advance() {
        if (failure == null) {
            boolean interrupted = Thread.currentThread().isInterrupted();
            try {
                return runSteps();
            } catch (IllegalStateException | InternalError stopped) {
                abandon(AccessFaults.translate(stopped, interrupted));
            } catch (RuntimeException e) {
                abandon(e);
            }
        }
        while (pending != null
                && !pending.isEmpty()
                && pending.element().operation.isDone()) {
            Operation message = pending.remove().operation;
            // A peer may have reported the consequence of this rank's lost buffer first.
            if (message.outcome() == CompletionStatus.BUFFER_FREED) {
                failure = conductor.waiter.failureOf(message, call.describe());
            }
        }
        return awaited() == null;
    }

    /** The message that has to end before it can go on, or null. */
    @Nullable
    Operation awaited() {
        Pending oldest = pending == null ? null : pending.peek();
        return oldest == null ? null : oldest.operation;
    }

    /** After an {@link #advance} that returned false, the pending message that it stopped for. Null if it paused. */
    @Nullable
    Operation blocker() {
        Operation oldest = awaited();
        boolean waits = failure != null || call.schedule.steps()[next].kind() == Step.Kind.AWAIT;
        return waits && oldest != null && !oldest.isDone() ? oldest : null;
    }

    long sequence() {
        return sequence;
    }

    CallId turn() {
        return new CallId(call.signature, preparation);
    }

    /** Changes whenever it gets further. */
    long position() {
        return (long) next << Integer.SIZE | (pending == null ? 0 : pending.size());
    }

    @Nullable
    RuntimeException failure() {
        return failure;
    }

    /** What a long wait does now and then, as a {@link Waiter.Watch}. */
    @Nullable
    Failure look() {
        Failure absence = checkPossible();
        call.watch.run();
        Operation awaited = awaited();
        if (awaited != null && !awaited.isDone()) {
            conductor.agreement.tellWaiting(awaited.peer(), sequence, turn());
        }
        return absence;
    }

    /** Throws if the collective cannot finish. Otherwise returns what has become of the awaited peer, or null. */
    @Nullable
    Failure checkPossible() {
        conductor.checkPossible(sequence, call);
        Operation awaited = awaited();
        if (awaited == null || awaited.isDone()) {
            return null;
        }
        String farewell = conductor.agreement.farewellOf(awaited.peer(), sequence);
        if (farewell != null && engine.isUnmatched(awaited)) {
            disagree("rank " + conductor.rank.rank() + " called " + turn().describe() + ", but rank " + awaited.peer()
                    + " has " + farewell + " without making the matching call");
        }
        return engine.failureOf(awaited.peer());
    }

    /** Gives up, tells the other ranks, and withdraws what it can. It is over once the rest has run its course. */
    void abandon(RuntimeException cause) {
        if (failure != null) {
            return;
        }
        failure = explain(cause);
        try {
            conductor.agreement.abandon(
                    sequence, "rank " + conductor.rank.rank() + " abandoned " + call.describe() + " (" + failure + ")");
        } finally {
            withdrawMessages();
        }
    }

    private void withdrawMessages() {
        if (pending != null) {
            for (Pending message : pending) {
                engine.cancel(message.operation);
                engine.detach(message.operation);
            }
        }
    }

    void release() {
        if (equipped && workspace != null && workspace.scratch instanceof AllocatedMemory block) {
            conductor.shared.scratch.give(block);
        }
        equipped = false;
        call.release();
    }

    private boolean runSteps() {
        LocalSteps memory = equipped ? Objects.requireNonNull(workspace) : equip();
        Step[] steps = call.schedule.steps();
        for (long work = 0; next < steps.length; next++) {
            if (!blocking && work > BYTES_PER_ADVANCE) {
                return false;
            }
            Step step = steps[next];
            switch (step.kind()) {
                case SEND -> send(memory, step);
                case RECEIVE, RECEIVE_LEFT, RECEIVE_RIGHT ->
                    receive(memory, step, steps[next + 1].kind() == Step.Kind.AWAIT);
                case COPY -> memory.copy(step.left(), step.result(), step.count());
                case COMBINE -> memory.combine(step.left(), step.right(), step.result(), step.count());
                case AWAIT -> {
                    if (!finishMessages(memory)) {
                        return false;
                    }
                }
            }
            work += step.count() * step.result().width();
        }
        return true;
    }

    @SuppressWarnings("ReferenceEquality")
    private LocalSteps equip() {
        conductor.checkPossible(sequence, call);
        Memory scratch = takeScratch();
        if (workspace == null || workspace.scratch != scratch) {
            workspace = new LocalSteps(call, scratch);
        }
        equipped = true;
        return workspace;
    }

    private Memory takeScratch() {
        if (call.scratchBytes == 0) {
            return NO_SCRATCH;
        }
        return blocking && call.scratchBytes <= CollModule.SMALL_SCRATCH_BYTES
                ? conductor.smallScratch()
                : conductor.shared.scratch.take(call.scratchBytes);
    }

    private void send(LocalSteps memory, Step step) {
        BufferOffset from = step.left();
        long length = step.count() * from.width();
        conductor.countSent(length);
        Send send = engine.send(
                conductor.members.peer(step.peer()),
                conductor.contextOf(step.peer()),
                tag(),
                signatureFor(sentSignature, from, length) ^ noteMask,
                memory.memory(from),
                memory.offset(from),
                length,
                blocking ? SendMode.BLOCKING : SendMode.NONBLOCKING);
        if (send != null) {
            add(new Pending(send, step, false));
        }
    }

    private void receive(LocalSteps memory, Step step, boolean lastBeforeWait) {
        BufferOffset into = step.landing();
        int peer = conductor.members.peer(step.peer());
        long length = step.count() * into.width();
        conductor.countReceived(length);
        if (step.kind() != Step.Kind.RECEIVE
                && length >= MIN_COMBINED_ON_ARRIVAL_BYTES
                && conductor.rank.sharesMemoryWith(peer)
                && memory.combinesOnArrival(step)) {
            add(new Pending(
                    engine.receive(peer, conductor.context, tag(), memory.combiner(step), 0, length, blocking),
                    step,
                    true));
            return;
        }
        long received = blocking && lastBeforeWait
                ? engine.tryReceiveNext(
                        peer,
                        conductor.context,
                        tag(),
                        signatureFor(call.signature, into, length) ^ noteMask,
                        memory.memory(into),
                        memory.offset(into),
                        length)
                : Engine.NOT_RECEIVED;
        if (received == Engine.NOT_RECEIVED) {
            add(new Pending(
                    engine.receive(
                            peer, conductor.context, tag(), memory.memory(into), memory.offset(into), length, blocking),
                    step,
                    false));
        } else {
            checkLength(step, received);
            combineLanded(memory, step);
        }
    }

    private boolean finishMessages(LocalSteps memory) {
        while (pending != null && !pending.isEmpty()) {
            Pending oldest = pending.element();
            if (!oldest.operation.isDone()) {
                return false;
            }
            check(oldest.operation, oldest.step);
            pending.remove();
            if (blocking) {
                oldest.operation.recycle();
            }
            if (!oldest.combinedOnArrival) {
                combineLanded(memory, oldest.step);
            }
        }
        return true;
    }

    private static void combineLanded(LocalSteps memory, Step step) {
        if (step.kind() == Step.Kind.RECEIVE_LEFT || step.kind() == Step.Kind.RECEIVE_RIGHT) {
            memory.combine(step.left(), step.right(), step.result(), step.count());
        }
    }

    private void check(Operation message, Step step) {
        MpiException trouble = message.outcome() == CompletionStatus.DONE
                ? null
                : conductor.waiter.failureOf(message, call.describe());
        if (trouble != null) {
            // A peer that has abandoned the collective has said why.
            conductor.checkPossible(sequence, call);
            throw trouble;
        }
        if (message instanceof Receive receive) {
            long own = signatureFor(call.signature, step.landing(), step.count());
            long theirs = receive.headerData() ^ noteMask;
            if (theirs != own) {
                checkSignature(own, receive.peer(), theirs);
                sentSignature = CallSignature.relaying(sentSignature, theirs);
            }
            checkLength(step, receive.messageLength());
        }
    }

    private void checkSignature(long own, int peer, long theirs) {
        if (CallSignature.agree(own, theirs)) {
            return;
        }
        if (CallSignature.isGarbled(theirs, own, conductor.members.size())) {
            engine.lock();
            try {
                conductor.agreement.disagreeOnHistory(sequence, peer);
            } finally {
                engine.unlock();
            }
        } else {
            conductor.agreement.disagree(sequence, new CallId(own, preparation), peer, new CallId(theirs, preparation));
        }
        conductor.checkPossible(sequence, call);
    }

    private void checkLength(Step step, long received) {
        long expected = step.count() * step.landing().width();
        if (received != expected) {
            disagree("in " + CallSignature.describe(call.signature) + ", rank " + conductor.rank.rank() + " expected "
                    + expected + " bytes where rank " + conductor.members.peer(step.peer()) + " sent " + received);
        }
    }

    /** Never returns. */
    private void disagree(String how) {
        conductor.agreement.disagree(sequence, how);
        conductor.checkPossible(sequence, call);
    }

    private RuntimeException explain(RuntimeException cause) {
        String failed = conductor.waiter.subject(call.describe()) + " failed: ";
        return switch (cause) {
            case MpiException explained -> explained;
            case UserOp.Failure thrown -> new MpiException(failed + thrown.getMessage(), thrown.getCause());
            case IllegalStateException _, AcceleratorException _, SystemException _ ->
                new MpiException(failed + cause.getMessage(), cause);
            default -> new MpiException(failed + cause, cause);
        };
    }

    private void add(Pending message) {
        if (pending == null) {
            pending = new ArrayDeque<>(2);
        }
        pending.add(message);
    }

    /** An empty block has no type. */
    private long signatureFor(long signature, BufferOffset place, long length) {
        return place.area() < 0 || length == 0
                ? signature
                : CallSignature.forBlock(signature, call.areas[place.area()].type.primitive);
    }

    /** Different persistent requests never match, so their ranks wait, and then compare their turns. */
    private int tag() {
        return ((int) sequence + preparation * TAG_STRIDE) & Integer.MAX_VALUE;
    }
}
