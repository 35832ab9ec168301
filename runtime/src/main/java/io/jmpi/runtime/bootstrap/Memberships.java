package io.jmpi.runtime.bootstrap;

import io.jmpi.runtime.bootstrap.client.BootstrapClient;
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
 * by {@link Membership#exchange}. Under a scheduler, {@link #fromEnvironment} waits for the ticket.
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
    public static Membership fromEnvironment(Settings settings) {
        return fromEnvironment(System.getenv(), settings);
    }

    public static Membership fromEnvironment(Map<String, String> environment, Settings settings) {
        String ticket = environment.get(LaunchEnvironment.TICKET);
        if (ticket != null) {
            int rank = LaunchEnvironment.rank(environment);
            takeLaunchedRank();
            return connect(JobUri.parse(ticket), rank, settings, Membership.Origin.JMPIRUN);
        }
        ExternalLauncher launch = LaunchEnvironment.foreignLaunch(environment, settings);
        if (launch == null) {
            return forThreads(1).getFirst();
        }
        takeLaunchedRank();
        return ScheduledClient.join(launch, settings);
    }

    /** Joins the job of a {@link io.jmpi.Rendezvous}. */
    public static Membership join(String ticket, int rank, Settings settings) {
        return connect(JobUri.parse(ticket), rank, settings, Membership.Origin.RENDEZVOUS);
    }

    /** Joins the job of a {@link io.jmpi.Rendezvous}, or one that follows it, once there is a rank to be had. */
    public static Membership joinAnywhere(String text, Settings settings) {
        JobUri ticket = JobUri.parse(text);
        Inbox inbox = new Inbox();
        ServerConnection uplink = SocketConnection.open(ticket, ClientMessage.ANY_RANK, settings.failureLimit(), inbox);
        try {
            ServerMessage.Seat seat = inbox.awaitSeat();
            return new BootstrapClient(
                    ticket.forJob(seat.jobId(), seat.size()), seat.rank(), uplink, inbox, Membership.Origin.RENDEZVOUS);
        } catch (RuntimeException | Error e) {
            uplink.sendLast(new ClientMessage.Leave());
            throw e;
        }
    }

    /** Tells a job that follows another from the one that {@code ticket} was made for. */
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

    public static Membership connect(JobUri ticket, int rank, Settings settings, Membership.Origin origin) {
        if (rank < 0 || rank >= ticket.size()) {
            throw new IllegalArgumentException(
                    "rank " + rank + " is outside this job, whose ranks are 0 to " + (ticket.size() - 1));
        }
        Inbox inbox = new Inbox();
        ServerConnection uplink = SocketConnection.open(ticket, rank, settings.failureLimit(), inbox);
        return new BootstrapClient(ticket, rank, uplink, inbox, origin);
    }
}
