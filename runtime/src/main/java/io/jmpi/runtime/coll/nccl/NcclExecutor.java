package io.jmpi.runtime.coll.nccl;

import static java.util.Objects.requireNonNull;

import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.Vendor;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.comm.RankMap;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One run of a call that may go to NCCL. The ranks vote three times.
 *
 * <ol>
 *   <li>They tell each other whether their buffers suit. If some do not, all go on with the next component.
 *   <li>They take their GPUs, as {@link DeviceClaim} explains. The first run that gets so far does the {@link
 *       NcclSetup}.
 *   <li>They confirm that the operation has ended. A kernel that is aborted stops moving data but goes on signalling
 *       its peers, whose own kernels may then end as if all were well.
 * </ol>
 */
final class NcclExecutor implements CollExecutor {
    /** NCCL may notice that a peer has gone before jmpi knows which one, or why. */
    private static final long CAUSE_GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A vote, and from rank 0 the time and its selector's nonce. */
    private static final int ENTRY_BYTES = 1 + 2 * Long.BYTES;

    private static final byte UNSUITED = 0;
    private static final byte ON_CUDA = 1;
    private static final byte ON_ROCM = 2;
    private static final byte TAKEN = 3;
    private static final byte REFUSED = 4;
    private static final byte SUCCEEDED = 5;

    private final NcclPlan plan;
    private final NcclSelector selector;
    private final CollRun run;
    private final RankExchange entries;
    private final RankExchange votes;

    private Step step = Step.START;
    private long stepsTaken;

    /** What the step waits for, unless it has {@link #messages}. */
    private @Nullable Awaitable wait;

    /** The program's copies, and later the operation. */
    private DeviceEvent work = DeviceEvent.DONE;

    private @Nullable DeviceClaim claim;
    private @Nullable NcclSetup setup;
    private volatile @Nullable CollExecutor fallback;

    private enum Step {
        START,
        AWAIT_COPIES,
        ENTER,
        CLAIM,
        VOTE,
        SET_UP,
        OPERATE,
        AWAIT_CAUSE,
        CONFIRM,
        FALL_BACK,
        ENDED
    }

    NcclExecutor(NcclPlan plan, CollRun run) {
        this.plan = plan;
        this.selector = plan.selector;
        this.run = run;
        this.entries = new RankExchange(selector.schedules, run, ENTRY_BYTES);
        this.votes = new RankExchange(selector.schedules, run, 1);
    }

    @Override
    public boolean isShort() {
        return false;
    }

