package io.jmpi.compat.comm;

import static java.util.Objects.requireNonNull;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One of the runtime's jobs that this process is a rank of. The first holds {@code COMM_WORLD}. Each spawn, and each
 * connection between two worlds, forms a further one, a <em>joint</em> job, of just the processes that take part. Its
 * rank 0 hosts the rendezvous, or for a spawn the root does. Thread-safe.
 */
public final class Job {
    public static final int NAME_TAG = 0;
    private static final int GOODBYE_TAG = 1;
    static final int SUBGROUP_TAG = 2;

    private static final int NO_HOST = -1;

    public final Mpi mpi;

    /** A communicator of all ranks, for messages that the program must not receive. */
    public final Communicator control;

    /** By their ranks in this job. */
    final List<ProcessId> processes;

    private final Map<ProcessId, Integer> peers = new HashMap<>();
    private final int host;
    private final @Nullable Server server;

    final SendBuffers sendBuffers;
    public final SubgroupChannel subgroupChannel;
    public final NeighborChecks neighborChecks = new NeighborChecks();

    private int communicators;
    private boolean disconnected;
    private boolean left;

    /** The rendezvous of a joint job, at the rank that hosts it. */
    public interface Server {
        /** Learns that every rank has joined. */
        void formed();

        /** Runs {@code wait} in the background, and then closes the rendezvous. */
        void closeAfter(Runnable wait);
    }

    private Job(Mpi mpi, Communicator control, IntFunction<ProcessId> ids, int host, @Nullable Server server) {
        this.mpi = mpi;
        this.control = control;
        this.processes = IntStream.range(0, control.size()).mapToObj(ids).toList();
        this.host = host;
        this.server = server;
        this.sendBuffers = new SendBuffers(mpi);
        this.subgroupChannel = new SubgroupChannel(control);
        RuntimeAccess.markInternal(control);
        processes.forEach(process -> peers.put(process, peers.size()));
    }

    /** The job of a process that was not spawned. */
    public static Job launched(Mpi mpi) {
        Communicator control = mpi.world().dup();
        long[] world = {ThreadLocalRandom.current().nextLong()};
        control.broadcast(MpiBuffer.of(world), 0);
        return new Job(mpi, control, rank -> new ProcessId(world[0], rank), NO_HOST, null);
    }

    /** Joins a joint job. {@code server} is null except at the rank that hosts it. */
    public static Job joint(String ticket, int rank, ProcessId self, int host, @Nullable Server server) {
        Mpi mpi = Mpi.join(ticket, rank);
        try {
            if (server != null) {
                server.formed();
            }
            Communicator control = mpi.world().dup();
            long[] all = new long[2 * control.size()];
            control.allGather(MpiBuffer.of(new long[] {self.world(), self.rank()}), MpiBuffer.of(all));
            return new Job(mpi, control, each -> new ProcessId(all[2 * each], (int) all[2 * each + 1]), host, server);
        } catch (RuntimeException e) {
            mpi.close();
            throw e;
        }
    }

    public ProcessId self() {
        return processes.get(control.rank());
    }

    /** The rank in this job of one of its processes. */
    public int peerOf(ProcessId process) {
        return requireNonNull(peers.get(process));
    }

    /** Counts one more communicator that uses this job. */
    synchronized void retain() {
        communicators++;
    }

    void release() {
        boolean unused;
        synchronized (this) {
            unused = --communicators == 0 && disconnected;
        }
        if (unused) {
            leave();
        }
    }

    /** Leaves once the last communicator is freed. Without this call the job stays, for their pending requests. */
    synchronized void leaveWhenUnused() {
        disconnected = true;
    }

    public synchronized boolean hasLeft() {
        return left;
    }

    /** The others may still need the rendezvous, so a host leaves in the background, once they have. */
    public void leave() {
        synchronized (this) {
            if (left) {
                return;
            }
            left = true;
        }
        if (server != null) {
            server.closeAfter(this::awaitGoodbyes);
            return;
        }
        if (host != NO_HOST) {
            unlessGone(() -> control.send(BufferViewCache.EMPTY, host, GOODBYE_TAG));
        }
        mpi.close();
    }

    /** Runs a step that is pointless if the rank at its other end has left or failed. */
    public static void unlessGone(Runnable step) {
        try {
            step.run();
        } catch (MpiException gone) {
            System.getLogger("io.jmpi").log(System.Logger.Level.DEBUG, "A connected process is gone.", gone);
        }
    }

    private void awaitGoodbyes() {
        try (mpi) {
            for (int peer = 0; peer < processes.size(); peer++) {
                int other = peer;
                if (other != host) {
                    unlessGone(() -> control.recv(BufferViewCache.EMPTY, other, GOODBYE_TAG));
                }
            }
        }
    }
}
