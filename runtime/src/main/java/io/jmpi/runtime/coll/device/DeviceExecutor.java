package io.jmpi.runtime.coll.device;

import static java.util.Objects.requireNonNull;

import io.jmpi.btl.memory.OwnedMemory;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.coll.DeviceWait;
import io.jmpi.runtime.coll.plan.Collective;
import org.jspecify.annotations.Nullable;

/**
 * One run of a collective in which kernels read the peers' buffers.
 *
 * <pre>
 * exchange the keys of the buffers       if a rank has none, all fall back
 * open them, and exchange the outcome    if a rank could not, all fall back
 * reduce this rank's share, and meet     in an allReduce or a reduceScatter
 * gather the other shares, and meet      in all but a reduceScatter
 * close the peers' buffers, and meet
 * </pre>
 *
 * No buffer changes before all ranks know that none will fall back. The meeting after the last kernel tells a rank that
 * its buffers are no longer being read. A peer may have left that one early, by a timeout, and reused its buffers
 * before a slower rank's kernel read them. So only the next meeting tells a rank that what it has read was intact.
 */
final class DeviceExecutor implements CollExecutor {
    private static final byte HAS_OPENED = 1;

    private final DevicePlan plan;
    private final CollRun run;
    private final Collective kind;
    private final PeerBuffers buffers;
    private final DeviceWait deviceWork = new DeviceWait();

    /** For each rank, whether it has opened all buffers. Exchanging these again is how the ranks meet. */
    private final byte[] verdicts;

    // Each is made at its first use, and serves all runs.
    private @Nullable CollExecutor offerExchange;
    private @Nullable CollExecutor verdictExchange;
    private @Nullable CollExecutor fallback;

    /** The one of those that is under way. It starts once the device's work has ended. */
    private @Nullable CollExecutor messages;

    private Step next = Step.OFFER;
    private @Nullable DeviceWait awaitedKernels;
    private long stepsTaken;
    private @Nullable OwnedMemory scratch;

    private enum Step {
        OFFER,
        EXCHANGE_OFFERS,
        OPEN,
        EXCHANGE_VERDICTS,
        START,
        AFTER_REDUCTION,
        CONFIRM,
        FALL_BACK,
        END
    }

    DeviceExecutor(DevicePlan plan, CollRun run) {
        this.plan = plan;
        this.run = run;
        this.kind = plan.call.shape.collective();
        this.buffers = new PeerBuffers(run, plan.call);
        this.verdicts = new byte[run.comm.members.size()];
    }

    @Override
    public boolean isShort() {
        return false;
    }

    @Override
    public boolean advance() {
        while (true) {
            awaitedKernels = deviceWork.hasSucceeded() ? null : deviceWork;
            if (awaitedKernels != null || (messages != null && !messages.advance())) {
                return false;
            }
            endMessages();
            if (next == Step.END) {
                return true;
            }
            stepsTaken++;
            if (!takeStep()) {
                return false;
            }
        }
    }

    @Override
    public @Nullable Awaitable awaited() {
        DeviceWait kernels = awaitedKernels;
        return kernels != null ? kernels : messages == null ? null : messages.awaited();
    }

    @Override
    public long position() {
        return stepsTaken + (messages == null ? 0 : messages.position());
    }

    @Override
    public void cancel() {
        if (messages != null) {
            messages.cancel();
        }
    }

    @Override
    public boolean drain() {
        buffers.readers.stopAdmitting();
        DeviceWait ofPeers = buffers.readers.kernels;
        awaitedKernels = !deviceWork.isDone() ? deviceWork : ofPeers.isDone() ? null : ofPeers;
        return awaitedKernels == null && (messages == null || messages.drain());
    }

    @Override
    public void release() {
        deviceWork.reset();
        endMessages();
        giveBack();
        awaitedKernels = null;
        next = Step.OFFER;
    }

    /** Returns false if it has to pause for work without the lock. */
    private boolean takeStep() {
        switch (next) {
            case OFFER -> {
                next = Step.EXCHANGE_OFFERS;
                return plan.kernels == null || run.runUnlocked(this::offer);
            }
            case EXCHANGE_OFFERS -> {
                offerExchange = offerExchange == null ? newExchange(buffers.offers) : offerExchange;
                messages = offerExchange;
                next = Step.OPEN;
            }
            case OPEN -> {
                next = buffers.haveAllOffered() ? Step.EXCHANGE_VERDICTS : Step.FALL_BACK;
                return next == Step.FALL_BACK || run.runUnlocked(this::open);
            }
            case EXCHANGE_VERDICTS -> meetBefore(Step.START);
            case START -> start();
            case AFTER_REDUCTION -> finishReduction();
            case CONFIRM -> confirm();
            case FALL_BACK -> {
                return fallBack();
            }
            case END -> throw new AssertionError("there is no step after the last");
        }
        return true;
    }

    /** A peer's kernel does not follow this device's default stream, so the offer waits for the program's copies. */
    private void offer() {
        buffers.offer();
        deviceWork.add(kernels().device.programsCopies());
    }

    private void open() {
        PeerKernels kernels = kernels();
        if (kernels.needsScratch()) {
            scratch = run.comm.resources.deviceScratch.take(kernels.device, plan.call.blockBytes());
        }
        boolean ready = (scratch != null || !kernels.needsScratch()) && buffers.open(kernels.device);
        verdicts[run.comm.members.rank()] = ready ? HAS_OPENED : 0;
    }

    private void start() {
        for (byte verdict : verdicts) {
            if (verdict != HAS_OPENED) {
                next = Step.FALL_BACK;
                return;
            }
        }
        run.checkPossible();
        if (kind.reduces()) {
            long result = scratch == null ? 0 : scratch.range().address();
            deviceWork.add(buffers.read(() -> kernels().reduce(buffers.inputs, result)));
            meetBefore(Step.AFTER_REDUCTION);
        } else {
            gather(buffers.inputs);
        }
    }

    private void finishReduction() {
        next = Step.CONFIRM;
        if (kind == Collective.ALL_REDUCE) {
            run.checkPossible();
            gather(buffers.outputs);
        } else if (scratch != null) {
            deviceWork.add(kernels().copyResultFrom(scratch.range().address()));
        }
    }

    private void gather(long[] sources) {
        deviceWork.add(buffers.read(() -> kernels().gather(sources)));
        meetBefore(Step.CONFIRM);
    }

    private void confirm() {
        buffers.closePeers();
        meetBefore(Step.END);
    }

    private boolean fallBack() {
        giveBack();
        CollComponent.Plan known = plan.fallback;
        if (known == null) {
            return run.runUnlocked(plan::planFallback);
        }
        fallback = fallback == null ? known.newExecutor(run) : fallback;
        messages = fallback;
        next = Step.END;
        return true;
    }

    private void meetBefore(Step step) {
        verdictExchange = verdictExchange == null ? newExchange(verdicts) : verdictExchange;
        messages = verdictExchange;
        next = step;
    }

    private CollExecutor newExchange(byte[] all) {
        return plan.selector.schedules().planExchange(all).newExecutor(run);
    }

    private void endMessages() {
        if (messages != null) {
            messages.release();
            messages = null;
        }
    }

    private void giveBack() {
        buffers.release();
        if (scratch != null) {
            run.comm.resources.deviceScratch.give(scratch);
            scratch = null;
        }
    }

    private PeerKernels kernels() {
        return requireNonNull(plan.kernels);
    }
}
