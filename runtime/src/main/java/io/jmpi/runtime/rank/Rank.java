package io.jmpi.runtime.rank;

import io.jmpi.MpiException;
import io.jmpi.btl.Failure;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Quiesce;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.coll.ClosingCheck;
import io.jmpi.runtime.coll.CollectiveService;
import io.jmpi.runtime.coll.ScratchPool;
import io.jmpi.runtime.coll.plan.PlanConfig;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.ContextIdAllocator;
import io.jmpi.runtime.comm.FtClient;
import io.jmpi.runtime.comm.HangReportClient;
import io.jmpi.runtime.comm.Leftovers;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.comm.WaitRegistry;
import io.jmpi.runtime.op.UserOp;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import io.jmpi.runtime.trace.Recorder;
import io.jmpi.runtime.window.WindowService;
import io.jmpi.runtime.wireup.ConfigFactory;
import io.jmpi.runtime.wireup.Locality;
import io.jmpi.runtime.wireup.RmaTransports;
import io.jmpi.runtime.wireup.Wireup;
import io.jmpi.sys.SystemException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One rank of a job, from joining to leaving: its engine, its memory and its membership. */
public final class Rank {
    private final Membership membership;
    private final Settings settings;
    private final FtClient council;
    private final WaitRegistry witness;
    private final HangReportClient inquiries;
    private final Watchdog watchdog;
    private final @Nullable Recorder recorder;
    private final Allocations allocations;
    private final Engine engine;
    private final List<String> transports;
    private final RmaTransports rmaTransports;
    private final Leftovers leftovers = new Leftovers();
    private final ContextIdAllocator contexts = new ContextIdAllocator();
    private final ClosingCheck closingCheck;
    private final ScratchPool scratch;
    private final Locality placement;
    private final PlanConfig planConfig;
    private final boolean backgroundProgress;
    private final AtomicBoolean ended = new AtomicBoolean();
    private final AtomicInteger ranksLeft = new AtomicInteger();
    private final long firstThread = Thread.currentThread().threadId();
    private volatile boolean multithreaded;
    private @Nullable WindowService windows;
    private @Nullable CollectiveService collectives;

    /** Spares most programs a look for a user's function in each call. The thread that runs one has seen it set. */
    private boolean hasOperators;

    private Rank(Membership membership, Settings settings) {
        SharedHeap heap = new SharedHeap();
        this.membership = membership;
        this.settings = settings;
        this.allocations = new Allocations(heap);
        this.scratch = new ScratchPool(heap);
        this.planConfig = new ConfigFactory(settings, membership.size()).collectives();
        this.backgroundProgress = settings.get(Setting.BACKGROUND_PROGRESS).orElse(false);
        try {
            Wireup.Result wired = new Wireup(membership, settings, heap).connect(contexts);
            this.engine = wired.engine();
            this.council = new FtClient(membership, engine, contexts);
            this.witness = new WaitRegistry(engine);
            this.inquiries = new HangReportClient(membership);
            this.watchdog = new Watchdog(this, membership);
            this.recorder = newRecorder(membership, settings);
            this.transports = wired.transports();
            this.rmaTransports = wired.rma();
            this.placement = wired.placement();
            engine.setDiscardListener(leftovers);
            this.closingCheck = new ClosingCheck(engine);
            contexts.serve(engine, closingCheck);
        } catch (RuntimeException | Error e) {
            heap.close();
            throw e;
        }
    }

    /** Connects to the rest of the job. A rank that cannot is reported to the others as failed. */
    public static Rank join(Membership membership, Settings settings) {
        try {
            return new Rank(membership, settings);
        } catch (SystemException | OfiException e) {
            String cause = String.valueOf(e.getMessage());
            membership.fail(cause);
            throw new MpiException(cause, e);
        } catch (RuntimeException | Error e) {
            membership.fail(e instanceof MpiException ? String.valueOf(e.getMessage()) : e.toString());
            throw e;
        }
    }

    /**
     * Starts to act on what other ranks do. Called once the world's signal listener is in place.
     *
     * @param mpi the object that the program has to close, which is held only weakly
     */
    public void start(Object mpi) {
        engine.startProgressThread("jmpi-janitor-" + rank(), backgroundProgress, membership::fail);
        membership.watch(new JobListener(this, this::onPeerLeft));
        watchdog.start(mpi);
    }

    private void onPeerLeft(int peer) {
        engine.peerLeft(peer);
        ranksLeft.incrementAndGet();
    }

    public Watchdog watchdog() {
        return watchdog;
    }

    public int rank() {
        return membership.rank();
    }

    public int size() {
        return membership.size();
    }

    /** The engine, whose peer ids are the ranks of the job. */
    public Engine engine() {
        return engine;
    }

    public Settings settings() {
        return settings;
    }

    public FtClient council() {
        return council;
    }

