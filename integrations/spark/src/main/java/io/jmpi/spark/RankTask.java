package io.jmpi.spark;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiException;
import io.jmpi.PeerFailedException;
import io.jmpi.Rendezvous;
import io.jmpi.RevokedException;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.api.java.function.FlatMapFunction2;
import org.jspecify.annotations.Nullable;

/**
 * What each task of the barrier stage does. Task 0 opens a rendezvous for this attempt at the stage, and shares its
 * ticket. All tasks join, run the function and close their {@code Mpi}. Then they tell each other through Spark how
 * they have ended, and only then does task 0 close the rendezvous.
 *
 * <p>Spark reports the first failure that reaches the driver, and kills the other tasks. So a task that fails by itself
 * throws at once, and one that fails because of another goes on to the last exchange, where it is killed. A task that
 * could not fetch its input goes there too, because Spark kills no task after such a failure.
 *
 * @param <T> the type of the input rows
 * @param <R> the type of the results
 * @param function the program's code for one rank
 * @param settings jmpi's settings for every rank
 */
record RankTask<T extends @Nullable Object, R extends @Nullable Object>(
        FlatMapFunction2<Mpi, Iterator<T>, R> function, Map<String, String> settings) implements Serializable {
    /** How long a task holds back its failure, so that the task which knows the cause reports first. */
    private static final Duration HEAD_START = Duration.ofSeconds(3);

    /** The causes of an exception can form a cycle. */
    private static final int MAX_CAUSES = 100;

    // How a task has ended.
    private static final String DONE = "done";
    private static final String FETCH_FAILED = "fetch failed";
    private static final String PEER_FAILED = "peer failed";

    List<R> run(Iterator<T> rows) throws Exception {
        BarrierTaskContext context = BarrierTaskContext.get();
        checkAllStarted(context);
        TicketCipher cipher = new TicketCipher();
        String[] keys = context.allGather(cipher.publicKey());
        int rank = context.partitionId();
        if (rank != 0) {
            String[] tickets = context.allGather("")[0].split(",", -1);
            return run(context, cipher.decrypt(tickets[rank], keys[0]), rows);
        }
        try (Rendezvous rendezvous = Rendezvous.builder(context.numPartitions())
                .address(ExecutorAddress.of(context))
                .open()) {
            StringJoiner tickets = new StringJoiner(",");
            for (String key : keys) {
                tickets.add(cipher.encrypt(rendezvous.ticket(), key));
            }
            var _ = context.allGather(tickets.toString());
            return run(context, rendezvous.ticket(), rows);
        }
    }

    /** Once a task of a barrier stage has failed, Spark forgets all of the stage's results and starts every task. */
    private static void checkAllStarted(BarrierTaskContext context) {
        int started = context.getTaskInfos().length;
        if (started != context.numPartitions()) {
            throw new IllegalStateException("Spark has started only " + started + " of " + context.numPartitions()
                    + " tasks, to replace results that it has lost. A job of jmpi needs every rank, so this attempt"
                    + " fails, and Spark's next one starts them all");
        }
    }

    @SuppressWarnings("try") // A close can wait and can fail, so it is watched and handled like the function.
    private List<R> run(BarrierTaskContext context, String ticket, Iterator<T> rows) throws Exception {
        List<R> results = new ArrayList<>();
        try (Mpi mpi = join(context, ticket)) {
            try (var _ = new KillWatch(context)) {
                function.call(mpi, rows).forEachRemaining(results::add);
                mpi.close();
            } catch (Throwable failure) {
                boolean causedByPeer = isCausedByPeer(failure, mpi);
                abort(mpi, context.isInterrupted() ? "Spark killed its task" : failure.toString());
                boolean fetchFailed = context.fetchFailed().isDefined();
                if (!context.isInterrupted() && (fetchFailed || causedByPeer)) {
                    var _ = finish(context, fetchFailed ? FETCH_FAILED : PEER_FAILED);
                }
                throw failure;
            }
        }
        int failed = finish(context, DONE);
        if (failed >= 0) {
            throw new MpiException("rank " + failed + " failed, so the results of this attempt are dropped");
        }
        return results;
    }

    private Mpi join(BarrierTaskContext context, String ticket) throws InterruptedException {
        Mpi.Builder builder = Mpi.builder();
        settings.forEach(builder::set);
        try (var _ = new KillWatch(context)) {
            return builder.join(ticket, context.partitionId());
        } catch (MpiException e) {
            // The rendezvous may be gone only because task 0 has failed.
            holdBack(context);
            throw e;
        }
    }

    /**
     * The order of the failures does not tell. A rank's exception may revoke a communicator on its way up, as in a step
     * of a synchronizer, and then the other ranks fail before that exception gets here.
     */
    private static boolean isCausedByPeer(Throwable failure, Mpi mpi) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSES)
                .anyMatch(cause -> cause instanceof RevokedException
                        || cause instanceof PeerFailedException
                        || (cause.getClass() == MpiException.class && hasLostPeer(mpi)));
    }

    /** Whether another rank has died or aborted the job, or the rendezvous is gone. */
    private static boolean hasLostPeer(Mpi mpi) {
        try {
            // This throws if the job has ended.
            var _ = mpi.self().iprobe(Communicator.ANY_SOURCE, Communicator.ANY_TAG);
            return mpi.world().failed().size() > 0;
        } catch (MpiException ended) {
            return true;
        } catch (IllegalStateException closedAlready) {
            return false;
        }
    }

    /** Makes the calls of all other ranks throw, with the cause. */
    private static void abort(Mpi mpi, String cause) {
        try {
            mpi.abort(1, cause);
        } catch (MpiException expected) {
            // An abort never returns normally.
        }
    }

    /**
     * Waits until all tasks have ended. Returns the rank whose failure Spark should report, or -1 if none has failed.
     * After a failure, the other ranks return later than that one.
     */
    private static int finish(BarrierTaskContext context, String outcome) throws InterruptedException {
        List<String> outcomes = List.of(context.allGather(outcome));
        int failed = outcomes.indexOf(outcomes.contains(FETCH_FAILED) ? FETCH_FAILED : PEER_FAILED);
        if (failed >= 0 && failed != context.partitionId()) {
            holdBack(context);
        }
        return failed;
    }

    /** Waits for the head start to pass, or for Spark to kill this task. */
    private static void holdBack(BarrierTaskContext context) throws InterruptedException {
        try (var _ = new KillWatch(context)) {
            Thread.sleep(HEAD_START);
        }
    }
}
