package io.jmpi.compat.dpm;

import static io.jmpi.compat.base.ErrorClass.ERR_OTHER;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiException;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.BufferedSends;
import io.jmpi.compat.comm.ClosingWait;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Job;
import io.jmpi.compat.comm.Pending;
import io.jmpi.runtime.spi.RuntimeAccess;
import io.jmpi.sys.Linux;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** This process's part in MPI, from Init to Finalize: its world, and the jobs that join it to others. Thread-safe. */
public final class Universe {
    public final Job home;
    public final CommHandle world;
    public final CommHandle self;

    /** The intercommunicator to those who spawned this process, if any did. */
    public final @Nullable CommHandle parent;

    public final int applicationNumber;
    private final boolean oversubscribed;

    private final List<Job> jobs = new CopyOnWriteArrayList<>();
    private final List<SpawnServer> hosted = new CopyOnWriteArrayList<>();
    public final BufferedSends bufferedSends = new BufferedSends();
    public final NameService names = new NameService(jobs);
    public final Ports ports = new Ports();

    private Universe(Job home, Communicator world, @Nullable CommHandle parent, int applicationNumber) {
        this.home = home;
        this.world = CommHandle.intra(home, world, null);
        this.self = CommHandle.intra(home, home.mpi.self(), null);
        this.parent = parent;
        this.applicationNumber = applicationNumber;
        this.oversubscribed = home.control.size() > Runtime.getRuntime().availableProcessors();
        jobs.add(home);
    }

    /** Joins the job of the launcher, or of the process that spawned this one. */
    public static Universe start() {
        SpawnEnvironment spawned = SpawnEnvironment.ofThisProcess();
        if (spawned == null) {
            Job job = Job.launched(Mpi.init());
            return new Universe(job, job.mpi.world(), null, 0);
        }
        spawned.dieWithParent();
        // A spawned world is no job of its own, but the upper ranks of the one that it shares with its parents.
        Job job = Job.joint(
                spawned.ticket(), spawned.parents() + spawned.self().rank(), spawned.self(), spawned.root(), null);
        Communicator both = job.mpi.world();
        return new Universe(
                job, both.split(1, 0), CommHandle.inter(job, both, spawned.parents()), spawned.applicationNumber());
    }

    public static String hostName() {
        try {
            return Linux.hostName();
        } catch (IOException e) {
            throw ERR_OTHER.error("cannot read this host's name", e);
        }
    }

    /**
     * Called when a test or a probe has found nothing. Its caller is likely to spin, on a core that others may need.
     */
    @SuppressWarnings("ThreadPriorityCheck") // for speed alone
    public void idle() {
        if (oversubscribed) {
            Thread.yield();
        }
    }

    /** Waits for the world, leaves every job, and waits for the processes that need this one to stay. */
    public void finish(ClosingWait wait) {
        try {
            wait.run(() -> wait.await(Pending.of(world.communicator.ibarrier())));
            if (!wait.hasGivenUp()) {
                abortOnFailure(() -> wait.run(() -> home.neighborChecks.finish(wait)));
            }
        } finally {
            ports.closeAll();
            for (Job job : jobs.reversed()) {
                abortOnFailure(() -> wait.run(job::leave));
            }
        }
        for (SpawnServer server : hosted) {
            wait.run(() -> server.awaitEnd(wait));
        }
    }

    /** Ends this process, its world and those that it spawned. Never returns. */
    public void abort(int exitCode, String reason) {
        try {
            hosted.forEach(SpawnServer::kill);
            if (home.hasLeft()) {
                System.err.println("rank " + world.rank() + " ends the job with code " + exitCode + ": " + reason);
            } else {
                home.mpi.abort(exitCode, reason);
            }
        } catch (MpiException withoutLauncher) {
            System.err.println(withoutLauncher.getMessage());
        } finally {
            System.out.flush();
            Runtime.getRuntime().halt(exitCode);
        }
    }

    /** Runs a step whose failure no call could report, and so ends the job whatever the error handler is. */
    void abortOnFailure(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            abort(MpiError.classOf(e).code, MpiError.messageOf(e));
        }
    }

    SpawnServer host(Job among, int size) {
        SpawnServer server = new SpawnServer(this, RuntimeAccess.listeningAddress(among.mpi), size);
        hosted.removeIf(SpawnServer::isOver);
        hosted.add(server);
        return server;
    }

    /** Joins a joint job, and tells it the names that this process has published. */
    Job join(String ticket, int rank, int host, @Nullable SpawnServer server) {
        Job job = Job.joint(ticket, rank, home.self(), host, server);
        jobs.removeIf(Job::hasLeft);
        jobs.add(job);
        names.introduce(job);
        return job;
    }

    void abandon(@Nullable SpawnServer server) {
        if (server != null) {
            server.kill();
            hosted.remove(server);
        }
    }
}
