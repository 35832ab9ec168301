package io.jmpi.train;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the steps of data-parallel training, and goes on when workers fail, get stuck or arrive. All workers run the
 * same program, whether they were there at the start or not.
 *
 * {@snippet :
 * List<MpiBuffer> parameters = List.of(MpiBuffer.of(new float[1000]));
 * List<MpiBuffer> gradients = List.of(MpiBuffer.of(new float[1000]));
 * TrainingState state = new TrainingState().add("parameters", parameters);
 * Sharding sharding = new Sharding(60_000, 256, 42);
 * Checkpoints checkpoints = Checkpoints.in(Path.of("run-1"));
 * try (ElasticLoop loop = ElasticLoop.builder(mpi, state).checkpoints(checkpoints, 1000).build()) {
 *     var synchronizer = loop.perTeam((job, team) -> GradientSynchronizer.builder(job, team).build(parameters));
 *     loop.run(5000, (step, team) -> {
 *         long[] samples = sharding.samples(step, team.rank(), team.size());
 *         // Compute the gradients of these samples here.
 *         synchronizer.get().average(gradients);
 *         // Update the parameters here.
 *     });
 * }
 * }
 *
 * <p>A worker of an elastic job gets its {@code mpi} from {@code Mpi.join(ticket)}.
 *
 * <p>The <em>team</em> is the communicator of the workers that train together now. Every few steps it <em>commits</em>:
 * the ranks agree that all have come this far, and copy the {@link TrainingState} to host memory. When a worker is
 * lost, the others go back to the last commit and repeat the steps since then. Workers that wait to join are admitted
 * after a commit, and receive the state.
 *
 * <p>Only {@link #stop} is thread-safe.
 */
public final class ElasticLoop implements AutoCloseable {
    private final TrainingState state;
    private final LoopOptions options;
    private final Team team;
    private volatile boolean stopRequested;
    private boolean spent;

    /**
     * One step of training. It may be run again after a failure, so all that it keeps for later steps must be part of
     * the state.
     *
     * @param <E> the checked exception that it throws, if any
     */
    @FunctionalInterface
    public interface Step<E extends Exception> {
        /**
         * Runs the step on one rank.
         *
         * @param step the number of the step, counted from 0
         * @param team the ranks that take this step. Do not keep it, since this rank's number and the team's size may
         *     differ in the next step
         * @throws E if the step fails, which ends training unless the loss of a rank explains it
         */
        void run(long step, Communicator team) throws E;
    }

    /** Code that the loop runs after each commit, for example to report progress. */
    @FunctionalInterface
    public interface CommitListener {
        /**
         * Is called on every rank after a commit. Each new team first commits the step that it goes on from, so the
         * same number may be reported twice.
         *
         * @param steps the number of steps that are done
         * @param team the ranks that have committed
         */
        void committed(long steps, Communicator team);
    }

    private ElasticLoop(Mpi mpi, TrainingState state, LoopOptions options) {
        this.state = state;
        this.options = options;
        this.team = new Team(mpi, options.timeout());
    }

    /**
     * Starts to describe a loop for all ranks of a job.
     *
     * @param mpi this worker's connection to the job. Close it yourself, after the loop. Its buffers stay valid however
     *     the team changes
     * @param state everything that one step leaves for the next
     * @return a builder with the default options
     */
    public static Builder builder(Mpi mpi, TrainingState state) {
        return new Builder(Objects.requireNonNull(mpi, "mpi"), Objects.requireNonNull(state, "state"));
    }

    /**
     * Registers a resource that belongs to one team, such as a {@link GradientSynchronizer} or a split communicator.
     * The loop makes it before a team's first step, and closes it when that team ends. All ranks make their resources
     * at the same time and in the order of these calls, so the factory may call collectives.
     *
     * @param <R> the type of the resource
     * @param factory makes the resource from the team's {@code Mpi} and the team
     * @return a supplier that returns the present team's resource. Call it only inside a step
     * @throws IllegalStateException if {@link #run} has been called, or the loop is closed
     */
    public <R extends AutoCloseable> Supplier<R> perTeam(BiFunction<Mpi, Communicator, R> factory) {
        checkUnspent();
        return team.resources.add(Objects.requireNonNull(factory, "factory"));
    }

    /**
     * Trains until that many steps are done. It goes on from the newest checkpoint if there is one, and otherwise
     * starts from rank 0's state. All ranks of the job call it, once.
     *
     * <p>If a step throws an exception that no loss of a rank explains, training ends on all ranks. That rank throws
     * the exception, and the others throw a {@link TrainingException} that quotes it. An interrupt ends only this
     * rank's call, and the others go on once it has closed its loop and its {@code Mpi}. After any exception the state
     * may be in the middle of a step.
     *
     * @param <E> the checked exception that a step throws, if any
     * @param steps the total number of steps, including those of earlier runs; 0 or more
     * @param step the code of one step
     * @return the number of steps that are done, which is smaller after {@link #stop}, and greater if the newest
     *     checkpoint is of a later step
     * @throws IllegalStateException if the loop has run or is closed, or if a {@link ShardedTensor} has a share
     *     already, whose values would be lost
     * @throws TrainingException if a step fails on another rank, the ranks' states or options differ, training times
     *     out three times in a row, the job stays below its minimum size, or the state is lost and there is no
     *     checkpoint
     * @throws CheckpointException if a checkpoint cannot be saved or loaded
     * @throws io.jmpi.MpiException if this rank has been expelled or interrupted, or the job's coordinator is lost
     * @throws E if a step throws it on this rank
     * @throws IllegalArgumentException if {@code steps} is negative
     */
    public <E extends Exception> long run(long steps, Step<E> step) throws E {
        if (steps < 0) {
            throw new IllegalArgumentException("cannot run " + steps + " steps; give 0 or more");
        }
        Objects.requireNonNull(step, "step");
        checkUnspent();
        state.sharded().forEach(ShardedTensor::checkUnassigned);
        spent = true;
        state.freeze();
        try (LoopRun run = new LoopRun(team, state, options, steps, step, () -> stopRequested)) {
            ElasticLoop.<E>throwIfAny(run.run());
            return run.done();
        } finally {
            team.endWatch();
        }
    }

    /**
     * Asks training to end early. At the next commit the loop saves a checkpoint, if it has a folder for them, and
     * {@link #run} returns on all ranks. Any thread of any one rank may call this method, and it does not wait.
     */
    public void stop() {
        stopRequested = true;
    }

    /**
     * Returns the present team. After {@link #run} has returned, these are the ranks that hold the result.
     *
     * @return the team's communicator, which you must not close
     */
    public Communicator team() {
        return team.ranks();
    }

    /**
     * Frees the loop's resources. Admitting workers moves the team to a new job, and this method leaves that job. The
     * {@code Mpi} that you gave to the builder stays open. A second call does nothing.
     */
    @Override
    public void close() {
        spent = true;
        team.close();
    }

    private void checkUnspent() {
        if (spent) {
            throw new IllegalStateException("this loop has run, or is closed. A loop runs once, since a newcomer could"
                    + " not know which call to join; put all epochs into one run, and call perTeam before it");
        }
    }

    @SuppressWarnings("unchecked") // Only a step throws checked exceptions.
    private static <E extends Exception> void throwIfAny(@Nullable Throwable thrown) throws E {
        if (thrown instanceof Error error) {
            throw error;
        }
        if (thrown != null) {
            throw (E) thrown;
        }
    }

    /** Collects the options of a loop, which all ranks must set to the same values. It is not thread-safe. */
    public static final class Builder {
        private final Mpi mpi;
        private final TrainingState state;
        private long commitEvery = 10;
        private @Nullable Checkpoints checkpoints;
        private long checkpointEvery;
        private int backups = 1;
        private Duration timeout = Duration.ofMinutes(10);
        private Duration workerWait = Duration.ofMinutes(5);
        private CommitListener listener = (_, _) -> {};

        private Builder(Mpi mpi, TrainingState state) {
            this.mpi = mpi;
            this.state = state;
        }

        /**
         * Sets how many steps lie between commits, and so how many a failure can undo. A commit costs a copy of the
         * state, a barrier and a round trip to the job's coordinator. Default: 10.
         *
         * @param steps the number of steps from one commit to the next; 1 or more
         * @return this builder
         * @throws IllegalArgumentException if {@code steps} is less than 1
         */
        public Builder commitEvery(long steps) {
            commitEvery = checkInterval(steps);
            return this;
        }

        /**
         * Makes the loop start from the newest checkpoint in a folder, and save new ones there. The loop also saves one
         * before the first step, after the last, and when the job falls below its minimum size. Default: no
         * checkpoints.
         *
         * @param folder where the checkpoints are kept
         * @param everySteps the number of steps from one checkpoint to the next; 1 or more
         * @return this builder
         * @throws IllegalArgumentException if {@code everySteps} is less than 1
         */
        public Builder checkpoints(Checkpoints folder, long everySteps) {
            checkpointEvery = checkInterval(everySteps);
            checkpoints = Objects.requireNonNull(folder, "folder");
            return this;
        }

        /**
         * Sets how many other ranks keep a copy of each rank's share of the {@linkplain ShardedTensor sharded tensors}.
         * They are on other hosts if there are any. If a rank is lost together with all of them, training goes back to
         * the newest checkpoint. Default: 1.
         *
         * @param ranks the number of copies; 0 or more
         * @return this builder
         * @throws IllegalArgumentException if {@code ranks} is negative
         */
        public Builder backups(int ranks) {
            if (ranks < 0) {
                throw new IllegalArgumentException("a share cannot have " + ranks + " backups; give 0 or more");
            }
            backups = ranks;
            return this;
        }

        /**
         * Sets how long a step or a commit may take, and how long a checkpoint may make no progress. After that time
         * the ranks abandon it and start to recover. A rank that does not join the recovery within the same time again
         * is expelled. The third timeout in a row ends training. Default: 10 minutes.
         *
         * @param limit the time, which must be positive
         * @return this builder
         * @throws IllegalArgumentException if {@code limit} is zero or negative
         */
        public Builder timeout(Duration limit) {
            if (!limit.isPositive()) {
                throw new IllegalArgumentException("the timeout must be positive, not " + limit);
            }
            timeout = limit;
            return this;
        }

        /**
         * Sets how long a team with fewer than {@link Mpi#minSize} ranks waits for more workers. After that time
         * {@link ElasticLoop#run} throws a {@link TrainingException}. Default: 5 minutes.
         *
         * @param limit the time; zero or more
         * @return this builder
         * @throws IllegalArgumentException if {@code limit} is negative
         */
        public Builder waitForWorkers(Duration limit) {
            if (limit.isNegative()) {
                throw new IllegalArgumentException("a wait of " + limit + " is negative; give zero or more");
            }
            workerWait = limit;
            return this;
        }

        /**
         * Sets what to do after each commit, such as to report progress.
         *
         * @param action runs on every rank, and must not change the state
         * @return this builder
         */
        public Builder onCommit(CommitListener action) {
            listener = Objects.requireNonNull(action, "action");
            return this;
        }

        /**
         * Makes the loop, without communicating with other ranks.
         *
         * @return the loop, which you must close
         */
        public ElasticLoop build() {
            return new ElasticLoop(
                    mpi,
                    state,
                    new LoopOptions(commitEvery, checkpoints, checkpointEvery, backups, timeout, workerWait, listener));
        }

        private static long checkInterval(long steps) {
            if (steps < 1) {
                throw new IllegalArgumentException("an interval cannot be " + steps + " steps; give 1 or more");
            }
            return steps;
        }
    }
}
