package io.jmpi;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.btl.memory.Memory;
import io.jmpi.runtime.bootstrap.Memberships;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.rank.ElasticJoin;
import io.jmpi.runtime.rank.Rank;
import io.jmpi.runtime.rank.ThreadRanks;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import io.jmpi.runtime.trace.Recorder;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One rank's membership of a job. A program starts with {@link #init}, communicates through {@link #world}, and closes
 * this object when it has finished. Thread-safe. One JVM may hold several ranks, and ranks of several jobs.
 *
 * {@snippet :
 * try (Mpi mpi = Mpi.init()) {
 *     Communicator world = mpi.world();
 *     System.out.println("Hello from rank " + world.rank() + " of " + world.size());
 * }
 * }
 *
 * <p>After {@link #close}, the calls that allocate, register or communicate throw {@link IllegalStateException}.
 */
public final class Mpi implements AutoCloseable {
    private final Rank rank;
    private final Communicator world;
    private final Communicator self;

    /** Starts a rank that has just joined its job. */
    Mpi(Rank rank) {
        this.rank = rank;
        try {
            this.world = new Communicator(rank, rank.reservePredefined(0, rank.size()), true);
            this.self = new Communicator(rank, rank.reservePredefined(rank.rank(), 1), true);
            rank.start(this, world.faultTolerance);
        } catch (RuntimeException | Error e) {
            rank.fail("it could not start: " + e);
            throw e;
        }
    }

    /** The program that each rank of {@link Mpi#runThreads} runs. */
    @FunctionalInterface
    public interface RankBody {
        /**
         * Runs one rank's part of the program.
         *
         * @param mpi that rank's membership of the job, which is closed when this method ends
         * @throws Exception to fail the rank
         */
        void run(Mpi mpi) throws Exception;
    }

    /** A part of the program that has a name in a trace. See {@link Mpi#region}. Thread-safe. */
    public static final class Region implements AutoCloseable {
        private static final Region UNTRACED = new Region(null);

        private final @Nullable Runnable end;

        private Region(@Nullable Runnable end) {
            this.end = end;
        }

        /** Ends the region. A second call does nothing. */
        @Override
        public void close() {
            if (end != null) {
                end.run();
            }
        }
    }

    /**
     * Joins the job that this process was started for. The launcher may be {@code jmpirun}, {@code srun},
     * {@code mpiexec}, {@code mpirun} or {@code torchrun}. A process that was started alone becomes a job of one rank.
     * A rank that {@code jmpirun} has restarted waits until the job {@linkplain Communicator#admit admits} it.
     *
     * @return this rank's membership of the job, which the caller must close
     * @throws IllegalArgumentException if a setting is wrong
     * @throws MpiException if the job cannot form, or a transport that was asked for is unavailable
     */
    public static Mpi init() {
        return builder().init();
    }

    /**
     * Does the same as {@link #join(String)}, and claims a particular {@link #workerId}. If the job forms with all of
     * its workers, that id is also this worker's rank. A worker that is started again should claim its old id.
     *
     * @param ticket the string from {@link Rendezvous#ticket}
     * @param rank the id to claim, from 0 to one less than the job's greatest size
     * @return this rank's membership of the job, which the caller must close
     * @throws MpiException if a living worker has that id, or the rendezvous cannot be reached or refuses the worker
     * @throws IllegalArgumentException if the ticket is malformed, the id is out of range, or a setting is wrong
     * @throws MpiTimeoutException if the job has not formed or admitted this worker by the rendezvous's deadline
     */
    public static Mpi join(String ticket, int rank) {
        return builder().join(ticket, rank);
    }

    /**
     * Joins the job of a {@link Rendezvous}, and waits for that job to form. Workers get the unclaimed ids in the order
     * in which they arrive, and the ranks follow the order of the ids. A worker that arrives after the job has formed
     * waits until the job {@linkplain Communicator#admit admits} it.
     *
     * @param ticket the string from {@link Rendezvous#ticket}
     * @return this rank's membership of the job, which the caller must close
     * @throws IllegalArgumentException if the ticket is malformed, or a setting is wrong
     * @throws MpiTimeoutException if the job has not formed or admitted this worker by the rendezvous's deadline
     * @throws MpiException if the rendezvous cannot be reached, or refuses the worker
     */
    public static Mpi join(String ticket) {
        return builder().join(ticket);
    }

    /**
     * Runs a job whose ranks are threads of this JVM, and returns when all of them have ended. This is the way to test
     * parallel code without a launcher.
     *
     * {@snippet :
     * Mpi.runThreads(4, mpi -> {
     *     int ranks = mpi.world().allReduce(1, Op.SUM);
     *     assert ranks == 4;
     * });
     * }
     *
     * <p>A body that throws fails its rank, so calls that need that rank throw too. This method then rethrows the first
     * exception. Unlike a job of several processes, a job of threads does not need Linux.
     *
     * @param size the number of ranks, 1 or more
     * @param body what each rank runs
     * @throws IllegalArgumentException if the size is below 1, or a setting is wrong
     * @throws MpiException if the first exception was a checked one, which is then the cause, or if the caller is
     *     interrupted
     */
    public static void runThreads(int size, RankBody body) {
        builder().runThreads(size, body);
    }

    /**
     * {@return a builder for starting a rank with settings of its own} Those take precedence over system properties and
     * environment variables.
     */
    public static Builder builder() {
        return new Builder();
    }

    /** {@return the communicator of all ranks of the job} */
    public Communicator world() {
        return world;
    }

    /** {@return the communicator that holds only this rank} */
    public Communicator self() {
        return self;
    }

    /**
     * {@return this worker's id, from 0 to {@code maxSize() - 1}} Unlike a rank, the id stays the same through
     * {@link Communicator#shrink} and {@link Communicator#admit}. A worker that joins later has the id that it claimed,
     * or else the lowest free one. Under a launcher, the id is the rank that the process was started as.
     */
    public int workerId() {
        return rank.identity().workerId();
    }

    /**
     * {@return this worker's number among the workers of its host, from 0} Use it to choose a GPU. Like
     * {@link #workerId}, it never changes. A worker that joins later takes a number that no other worker on the host
     * has. Containers on one machine count as one host here.
     */
    public int localId() {
        return rank.identity().localId();
    }

    /**
     * {@return the fewest workers that the job is meant to run with} Failures can leave it with fewer, and the program
     * then decides whether to wait for more. In a job that cannot grow, both this and {@link #maxSize} are the size of
     * the world.
     */
    public int minSize() {
        return rank.identity().minSize();
    }

    /** {@return the most workers that {@link Communicator#admit} lets the job have} */
    public int maxSize() {
        return rank.identity().maxSize();
    }

    /**
     * {@return whether this rank has learned that the job goes on without it} That happens when the job has expelled
     * this rank or declared it dead. The rank's calls then throw. A worker of a {@link Rendezvous} may close this
     * object and {@linkplain #join(String, int) join} again.
     */
    public boolean isExpelled() {
        return rank.isExpelled();
    }

    /**
     * Allocates a buffer of native memory that is filled with zeros. This is the fastest kind of buffer, because the
     * ranks of one host copy directly between such buffers.
     *
     * @param datatype the type of the elements
     * @param count the number of elements, 0 or more
     * @return the buffer, which is freed when it is closed, or at the latest when this {@code Mpi} is closed
     * @throws IllegalArgumentException if the count is negative, or needs more memory than the host has
     * @throws MpiException if the system refuses the memory
     */
    public MpiBuffer allocate(Datatype datatype, long count) {
        rank.checkOpen();
        return MpiBuffer.allocate(rank.allocations, datatype, count, MemoryLocation.HOST);
    }

    /**
     * Allocates a buffer in any kind of memory, such as a GPU's, and fills it with zeros.
     *
     * @param datatype the type of the elements
     * @param count the number of elements, 0 or more
     * @param kind the kind of memory
     * @param device the device that holds or pins the memory; ignored for {@link MemoryKind#HOST}
     * @return the buffer, which is freed when it is closed, or at the latest when this {@code Mpi} is closed
     * @throws MpiException if the device is full, or {@linkplain Device#canAllocate has no such memory}
     * @throws IllegalArgumentException if the count is negative or too large
     */
    public MpiBuffer allocate(Datatype datatype, long count, MemoryKind kind, Device device) {
        rank.checkOpen();
        return MpiBuffer.allocate(rank.allocations, datatype, count, kind.on(device));
    }

    /**
     * Registers native or device memory with the network hardware in advance. Calls that are given the result, or a
     * slice of it, then need not register or copy that memory. If the hardware cannot take the memory, the result still
     * works, and jmpi copies it through buffers of its own.
     *
     * <p>The memory must not be freed while it is registered. On Linux, closing a shared arena that holds it throws.
     *
     * @param buffer the memory to register
     * @return a view of the same memory. Closing it, or this {@code Mpi}, ends the registration
     * @throws IllegalArgumentException for memory on the Java heap or in a confined arena
     */
    public MpiBuffer register(MpiBuffer buffer) {
        return register(buffer, UnaryOperator.identity());
    }

    /**
     * Does the same as {@link #register(MpiBuffer)}, through a dmabuf that the caller has exported. A dmabuf is a Linux
     * file descriptor by which one driver shares memory with another.
     *
     * @param buffer the memory to register
     * @param dmabufFd the descriptor, which the caller closes after it has closed the result
     * @param dmabufOffset where in the dmabuf the buffer starts, in bytes
     * @return a view of the same memory. Closing it, or this {@code Mpi}, ends the registration
     * @throws IllegalArgumentException for memory on the Java heap or in a confined arena, or for a negative descriptor
     *     or offset
     */
    public MpiBuffer register(MpiBuffer buffer, int dmabufFd, long dmabufOffset) {
        return register(buffer, span -> span.withDmabuf(dmabufFd, dmabufOffset));
    }

    /**
     * Names the transport that carries messages from this rank to another.
     *
     * @param worldRank the other rank, as numbered in {@link #world}
     * @return {@code self}, {@code sm} for shared memory, {@code tcp}, or {@code ofi/} followed by a libfabric
     *     provider. On a system other than Linux, it is {@code self} or {@code in-process}
     * @throws IllegalArgumentException if the world has no such rank
     */
    public String transportTo(int worldRank) {
        world.calls.checkRank("rank", worldRank);
        return rank.transportTo(worldRank);
    }

    /**
     * Asks every rank what it is waiting for. Any thread may call this, and the job goes on. The call takes up to two
     * seconds if a rank does not answer.
     *
     * @return a text for people to read. It says where each rank stands, which ranks are missing from a collective, and
     *     which ranks wait for each other in a cycle
     * @throws MpiException if the job's coordinator does not answer, or the thread is interrupted
     */
    public String hangReport() {
        rank.checkRunning();
        return rank.hangReports.awaitReport();
    }

    /**
     * Names a part of the program in the trace that {@code jmpirun --trace} writes. The region appears on the calling
     * thread's track, around the calls and the regions within it. In a job that is not traced, this does nothing and
     * allocates nothing.
     *
     * {@snippet :
     * try (var _ = mpi.region("solve")) {
     *     mpi.world().barrier();
     * }
     * }
     *
     * @param name any text, of which the trace keeps the first 300 characters
     * @return the region, which ends when it is closed
     */
    public Region region(String name) {
        Objects.requireNonNull(name, "name");
        Recorder recorder = rank.recorder();
        Runnable end = recorder == null ? null : recorder.beginRegion(name);
        return end == null ? Region.UNTRACED : new Region(end);
    }

    /**
     * Does the same as {@link #abort(int, String)}, without giving a reason.
     *
     * @param exitCode the exit status of {@code jmpirun}
     * @throws MpiException always, unless the process ends first
     */
    public void abort(int exitCode) {
        abort(exitCode, "");
    }

    /**
     * Ends the whole job, and never returns normally. Under a launcher, every process ends. Otherwise this call throws,
     * and so do the calls of the other ranks.
     *
     * @param exitCode the exit status of {@code jmpirun}
     * @param reason a text that explains why; may be empty
     * @throws MpiException always, unless the process ends first
     */
    public void abort(int exitCode, String reason) {
        rank.abort(exitCode, Objects.requireNonNull(reason, "reason"));
        throw new MpiException("rank " + rank.rank() + " aborted the job with code " + exitCode
                + (reason.isEmpty() ? "" : ": " + reason));
    }

    /**
     * Leaves the job and frees everything that this rank holds. A second call does nothing.
     *
     * <p>The call waits until this rank's messages have reached their ranks. It also waits for the receivers of sends
     * that are still pending. It gives up on such a send if the receiver closes, the job is deadlocked, the thread is
     * interrupted, or an exception is leaving the {@code try} block. After a rank has failed, the call waits only a
     * moment, unless {@link Communicator#shrink} has left that rank out.
     *
     * <p>Pending receives are withdrawn. One warning in the log lists the requests that were never awaited and the
     * messages that were never received.
     *
     * @throws MpiException if the ranks disagreed on a collective and no earlier call reported it. Everything has been
     *     freed by then
     */
    @Override
    public void close() {
        rank.leave();
    }

    private MpiBuffer register(MpiBuffer buffer, UnaryOperator<BufferRange> describe) {
        rank.checkOpen();
        MpiBuffer registered = buffer.register(rank.allocations, describe);
        Memory memory = registered.ref.trueExtent().memory();
        if (!memory.isMappedFile()) {
            rank.engine().pin(Objects.requireNonNull(memory.range()));
        }
        return registered;
    }

    /**
     * Collects the settings for a rank that is about to start. The command {@code jmpi info} lists all settings. Not
     * thread-safe.
     *
     * {@snippet :
     * try (Mpi mpi = Mpi.builder().transport("sm,tcp").init()) {
     *     mpi.world().barrier();
     * }
     * }
     */
    public static final class Builder {
        private final Map<String, String> options = new HashMap<>();

        private Builder() {}

        /**
         * Limits the transports that the rank may use. The rank fails to start if one of them is unavailable.
         *
         * @param list their names, separated by commas, such as {@code "sm,ofi"}
         * @return this builder
         */
        public Builder transport(String list) {
            return set(Setting.TRANSPORT.name(), list);
        }

        /**
         * Chooses the provider of libfabric, the library through which jmpi uses fast networks.
         *
         * @param name the provider's name, such as {@code "efa"} or {@code "tcp"}
         * @return this builder
         */
        public Builder provider(String name) {
            return set(Setting.PROVIDER.name(), name);
        }

        /**
         * Gives any setting. Its name and value are checked when the rank starts.
         *
         * @param name the setting's name, without the prefix {@code jmpi.}
         * @param value its value
         * @return this builder
         * @throws IllegalArgumentException for the setting {@code accelerators}, which belongs to the whole process
         */
        public Builder set(String name, String value) {
            if (Setting.ACCELERATORS.name().equals(name)) {
                throw new IllegalArgumentException("drivers belong to the whole process, not to one rank; set "
                        + Setting.ACCELERATORS.property() + " or " + Setting.ACCELERATORS.variable() + " instead");
            }
            options.put(Objects.requireNonNull(name, "name"), Objects.requireNonNull(value, "value"));
            return this;
        }

        /**
         * Does the same as {@link Mpi#init}, with this builder's settings.
         *
         * @return this rank's membership of the job, which the caller must close
         * @throws IllegalArgumentException if a setting is wrong
         * @throws MpiException if the job cannot form, or a transport that was asked for is unavailable
         */
        public Mpi init() {
            Settings settings = Settings.resolve(options);
            if (Memberships.isElastic(System.getenv())) {
                return ElasticJoin.joinLaunched(System.getenv(), settings, Mpi::new);
            }
            return new Mpi(Rank.join(Memberships.fromEnvironment(System.getenv(), settings), settings));
        }

        /**
         * Does the same as {@link Mpi#join(String)}, with this builder's settings and with the same exceptions.
         *
         * @param ticket the string from {@link Rendezvous#ticket}
         * @return this rank's membership of the job, which the caller must close
         * @throws MpiException if the worker cannot join
         */
        public Mpi join(String ticket) {
            return ElasticJoin.join(ticket, ClientMessage.ANY_RANK, Settings.resolve(options), Mpi::new);
        }

        /**
         * Does the same as {@link Mpi#join(String, int)}, with this builder's settings and with the same exceptions.
         *
         * @param ticket the string from {@link Rendezvous#ticket}
         * @param rank the id to claim, from 0 to one less than the job's greatest size
         * @return this rank's membership of the job, which the caller must close
         * @throws MpiException if the worker cannot join
         */
        public Mpi join(String ticket, int rank) {
            if (rank < 0 || rank >= JobUri.MAX_SIZE) {
                throw new IllegalArgumentException(
                        "rank " + rank + " is outside this job; give 0 or more, and less than its greatest size");
            }
            return ElasticJoin.join(ticket, rank, Settings.resolve(options), Mpi::new);
        }

        /**
         * Does the same as {@link Mpi#runThreads}, with this builder's settings.
         *
         * @param size the number of ranks, 1 or more
         * @param body what each rank runs
         * @throws IllegalArgumentException if the size is below 1, or a setting is wrong
         * @throws MpiException if the first exception was a checked one, which is then the cause, or if the caller is
         *     interrupted
         */
        public void runThreads(int size, RankBody body) {
            Objects.requireNonNull(body, "body");
            new ThreadRanks(Settings.resolve(options), rank -> body.run(new Mpi(rank))).run(size);
        }
    }
}
