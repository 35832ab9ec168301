package io.jmpi.runtime.coll.sm;

import static java.util.Objects.requireNonNull;

import io.jmpi.btl.memory.Memory;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.sm.SmPlan.Preference;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.sys.DontInline;
import org.jspecify.annotations.Nullable;

/**
 * One run of a collective through the segment. A short collective is one round of the {@link ShortProtocol}. A long one
 * uses its round to learn the other ranks' {@link Preference}s, and goes on with the {@link LongProtocol} or as a
 * schedule.
 */
final class SmExecutor implements CollExecutor {
    private final SmPlan plan;
    private final SmModule module;
    private final CollCall call;
    private final Collective kind;
    private final CollRun run;
    private final int rank;
    private final int size;
    private final Round round = new Round();
    private final CounterWait wait;

    /** Null unless the collective is short, and a buffer lies on a device. */
    private final @Nullable ShortStaging staging;

    private Step step = Step.ENDED;
    private boolean holdsRound;
    private boolean allPreferSchedule;
    private boolean somePreferSchedule;
    private @Nullable SegmentSetup setup;
    private @Nullable CollExecutor schedule;
    private @Nullable Awaitable awaited;
    private long waits;

    private enum Step {
        /** This run makes the segment. */
        SET_UP,
        /** An earlier run may still be making it. */
        AWAIT_SEGMENT,
        PUBLISH,
        COLLECT,
        /** The output is on its way to a device. */
        STORE,
        LONG_PROTOCOL,
        SCHEDULE,
        ENDED
    }

    SmExecutor(SmPlan plan, CollRun run) {
        this.plan = plan;
        this.module = plan.module;
        this.call = plan.call;
        this.kind = call.shape.collective();
        this.run = run;
        this.rank = module.members.rank();
        this.size = module.members.size();
        this.wait = new CounterWait(module);
        this.staging =
                plan.isShort && plan.isOnDevice ? new ShortStaging(call, run.comm.resources.deviceScratch) : null;
    }

    @Override
    public boolean isShort() {
        return false;
    }

    /** What happens here must not depend on how far the set-up has come, which differs between ranks. */
    @Override
    @DontInline
    public void begin() {
        wait.sequence = run.number();
        step = Step.AWAIT_SEGMENT;
        if (module.state() == SmModule.State.NO_SEGMENT) {
            if (!module.tryBeginSetup(kind, plan.isShort)) {
                step = Step.SCHEDULE;
                return;
            }
            setup = new SegmentSetup(module, run);
            step = Step.SET_UP;
        }
        if (!module.fastPath.handOver(round)) {
            module.shortProtocol.claim(
                    round,
                    plan.isShort ? kind : Collective.ALL_GATHER,
                    plan.isShort ? (int) call.blockBytes() : Byte.BYTES);
        }
        module.begin(round);
        holdsRound = true;
        somePreferSchedule = preference() == Preference.SCHEDULE;
        allPreferSchedule = preference() != Preference.SEGMENT;
    }

    @Override
    @DontInline
    public boolean advance() {
        awaited = null;
        if (run.blocking && step == Step.AWAIT_SEGMENT) {
            module.pollMessages();
        }
        while (step != Step.ENDED) {
            if (!takeStep()) {
                if (awaited != null) {
                    waits++;
                    run.checkPossible();
                }
                return false;
            }
        }
        return true;
    }

    @Override
    public @Nullable Awaitable awaited() {
        CollExecutor messages = messages();
        return messages == null ? awaited : messages.awaited();
    }

    @Override
    public int awaitedPeer() {
        CollExecutor messages = messages();
        if (messages != null) {
            return messages.awaitedPeer();
        }
        return wait.equals(awaited) ? module.members.peer(wait.rank()) : -1;
    }

    @Override
    public long position() {
        CollExecutor messages = messages();
        return waits + (messages == null ? 0 : messages.position());
    }

    @Override
    public void cancel() {
        awaited = null;
        CollExecutor messages = messages();
        if (messages != null) {
            messages.cancel();
        }
    }

    /** Only this rank touches its buffers, unless a schedule or a device's copy is under way. */
    @Override
    public boolean drain() {
        awaited = staging == null || staging.copies.isDone() ? null : staging.copies;
        CollExecutor messages = messages();
        return awaited == null && (messages == null || messages.drain());
    }

    @Override
    @DontInline
    public void release() {
        finishRound();
        if (staging != null) {
            staging.release();
        }
        if (setup != null) {
            setup.release();
            setup = null;
        }
        if (schedule != null) {
            schedule.release();
        }
        step = Step.ENDED;
        awaited = null;
    }

    /** Returns false if it has to wait or to pause. */
    @DontInline
    private boolean takeStep() {
        if (step == Step.SET_UP) {
            return requireNonNull(setup).advance() && goTo(Step.AWAIT_SEGMENT);
        } else if (step == Step.AWAIT_SEGMENT) {
            return awaitSegment();
        } else if (step == Step.SCHEDULE) {
            return runSchedule();
        }
        if (step == Step.STORE) {
            return requireNonNull(staging).copies.hasSucceeded() ? goTo(Step.ENDED) : block(staging.copies);
        }
        CollSegment segment = module.segment();
        if (segment == null) {
            run.checkPossible();
            throw new IllegalStateException("its rank has stopped");
        } else if (step == Step.PUBLISH) {
            return publish(segment);
        } else if (step == Step.COLLECT) {
            return collect(segment);
        }
        if (module.longProtocol().advance(segment, call, wait)) {
            return goTo(Step.ENDED);
        }
        return wait.awaitBriefly(segment, /* isLong */ true) || block(wait);
    }

