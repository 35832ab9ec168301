package io.jmpi.compat.comm;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import io.jmpi.compat.Backstage;
import io.jmpi.compat.job.Job;
import io.jmpi.compat.job.ProcessId;
import java.util.List;

/**
 * Makes a communicator where the runtime has no call for it: without blocking, or without the ranks that are left out.
 */
public final class Assembly {
    private final Job job;
    private final Communicator parent;
    private final long[] contexts;

    /** Prepares a duplicate. */
    Assembly(Job job, Communicator parent) {
        this.job = job;
        this.parent = parent;
        this.contexts = new long[parent.size()];
        contexts[parent.rank()] = Backstage.RUNTIME.reserveContext(job.mpi());
    }

    Request exchange() {
        MpiBuffer all = MpiBuffer.of(contexts);
        return parent.iallGather(all.slice(parent.rank(), 1), all);
    }

    Communicator finish() {
        return Backstage.RUNTIME.assemble(job.mpi(), Backstage.RUNTIME.peersOf(parent), contexts);
    }

    /** Makes a communicator of a group that has the caller in it. The contexts go through its first member. */
    public static Communicator among(Job job, List<ProcessId> group, int tag) {
        int[] peers = group.stream().mapToInt(job::peerOf).toArray();
        int controlTag = Job.controlTagFor(31 * group.hashCode() + tag);
        Communicator control = job.control();
        int rank = group.indexOf(job.self());
        long[] contexts = new long[peers.length];
        contexts[rank] = Backstage.RUNTIME.reserveContext(job.mpi());
        MpiBuffer all = MpiBuffer.of(contexts);
        if (rank == 0) {
            for (int each = 1; each < peers.length; each++) {
                control.recv(all.slice(each, 1), peers[each], controlTag);
            }
            for (int each = 1; each < peers.length; each++) {
                control.send(all, peers[each], controlTag);
            }
        } else {
            control.send(all.slice(rank, 1), peers[0], controlTag);
            control.recv(all, peers[0], controlTag);
        }
        return Backstage.RUNTIME.assemble(job.mpi(), peers, contexts);
    }
}
