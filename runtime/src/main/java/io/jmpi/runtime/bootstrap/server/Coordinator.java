package io.jmpi.runtime.bootstrap.server;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.protocol.Interfaces;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.diagnosis.HangReport;
import io.jmpi.sys.Secret;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Where the processes of a job meet. Binding and serving are separate steps, so that a launcher can start its ranks
 * while Netty is still loading: their connections wait in the socket's backlog. Thread-safe.
 */
public final class Coordinator implements AutoCloseable {
    /** The kernel lowers this to its own limit. */
    private static final int BACKLOG = 65_535;

    private static final Duration HANDSHAKE_LIMIT = Duration.ofSeconds(30);

    private final ServerSocketChannel socket;
    private final JobUri ticket;
    private @Nullable Server server;

    private Coordinator(ServerSocketChannel socket, JobUri ticket) {
        this.socket = socket;
        this.ticket = ticket;
    }

    /** Takes a free port of {@code address} for a new job. */
    public static Coordinator bind(InetAddress address, int size) {
        return bind(address, List.of(address), size);
    }

    /** Takes a free port on all interfaces, for ranks that are to find out which of them they can reach. */
    public static Coordinator bindForCluster(int size) {
        return bind(new InetSocketAddress(0).getAddress(), Interfaces.addresses(), size);
    }

    private static Coordinator bind(InetAddress address, List<InetAddress> advertised, int size) {
        long jobId = ThreadLocalRandom.current().nextLong();
        try {
            return bind(address, new JobUri(advertised, 0, jobId, JobUri.checkSize(size), Secret.random()));
        } catch (IOException e) {
            throw new MpiException(
                    e.getMessage() + "; it must be the address of an interface of this host that is up", e);
        }
    }

    /** Takes the port that {@code wanted} names, or a free one if that is 0. */
    public static Coordinator bind(InetAddress address, JobUri wanted) throws IOException {
        ServerSocketChannel socket = null;
        try {
            socket = address instanceof Inet4Address && !address.isAnyLocalAddress()
                    ? ServerSocketChannel.open(StandardProtocolFamily.INET)
                    : ServerSocketChannel.open();
            socket.bind(new InetSocketAddress(address, wanted.port()), BACKLOG);
            int port = ((InetSocketAddress) socket.getLocalAddress()).getPort();
            return new Coordinator(
                    socket, new JobUri(wanted.addresses(), port, wanted.jobId(), wanted.size(), wanted.secret()));
        } catch (IOException | UnsupportedOperationException e) {
            closeQuietly(socket);
            String place = address.getHostAddress() + (wanted.port() == 0 ? "" : " port " + wanted.port());
            throw new IOException("cannot listen on " + place + " (" + e.getMessage() + ")", e);
        }
    }

    /** Serves ranks that hear of each other's failures, and that must all join within a deadline of the first. */
    public void serve(Duration joinDeadline) {
        serve(joinDeadline, null, HANDSHAKE_LIMIT);
    }

    /** Serves a launcher's ranks, which may take any time to join. */
    public void serve(Supervisor supervisor) {
        serve(null, supervisor, HANDSHAKE_LIMIT);
    }

    /** Serves a supervisor's ranks, which must all join within a deadline of the first. */
    public void serve(Duration joinDeadline, Supervisor supervisor) {
        serve(joinDeadline, supervisor, HANDSHAKE_LIMIT);
    }

    public synchronized void serve(
            @Nullable Duration joinDeadline, @Nullable Supervisor supervisor, Duration handshakeLimit) {
        if (server != null || !socket.isOpen()) {
            throw new IllegalStateException(this + " is closed or serves already");
        }
        server = new Server(socket, ticket, joinDeadline, supervisor, handshakeLimit);
    }

    /** Asks the ranks what they wait for, and explains it. */
    public String hangReport() {
        return HangReport.await(requestReport());
    }

    private synchronized CompletableFuture<String> requestReport() {
        if (server == null) {
            throw new IllegalStateException("the coordinator of " + this + " is closed; ask while the job runs");
        }
        return server.requestReport(false);
    }

    /** Asks for a hang report before a signal ends the job. It is empty unless ranks are waiting. */
    public synchronized CompletableFuture<String> requestReportAfterSignal() {
        return server == null ? CompletableFuture.completedFuture("") : server.requestReport(true);
    }

    public long jobId() {
        return ticket.jobId();
    }

    public int size() {
        return ticket.size();
    }

    public int port() {
        return ticket.port();
    }

    /** What {@code Memberships.join} needs. It holds the secret. */
    public String ticket() {
        return ticket.reveal();
    }

    /** The variables by which {@code Memberships.fromEnvironment} joins as {@code rank}. They hold the secret. */
    public Map<String, String> environment(int rank) {
        // JMPI_SIZE is for scripts and plain programs. Ranks take the size from the ticket.
        return Map.of(JobUri.TICKET_VARIABLE, ticket(), JobUri.RANK_VARIABLE, "" + rank, "JMPI_SIZE", "" + size());
    }

    /** Ends the job for any rank still in it, and returns once the thread and all sockets are gone. */
    @Override
    public void close() {
        close("the job's Rendezvous was closed; keep it open until every rank has closed its Mpi");
    }

    public synchronized void close(String why) {
        if (server != null) {
            server.stop(why);
            server = null;
        }
        closeQuietly(socket);
    }

    @Override
    public String toString() {
        return "a job of " + ticket.size() + " at " + ticket.place();
    }

    private static void closeQuietly(@Nullable ServerSocketChannel socket) {
        try {
            if (socket != null) {
                socket.close();
            }
        } catch (IOException ignored) {
            // The descriptor is released regardless.
        }
    }
}