    private boolean awaitSegment() {
        SmModule.State state = module.state();
        if (state == SmModule.State.SETTING_UP) {
            return block(new SetupWait());
        }
        return goTo(state == SmModule.State.READY ? Step.PUBLISH : Step.SCHEDULE);
    }

    private boolean publish(CollSegment segment) {
        if (round.published || (plan.isShort && kind.onlyRootSends && rank != call.shape.root())) {
            return goTo(Step.COLLECT);
        }
        Memory staged = staging == null ? null : staging.loadInput(round.inputBytes);
        if (staging != null && staged == null) {
            return block(staging.copies);
        }
        if (!module.shortProtocol.hasRoom(segment, round, wait)) {
            return block(wait);
        }
        step = Step.COLLECT;
        if (!plan.isShort) {
            segment.view.putByte(segment.own + round.payload, codeOf(preference()));
            module.shortProtocol.publish(segment, round, run.sentHeaderData(Primitive.BYTE));
        } else if (staged != null) {
            module.shortProtocol.publish(segment, round, staged, 0, run.sentHeaderData(Primitive.BYTE));
        } else {
            publishInput(segment);
        }
        return true;
    }

    private void publishInput(CollSegment segment) {
        long headerData = run.sentHeaderData(Primitive.BYTE);
        if (kind == Collective.BARRIER) {
            module.shortProtocol.publish(segment, round, headerData);
        } else {
            BufferOffset in = call.shape.in();
            module.shortProtocol.publish(segment, round, call.memoryAt(in), call.offsetAt(in), headerData);
        }
    }

    private boolean collect(CollSegment segment) {
        if (!plan.isShort) {
            return collectPreferences(segment);
        }
        int root = call.shape.root();
        if (kind.onlyRootReceives && rank != root) {
            return goTo(Step.ENDED);
        }
        for (; round.nextSource < size; round.nextSource++) {
            int source = round.nextSource;
            if (source != rank && (!kind.onlyRootSends || source == root)) {
                if (!ShortProtocol.hasPublished(segment, round, source, wait)) {
                    return block(wait);
                }
                checkHeaderData(segment, source);
            }
        }
        step = Step.ENDED;
        if (call.blockBytes() == 0 || (kind.onlyRootSends && rank == root && call.buffers.length == 1)) {
            return true;
        } else if (staging != null) {
            long bytes = call.blockBytes() * (kind.joinsOutput ? size : 1);
            deliver(segment, staging.takeOutput(bytes), 0);
            staging.storeOutput(bytes);
            return goTo(Step.STORE);
        }
        deliver(segment, call.memoryAt(call.shape.out()), call.offsetAt(call.shape.out()));
        return true;
    }

    private void deliver(CollSegment segment, Memory out, long offset) {
        int bytes = (int) call.blockBytes();
        ShortProtocol protocol = module.shortProtocol;
        if (call.op instanceof BuiltInOp op) {
            protocol.reduce(segment, round, op.reduction(), op.type(), out, offset, bytes);
        } else {
            protocol.copyOut(segment, round, kind, call.shape.root(), out, offset, bytes);
        }
    }

    /** One rank that insists on a schedule settles the matter, so the rest need not be awaited. */
    private boolean collectPreferences(CollSegment segment) {
        for (; round.nextSource < size && !somePreferSchedule; round.nextSource++) {
            int source = round.nextSource;
            if (source != rank) {
                if (!ShortProtocol.hasPublished(segment, round, source, wait)
                        && !wait.awaitBriefly(segment, /* isLong */ true)) {
                    return block(wait);
                }
                // The ranks of a broadcast may give different types, each of which need only agree with the root's.
                if (!kind.onlyRootSends || source == call.shape.root() || rank == call.shape.root()) {
                    checkHeaderData(segment, source);
                }
                byte theirs = segment.view.getByte(CollSegment.blockOf(source) + round.payload);
                somePreferSchedule = theirs == codeOf(Preference.SCHEDULE);
                allPreferSchedule &= theirs != codeOf(Preference.SEGMENT);
            }
        }
        finishRound();
        if (somePreferSchedule || allPreferSchedule) {
            return goTo(Step.SCHEDULE);
        }
        module.longProtocol().begin();
        return goTo(Step.LONG_PROTOCOL);
    }

    private boolean runSchedule() {
        finishRound();
        if (schedule == null) {
            CollComponent.Plan known = plan.schedule;
            if (known == null) {
                // Planning may load a kernel.
                return run.runUnlocked(() -> plan.schedule = module.planWithoutSegment(call));
            }
            schedule = known.newExecutor(run);
        }
        return schedule.advance() && goTo(Step.ENDED);
    }

    private void checkHeaderData(CollSegment segment, int source) {
        run.checkHeaderData(
                module.members.peer(source), ShortProtocol.headerData(segment, round, source), Primitive.BYTE);
    }

    private void finishRound() {
        if (holdsRound) {
            holdsRound = false;
            module.finish(round);
        }
    }

    /** The executor of the messages that are under way, if there are any. */
    private @Nullable CollExecutor messages() {
        return step == Step.SCHEDULE
                ? schedule
                : step == Step.SET_UP ? requireNonNull(setup).exchange() : null;
    }

    private Preference preference() {
        return run.blocking ? plan.preference : Preference.SCHEDULE;
    }

    private boolean goTo(Step next) {
        step = next;
        return true;
    }

    private boolean block(Awaitable condition) {
        awaited = condition;
        return false;
    }

    @SuppressWarnings("EnumOrdinal") // all ranks run the same version
    private static byte codeOf(Preference preference) {
        return (byte) preference.ordinal();
    }

    /** A wait for the set-up that an earlier nonblocking collective carries out. */
    private final class SetupWait implements Awaitable {
        @Override
        public boolean isDone() {
            return module.state() != SmModule.State.SETTING_UP || run.comm.isDisrupted(run.number());
        }
    }
}