    @Override
    public boolean advance() {
        while (step != Step.ENDED) {
            if (!takeStep()) {
                if (step != Step.FALL_BACK) {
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
        if (messages != null) {
            return messages.awaited();
        }
        return step == Step.SET_UP ? requireNonNull(setup).awaited() : wait;
    }

    /** Without messages it depends on every rank, none of which may leave before the last vote. */
    @Override
    public int awaitedPeer() {
        CollExecutor messages = messages();
        if (messages != null) {
            return messages.awaitedPeer();
        }
        RankMap members = run.comm.members;
        return members.peers()
                .filter(peer -> run.comm.engine.failureOf(peer) != null)
                .findFirst()
                .orElse(-1);
    }

    @Override
    public long position() {
        CollExecutor messages = messages();
        return stepsTaken + (messages == null ? 0 : messages.position());
    }

    /** Once this rank has taken its GPU, the others may have started, and NCCL cannot skip an operation. */
    @Override
    public void cancel() {
        CollExecutor messages = messages();
        if (messages != null) {
            messages.cancel();
        }
        if (claim != null && claim.holdsDevice()) {
            selector.abort();
        }
    }

    @Override
    public boolean drain() {
        CollExecutor messages = messages();
        return messages != null ? messages.drain() : step != Step.OPERATE || TaskWait.hasEnded(work);
    }

    @Override
    public void release() {
        if (step == Step.OPERATE && !TaskWait.hasEnded(work)) {
            // Only an Error ends a run before it has drained.
            selector.abort();
            while (!TaskWait.hasEnded(work)) {
                Thread.onSpinWait();
            }
        }
        CollExecutor messages = messages();
        if (messages != null) {
            messages.release();
        }
        closeClaim();
        setup = null;
        wait = null;
        work = DeviceEvent.DONE;
        step = Step.START;
    }

    /** Returns false if it has to wait or to pause. */
    private boolean takeStep() {
        return switch (step) {
            case START -> awaitCopies();
            case AWAIT_COPIES -> work.isDone() && enter();
            case ENTER -> finish(entries) && makeClaim();
            case CLAIM -> takeDevice();
            case VOTE -> finish(votes) && countVotes();
            case SET_UP -> requireNonNull(setup).advance() && (selector.isUsable() ? operate() : giveUp());
            case OPERATE -> TaskWait.hasEnded(work) && endOperation();
            case AWAIT_CAUSE -> requireNonNull(wait).isDone() && throwFailure();
            case CONFIRM -> finish(votes) && goTo(Step.ENDED, null);
            case FALL_BACK -> runFallback();
            case ENDED -> true;
        };
    }

    /** NCCL's stream does not follow the default stream, where a {@code hipMemcpy} may still be under way. */
    private boolean awaitCopies() {
        work = plan.own == null ? DeviceEvent.DONE : plan.own.device().programsCopies();
        return goTo(Step.AWAIT_COPIES, TaskWait.of(work));
    }

    private boolean enter() {
        byte vote = UNSUITED;
        if (plan.own != null && selector.accepts(plan.own.device())) {
            vote = plan.own.device().vendor() == Vendor.CUDA ? ON_CUDA : ON_ROCM;
        }
        entries.vote(vote).putLong(System.currentTimeMillis()).putLong(selector.nonce);
        return goTo(Step.ENTER, null);
    }

    private boolean makeClaim() {
        if (!entries.allVoted(ON_CUDA) && !entries.allVoted(ON_ROCM)) {
            return giveUp();
        }
        ByteBuffer first = entries.detailsOf(0);
        DeviceClaim.Age age = new DeviceClaim.Age(first.getLong(), first.getLong(), run.number());
        claim = new DeviceClaim(requireNonNull(plan.own).device(), age);
        return goTo(Step.CLAIM, claim);
    }

    /** A call that held the GPU before this one may have aborted the communicator, or failed to make it. */
    private boolean takeDevice() {
        DeviceClaim.Answer answer = requireNonNull(claim).tryTake();
        if (answer == DeviceClaim.Answer.NOT_YET) {
            return false;
        }
        votes.vote(answer == DeviceClaim.Answer.REFUSED ? REFUSED : selector.isUsable() ? TAKEN : UNSUITED);
        return goTo(Step.VOTE, null);
    }

    private boolean countVotes() {
        DeviceClaim own = requireNonNull(claim);
        if (votes.anyVoted(UNSUITED)) {
            return giveUp();
        } else if (votes.anyVoted(REFUSED)) {
            own.giveBack();
            return goTo(Step.CLAIM, own);
        }
        own.confirm();
        if (selector.communicator() != null) {
            return operate();
        }
        setup = new NcclSetup(selector, run, votes);
        return goTo(Step.SET_UP, null);
    }

    private boolean operate() {
        work = requireNonNull(selector.communicator()).start(plan.operation());
        return goTo(Step.OPERATE, TaskWait.of(work));
    }

    private boolean endOperation() {
        closeClaim();
        if (TaskWait.failureOf(work) != null) {
            long number = run.number();
            return goTo(Step.AWAIT_CAUSE, TaskWait.within(CAUSE_GRACE_NANOS, () -> run.comm.isDisrupted(number)));
        }
        votes.vote(SUCCEEDED);
        return goTo(Step.CONFIRM, null);
    }

    /** A rank that fails casts no last vote. It abandons the collective, which makes the others throw too. */
    private boolean throwFailure() {
        run.checkPossible();
        throw requireNonNull(TaskWait.failureOf(work));
    }

    private boolean giveUp() {
        closeClaim();
        return goTo(Step.FALL_BACK, null);
    }

    private boolean runFallback() {
        CollExecutor next = fallback;
        if (next == null) {
            return run.runUnlocked(() -> fallback = plan.fallback().newExecutor(run));
        }
        return next.advance() && finishFallback(next);
    }

    private boolean finishFallback(CollExecutor next) {
        next.release();
        return goTo(Step.ENDED, null);
    }

    private static boolean finish(RankExchange exchange) {
        boolean ended = exchange.messages.advance();
        if (ended) {
            exchange.messages.release();
        }
        return ended;
    }

    /** The executor that is under way, if there is one. */
    private @Nullable CollExecutor messages() {
        return switch (step) {
            case ENTER -> entries.messages;
            case VOTE, CONFIRM -> votes.messages;
            case SET_UP -> requireNonNull(setup).messages();
            case FALL_BACK -> fallback;
            default -> null;
        };
    }

    private void closeClaim() {
        if (claim != null) {
            claim.close();
            claim = null;
        }
    }

    private boolean goTo(Step next, @Nullable Awaitable condition) {
        step = next;
        wait = condition;
        stepsTaken++;
        return true;
    }
}
