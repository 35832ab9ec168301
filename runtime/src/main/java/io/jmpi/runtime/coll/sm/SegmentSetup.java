package io.jmpi.runtime.coll.sm;

import static java.util.Objects.requireNonNull;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Nonce;
import io.jmpi.sys.SystemException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Gives a communicator its segment, as the first part of a collective. Rank 0 makes the file and broadcasts its name.
 * Every rank tries to map it, and an allGather tells all whether all could. After that the file has no descriptor, and
 * vanishes with its last mapping.
 */
final class SegmentSetup {
    private static final BufferOffset START = BufferOffset.of(0, 1);
    private static final int NAME_BYTES = 16;

    private final SmModule module;
    private final CollRun run;
    private final int rank;

    /** All zeros if rank 0 has no file to offer. */
    private final byte[] name = new byte[NAME_BYTES];

    /** For each rank, 1 if it has mapped the file. */
    private final byte[] successes;

    private Step step = Step.CREATE;
    private @Nullable CollExecutor exchange;
    private @Nullable MemoryFile created;

    private enum Step {
        CREATE,
        BROADCAST_NAME,
        GATHER_SUCCESSES
    }

    SegmentSetup(SmModule module, CollRun run) {
        this.module = module;
        this.run = run;
        this.rank = module.members.rank();
        this.successes = new byte[module.members.size()];
    }

    /** The schedule that is under way, if any. */
    @Nullable
    CollExecutor exchange() {
        return exchange;
    }

    /** As {@link CollExecutor#advance}. Once it returns true, the module knows whether it has a segment. */
    boolean advance() {
        if (step == Step.CREATE) {
            step = Step.BROADCAST_NAME;
            if (!run.runUnlocked(this::create)) {
                return false;
            }
        }
        if (step == Step.BROADCAST_NAME) {
            if (!requireNonNull(exchange).advance()) {
                return false;
            }
            endExchange();
            step = Step.GATHER_SUCCESSES;
            if (!run.runUnlocked(this::map)) {
                return false;
            }
        }
        if (!requireNonNull(exchange).advance()) {
            return false;
        }
        boolean all = true;
        for (byte success : successes) {
            all &= success == 1;
        }
        module.endSetup(all);
        release();
        return true;
    }

    /** Ends the set-up, however it went. */
    void release() {
        endExchange();
        if (created != null) {
            Linux.close(created.fd());
            created = null;
        }
    }

    private void create() {
        if (rank == 0) {
            try {
                MemoryFile file = MemoryFile.create(Nonce.next());
                created = file;
                Linux.resize(file.fd(), CollSegment.length(successes.length));
                file.writeTo(ByteBuffer.wrap(name));
            } catch (SystemException refused) {
                logFallback(refused);
            }
        }
        ScheduleKey shape = new ScheduleKey(Collective.BROADCAST, NAME_BYTES, 0, START, START, 1, true);
        exchange = module.schedules
                .plan(new CollCall(shape, null, BufferRef.of(name)))
                .newExecutor(run);
    }

    private void map() {
        MemoryFile file = MemoryFile.readFrom(ByteBuffer.wrap(name));
        try {
            successes[rank] = (byte) (file.pid() != 0 && module.tryMap(file) ? 1 : 0);
        } catch (SystemException refused) {
            logFallback(refused);
        }
        exchange = module.schedules.planExchange(successes).newExecutor(run);
    }

    private void endExchange() {
        if (exchange != null) {
            exchange.release();
            exchange = null;
        }
    }

    private void logFallback(SystemException cause) {
        System.getLogger("io.jmpi.coll")
                .log(
                        System.Logger.Level.DEBUG,
                        "The collectives of " + run.comm.commContext.name() + " use messages: " + cause.getMessage());
    }
}
