package io.jmpi.runtime.bootstrap;

import io.jmpi.runtime.bootstrap.client.Inbox;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.client.ServerConnection;
import io.jmpi.runtime.bootstrap.client.SocketConnection;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.bootstrap.scheduler.ExternalLauncher;
import io.jmpi.runtime.bootstrap.scheduler.LaunchEnvironment;
import io.jmpi.runtime.bootstrap.scheduler.ScheduledClient;
import io.jmpi.runtime.settings.Settings;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The ways into a job. Only {@link #joinAnywhere} waits for the coordinator. Otherwise a failure to connect is thrown
 * by {@link Membership#modex}. Under a scheduler, {@link #fromEnvironment} waits for the ticket.
 */
public final class Memberships {
    /** A launched process is one rank, and a rank joins once. */
    private static final AtomicBoolean LAUNCHED_RANK_TAKEN = new AtomicBoolean();

    private Memberships() {}

    /**
     * Joins the job of the launcher that started this process. Without a launcher, forms a job of one rank.
     *
     * @throws IllegalStateException if this process has joined its launcher's job before
     * @throws io.jmpi.MpiException if this process is one of several tasks that cannot find each other
     */
    public static Membership fromEnvironment(Map<String, String> environment, Settings settings) {
        String ticket = environment.get(JobUri.TICKET_VARIABLE);
        if (ticket != null) {
            int rank = LaunchEnvironment.rank(environment);
            takeLaunchedRank();
            return Membership.connect(JobUri.parse(ticket), rank, settings, Membership.Origin.JMPIRUN);
        }
        ExternalLauncher launcher = LaunchEnvironment.externalLauncher(environment, settings);
        if (launcher == null) {
            return forThreads(1).getFirst();
        }
        takeLaunchedRank();
        return ScheduledClient.join(launcher, settings);
    }

    /** Joins the job of a {@link io.jmpi.Rendezvous}. */
    public static Membership join(String ticket, int rank, Settings settings) {
        return Membership.connect(JobUri.parse(ticket), rank, settings, Membership.Origin.RENDEZVOUS);
    }

    /** Joins the job of a {@link io.jmpi.Rendezvous}, or one that follows it, once a rank is free. */
    public static Membership joinAnywhere(String text, Settings settings) {
        JobUri ticket = JobUri.parse(text);
        Inbox inbox = new Inbox();
        ServerConnection connection =
                SocketConnection.open(ticket, ClientMessage.ANY_RANK, settings.failureLimit(), false, inbox);
        try {
            ServerMessage.RankAssigned assigned = inbox.awaitRank();
            return new Membership(
                    ticket.forJob(assigned.jobId(), assigned.size()),
                    assigned.rank(),
                    connection,
                    inbox,
                    Membership.Origin.RENDEZVOUS);
        } catch (RuntimeException | Error e) {
            connection.sendLast(new ClientMessage.Leave());
            throw e;
        }
    }

    /** Whether the membership is of a successor, and not of the job that {@code ticket} was made for. */
    public static boolean isReplacement(Membership membership, String ticket) {
        return membership.jobId() != JobUri.parse(ticket).jobId();
    }

    /**
     * Forms a job inside this JVM, with no socket or thread. A rank that ends its membership calls the listeners of the
     * others, so it must hold no lock that their listeners may be waiting for.
     *
     * @return the memberships, by rank
     */
    public static List<Membership> forThreads(int size) {
        return ThreadJob.form(size);
    }

    private static void takeLaunchedRank() {
        if (LAUNCHED_RANK_TAKEN.getAndSet(true)) {
            throw new IllegalStateException("a process started by jmpirun or a scheduler can call Mpi.init() only once;"
                    + " keep the first Mpi and pass it on");
        }
    }
}
