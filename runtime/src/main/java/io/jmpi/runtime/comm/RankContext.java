package io.jmpi.runtime.comm;

import io.jmpi.btl.Failure;
import io.jmpi.btl.memory.BlockHeap;
import io.jmpi.btl.ofi.OfiBtl;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.ipc.DeviceSharing;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.bootstrap.protocol.WorkerIdentity;
import io.jmpi.runtime.op.UserOp;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import io.jmpi.runtime.trace.Recorder;
import io.jmpi.runtime.wireup.HostPlace;
import io.jmpi.runtime.wireup.Locality;
import io.jmpi.runtime.wireup.Wireup;
import io.jmpi.sys.FallbackLog;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What communicators, collectives and windows need of the rank that they belong to. The subclass in {@code
 * runtime.rank} adds joining and leaving the job. Thread-safe.
 */
public abstract class RankContext {
    public final ContextIdAllocator contexts;
    public final HangReportClient hangReports;
    public final RankThreads threads = new RankThreads();
    public final IdleDetector idleDetector;
    public final Leftovers leftovers = new Leftovers();
    public final Allocations allocations;

    /** Whether this rank has come into its job from outside, as a worker that the survivors of another admitted. */
    public volatile boolean isNewcomer;

    protected final Membership membership;
    protected final Wireup.Result wireup;

    final FtClient ftClient;

    private final Settings settings;
    private final Engine engine;
    private final @Nullable Recorder recorder;
    private final boolean backgroundProgress;
    private final AtomicBoolean ended = new AtomicBoolean();
    private final AtomicInteger ranksLeft = new AtomicInteger();
    private final long firstThread = Thread.currentThread().threadId();

    private volatile boolean expelled;

    /**
     * Whether a user's operator has ever been given. Until then no call needs to check that it does not come from one.
     * A thread that runs an operator has seen this set.
     */
    private boolean hasOperators;

    protected RankContext(
            Membership membership,
            Settings settings,
            Wireup.Result wireup,
            ContextIdAllocator contexts,
            BlockHeap heap) {
        this.allocations = new Allocations(heap);
        this.membership = membership;
        this.settings = settings;
        this.wireup = wireup;
        this.engine = wireup.engine();
        this.contexts = contexts;
        this.ftClient = new FtClient(membership, engine, contexts);
        this.idleDetector = new IdleDetector(membership, settings, engine, threads);
        this.backgroundProgress = settings.valueOf(Setting.BACKGROUND_PROGRESS);
        this.hangReports = new HangReportClient(
                membership, engine, contexts, idleDetector, settings.valueOf(Setting.REPORT_STACKS));

        boolean traces = System.getProperty(Recorder.TRACE_PROPERTY) != null;
        boolean counts = settings.valueOf(Setting.STATS);
        this.recorder =
                traces || counts ? new Recorder(membership.rank(), traces ? membership::trace : null, counts) : null;
        engine.setDiscardListener(leftovers);
    }

    public final int rank() {
        return membership.rank();
    }

    public final int size() {
        return membership.size();
    }

    /** In a job that is not elastic, a worker goes by its rank. */
    public final WorkerIdentity identity() {
        WorkerIdentity given = membership.identity();
        return given != null ? given : new WorkerIdentity(rank(), place().localId(), size(), size());
    }

    public final HostPlace place() {
        return wireup.place();
    }

    public final boolean isExpelled() {
        return expelled;
    }

    /** The engine, whose peer ids are the ranks of the job. */
    public final Engine engine() {
        return engine;
    }

    public final Settings settings() {
        return settings;
    }

    /** Null unless the rank is traced or keeps statistics. */
    public final @Nullable Recorder recorder() {
        return recorder;
    }

    public final Locality locality() {
        return wireup.locality();
    }

    public final boolean sharesMemoryWith(int peer) {
        return !wireup.rma().isRemote(peer);
    }

    /** Null unless messages to other hosts go over libfabric. */
    public final @Nullable OfiBtl fabric() {
        return wireup.rma().network();
    }

    public final FallbackLog fallbacks() {
        return wireup.fallbacks();
    }

    /** Null if this rank shares no device memory with the others of its host. */
    public final @Nullable DeviceSharing deviceSharing() {
        return wireup.deviceSharing();
    }

    public final boolean hasBackgroundProgress() {
        return backgroundProgress;
    }

    /** Called before a collective with a user's operator starts. */
    public final void expectOperator() {
        hasOperators = true;
    }

    /**
     * Why nothing more will come from {@code source}, or null. Another thread of this rank can end a wait for any
     * source. So such a wait fails for lack of other ranks only if no other thread has ever made a call.
     */
    public final @Nullable Failure failureOf(int source, RankMap members) {
        if (source != Engine.ANY_SOURCE) {
            return engine.failureOf(source);
        }
        Failure failure = members.failure(engine);
        boolean alone = failure == null
                && members.size() > 1
                && !threads.hasOtherCallers()
                && ranksLeft.get() >= members.size() - 1
                && members.peers().allMatch(peer -> peer == rank() || engine.failureOf(peer) != null);
        return alone ? engine.failureOf(members.peer((members.rank() + 1) % members.size())) : failure;
    }

    /** Begins every call of the API. */
    public final void checkOpen() {
        if (Thread.currentThread().threadId() != firstThread) {
            threads.recordCaller();
        }
        if (hasOperators && UserOp.isRunning()) {
            throw new IllegalStateException("a reduction's function must not call jmpi; let it only compute");
        }
        checkRunning();
    }

    public final boolean hasEnded() {
        return ended.get();
    }

    public final void checkRunning() {
        if (ended.get()) {
            throw new IllegalStateException("this Mpi is closed; use it only inside its try block");
        }
    }

    /** Makes every later call throw. Returns false if the rank had ended already. */
    protected final boolean markEnded() {
        return ended.compareAndSet(false, true);
    }

    /** Passes what the coordinator tells this rank on to the part that acts on it. */
    @SuppressWarnings("IfChainToSwitch") // Linking a pattern switch would slow every rank.
    protected final class JobListener implements Consumer<ServerMessage> {
        public JobListener() {}

        @Override
        public void accept(ServerMessage message) {
            if (message instanceof ServerMessage.Left left) {
                for (int peer : left.ranks()) {
                    engine.peerLeft(peer);
                    ranksLeft.incrementAndGet();
                    idleDetector.onDeparture();
                }
            } else if (message instanceof ServerMessage.Failed failed) {
                engine.peerFailed(failed.rank(), failed.cause());
                idleDetector.onDeparture();
            } else if (message instanceof ServerMessage.Decided decided) {
                ftClient.onDecision(decided.decision());
            } else if (message instanceof ServerMessage.Reminder reminder) {
                ftClient.onReminder(reminder.round(), reminder.context());
            } else if (message instanceof ServerMessage.Revoked revoked) {
                ftClient.onRevoked(revoked.members(), revoked.byRank());
            } else if (message instanceof ServerMessage.Deadlocked deadlocked) {
                idleDetector.onDeadlocked(deadlocked.now());
            } else if (message instanceof ServerMessage.SnapshotRequest request) {
                if (recorder != null) {
                    recorder.flush();
                }
                membership.send(new ClientMessage.Snapshot(request.number(), hangReports.snapshot()));
            } else if (message instanceof ServerMessage.Report report) {
                hangReports.onReport(report.number(), report.text());
            } else if (message instanceof ServerMessage.Ended ended) {
                expelled = ended.expelled();
                engine.stop(ended.cause());
                hangReports.close();
            }
        }
    }
}
