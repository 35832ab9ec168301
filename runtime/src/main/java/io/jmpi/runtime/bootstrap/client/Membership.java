package io.jmpi.runtime.bootstrap.client;

import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.bootstrap.protocol.ContextMap;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.Idleness;
import io.jmpi.runtime.bootstrap.protocol.Vote;
import io.jmpi.runtime.diagnosis.RankSnapshot;
import io.jmpi.runtime.settings.Settings;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One rank's place in a job: how it finds its peers and hears what becomes of them. No message data passes here.
 *
 * <p>A membership ends with {@link #leave}, {@link #fail} or {@link #abort}. Each releases every thread and socket that
 * it holds, and only the first has any effect. All methods are thread-safe.
 */
public interface Membership {
    /** The number of a report that nobody has asked for, because it explains a deadlock. */
    int DEADLOCK_REPORT = 0;

    /** What has started a rank. */
    enum Origin {
        JMPIRUN,
        /** Another launcher, such as {@code srun}, {@code mpiexec} or {@code torchrun}. */
        SCHEDULER,
        /** The program itself, with the ticket of a {@link io.jmpi.Rendezvous}. */
        RENDEZVOUS,
        /** The program itself, for a job that lies wholly within its JVM. */
        THREADS
    }

    Origin origin();

    /** Whether this rank is to go on after the process of another has been killed or frozen, as in an embedded job. */
    default boolean outlivesPeers() {
        return origin() == Origin.RENDEZVOUS;
    }

    /** A random number that all ranks of the job share. It is no secret. */
    long jobId();

    int rank();

    int size();

    /** 32 bytes that only the ranks of this job know, by which a transport can tell them from strangers. */
    byte[] key();

    /**
     * Waits until this rank has reached its coordinator, and says how.
     *
     * @throws io.jmpi.MpiException if it cannot, or the thread is interrupted
     */
    Route route();

    /**
     * Publishes how to reach this rank and waits until every rank has done so. All ranks call it the same number of
     * times, before {@link #watch}: a later round carries what the earlier ones showed to be needed.
     *
     * @param card at most 4 KiB
     * @return every rank's card, by rank
     * @throws io.jmpi.MpiException if a rank fails or stays away past the deadline, or the thread is interrupted
     */
    List<byte[]> exchange(byte[] card);

    /** Starts reporting to {@code listener}, beginning with whatever has happened since the exchange. Called once. */
    void watch(Listener listener);

    /** Votes, and returns at once. The listener gets the verdict. The caller must hold no lock. */
    void vote(Vote vote);

    /** Has the listeners of the ranks that have not voted reminded. The caller must hold no lock. */
    void remind(Vote.Poll poll);

    /** Answers a reminder: this rank has closed the communicator, and the poll need not wait for it. */
    void abstain(Vote.Poll poll);

    /** Tells the listeners of the other {@code members}. The caller must hold no lock. */
    void revoke(CommunicatorId communicator, ContextMap members);

    /**
     * Says that this rank is idle, or with null that it is at work again. The caller must not hold the engine's lock.
     */
    void setIdle(@Nullable Idleness state);

    /** As {@link #askForReport}, before a signal ends the job. The report is empty unless ranks are waiting. */
    void askAfterSignal(int number);

    /**
     * Asks for a hang report, which the listener gets under this number. The caller must hold no lock.
     *
     * @param unlessWithin for a stall, how recent a report of another makes this one needless. Otherwise zero
     */
    void askForReport(int number, Duration unlessWithin);

    /** Hands up to 32,000 characters of ASCII to the launcher's trace. */
    void trace(String events);

    /** Starts to join the job that a verdict has announced, beside this one. */
    Membership follow(Decision.Successor successor, int rank, Settings settings);

    /** Ends this rank's part in good order. Waits for no other rank. */
    void leave();

    /** Ends this rank's part and reports it as failed. */
    void fail(String cause);

    /** Ends the whole job. Under a launcher this ends the process and does not return. */
    void abort(int exitCode, String reason);

    /** The two ends of a rank's connection to its coordinator. They are equal on the coordinator's own host. */
    record Route(InetAddress own, InetAddress coordinator) {}

    /** What becomes of the other ranks. Calls come one at a time, on any thread, and may block briefly. */
    interface Listener {
        void rankLeft(int rank);

        /** Reports a failure, with a {@code cause} that completes the sentence "rank 3 failed: ...". */
        void rankFailed(int rank, String cause);

        /** Comes after the reports of all ranks that the verdict leaves out. */
        void decided(Decision verdict);

        /** A poll waits for this rank's vote, on the communicator for which it has this context. */
        void reminded(Vote.Poll poll, long context);

        void revoked(ContextMap members, int byRank);

        /** Whether every rank now waits for good. Only a rank that has {@linkplain Idleness subscribed} is told. */
        void deadlocked(boolean now);

        /** What this rank has to say for a hang report. */
        RankSnapshot statement();

        /**
         * Answers {@link #askForReport}, with nothing if the report was needless, or brings a {@link #DEADLOCK_REPORT}.
         */
        void reported(int number, String report);

        /** Reports that the job was aborted or lost its coordinator. Nothing is reported afterwards. */
        void jobEnded(String cause);
    }
}
