package io.jmpi.ofi.provider;

import io.jmpi.ofi.abi.OfiException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The shm endpoints that one job has in this process.
 *
 * <p>The provider answers a sibling through the sibling's own mapping of its region, which goes away when the sibling
 * closes. The next poll would fault, so none is really closed until all are.
 */
public final class InProcessShmEndpoints {
    /** The provider has 256 slots for peers and overwrites one when it runs out. A sibling takes two. */
    private static final int MAX_MEMBERS = 128;

    private static final Map<Long, InProcessShmEndpoints> BY_JOB = new HashMap<>();

    private final long jobId;
    private final List<Runnable> deferredCloses = new ArrayList<>();
    private int members;

    private InProcessShmEndpoints(long jobId) {
        this.jobId = jobId;
    }

    public static InProcessShmEndpoints join(long jobId) {
        synchronized (BY_JOB) {
            InProcessShmEndpoints siblings = BY_JOB.computeIfAbsent(jobId, InProcessShmEndpoints::new);
            if (siblings.members == MAX_MEMBERS) {
                throw new OfiException("The shm provider serves at most " + MAX_MEMBERS
                        + " ranks of a job in one process. Use the sm transport");
            }
            siblings.members++;
            return siblings;
        }
    }

    /** Runs {@code close} once every member has left. */
    public void leave(Runnable close) {
        synchronized (BY_JOB) {
            deferredCloses.add(close);
            if (deferredCloses.size() < members) {
                return;
            }
            BY_JOB.remove(jobId);
        }
        deferredCloses.forEach(Runnable::run);
    }
}