    public WaitRegistry witness() {
        return witness;
    }

    public HangReportClient inquiries() {
        return inquiries;
    }

    public @Nullable Recorder recorder() {
        return recorder;
    }

    public Allocations allocations() {
        return allocations;
    }

    /** What serves this rank's windows, which starts with the first. */
    public synchronized WindowService windows() {
        if (windows == null) {
            windows = WindowService.start(this, rmaTransports);
        }
        return windows;
    }

    /** What advances this rank's nonblocking collectives, which starts with the first. */
    public synchronized CollectiveService collectives() {
        if (collectives == null) {
            collectives = new CollectiveService(this);
            engine.attach(collectives);
        }
        return collectives;
    }

    public String transportTo(int rank) {
        return transports.get(rank);
    }

    public boolean sharesMemoryWith(int rank) {
        return !rmaTransports.isRemote(rank);
    }

    public Locality placement() {
        return placement;
    }

    public Leftovers leftovers() {
        return leftovers;
    }

    public ContextIdAllocator contexts() {
        return contexts;
    }

    public ClosingCheck closingCheck() {
        return closingCheck;
    }

    public ScratchPool scratch() {
        return scratch;
    }

    public PlanConfig planConfig() {
        return planConfig;
    }

    public boolean hasBackgroundProgress() {
        return backgroundProgress;
    }

    /** Called before a collective with a user's function starts. */
    public void expectOperator() {
        hasOperators = true;
    }

    /**
     * Why nothing more will come from {@code source}, or null. A wait for any source can be ended by another thread of
     * this rank, so it outlasts the other ranks unless no other thread has ever made a call.
     */
    public @Nullable Failure absenceOf(int source, RankMap members) {
        if (source != Engine.ANY_SOURCE) {
            return engine.failureOf(source);
        }
        Failure failure = members.failure(engine);
        boolean alone = failure == null
                && members.size() > 1
                && !multithreaded
                && ranksLeft.get() >= members.size() - 1
                && members.peers().allMatch(peer -> peer == rank() || engine.failureOf(peer) != null);
        return alone ? engine.failureOf(members.peer((members.rank() + 1) % members.size())) : failure;
    }

    /** Begins every call of the API. */
    public void checkOpen() {
        long thread = Thread.currentThread().threadId();
        if (thread != firstThread) {
            watchdog.noteCaller();
            if (!multithreaded) {
                multithreaded = true;
            }
        }
        if (hasOperators && UserOp.isRunning()) {
            throw new IllegalStateException("a reduction's function must not call jmpi; let it only compute");
        }
        checkRunning();
    }

    public void checkRunning() {
        if (ended.get()) {
            throw new IllegalStateException("this Mpi is closed; use it only inside its try block");
        }
    }

    /** Leaves in good order. If that throws, the rank fails instead, so that the others do not wait for it. */
    public void leave(CommContext world) {
        if (!ended.compareAndSet(false, true)) {
            return;
        }
        try {
            closingCheck.beforeDrain();
            engine.quiesce().stopReceiving();
            new PendingSends(this, world).await();
            Quiesce.Result result = engine.quiesce().finish();
            closingCheck.afterDrain();

            release("this Mpi was closed");
            if (result != Quiesce.Result.AFTER_FAILURE) {
                leftovers.report(rank(), result == Quiesce.Result.DELIVERED);
            }
        } catch (RuntimeException | Error e) {
            if (e instanceof Error error) {
                var _ = engine.stopAfter(error);
            }
            releaseAsFailed("its close threw " + e);
            throw e;
        }
        membership.leave();
        closingCheck.throwIfRanksDisagreed();
    }

    /** Leaves at once, as a failed rank. */
    public void fail(String cause) {
        if (ended.compareAndSet(false, true)) {
            releaseAsFailed(cause);
        }
    }

    /** Ends the whole job. */
    public void abort(int exitCode, String reason) {
        if (ended.compareAndSet(false, true)) {
            release("this rank aborted the job");
        }
        membership.abort(exitCode, reason);
    }

    public Membership follow(Decision.Successor successor, int asRank) {
        return membership.follow(successor, asRank, settings);
    }

    private static @Nullable Recorder newRecorder(Membership membership, Settings settings) {
        boolean traces = Boolean.getBoolean(Recorder.TRACE_PROPERTY);
        boolean counts = settings.get(Setting.STATS).orElse(false);
        return traces || counts ? new Recorder(membership.rank(), traces ? membership::trace : null, counts) : null;
    }

    private void releaseAsFailed(String cause) {
        try {
            release("this rank failed: " + cause);
        } finally {
            membership.fail(cause);
        }
    }

    private void release(String cause) {
        watchdog.stop();
        engine.close(cause);
        if (recorder != null) {
            recorder.finish(engine, transports);
        }
        scratch.close();
        allocations.closeAll();
    }
}
