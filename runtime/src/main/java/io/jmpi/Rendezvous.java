package io.jmpi;

import io.jmpi.runtime.bootstrap.client.SignalReport;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.protocol.NamedTicket;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import io.jmpi.runtime.bootstrap.server.LobbyRules;
import io.jmpi.runtime.bootstrap.server.WorkerObserver;
import io.jmpi.sys.Secret;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The meeting point of a job whose processes are started by your own application instead of a launcher. One process,
 * the <em>driver</em>, opens a rendezvous and hands its {@link #ticket} to the other processes, the <em>workers</em>.
 * Each worker calls {@link Mpi#join(String)}, or {@link Mpi#join(String, int)} if it knows its rank. The driver need
 * not be a rank itself. In this example, two threads stand in for the workers:
 *
 * {@snippet :
 * try (Rendezvous rendezvous = Rendezvous.open(2);
 *         ExecutorService workers = Executors.newFixedThreadPool(2)) {
 *     for (int i = 0; i < 2; i++) {
 *         workers.execute(() -> {
 *             try (Mpi mpi = Mpi.join(rendezvous.ticket())) {
 *                 mpi.world().barrier();
 *             }
 *         });
 *     }
 * }
 * }
 *
 * <p>Ranks learn of each other's failures through the rendezvous, so keep it open until all of them have closed their
 * {@code Mpi}. A rendezvous serves one job, and the jobs that {@link Communicator#admit} makes of that one. With
 * {@link Builder#maxRestarts}, it can also form a new job after the first has ended. Thread-safe.
 */
public final class Rendezvous implements AutoCloseable {
    private final Coordinator coordinator;
    private final SignalReport signalReport;
    private final String ticket;
    private final int minSize;
    private final @Nullable EventDispatcher events;

    private Rendezvous(Coordinator coordinator, String ticket, int minSize, @Nullable EventDispatcher events) {
        this.ticket = ticket;
        this.minSize = minSize;
        this.events = events;
        this.coordinator = coordinator;
        this.signalReport = new SignalReport(coordinator::requestReportAfterSignal);
        signalReport.install();
    }

    /**
     * Opens a rendezvous for workers on this host, with the {@linkplain Builder builder's} defaults.
     *
     * @param size the number of ranks, from 1 to 1,048,576
     * @return the rendezvous, which the caller must close
     * @throws IllegalArgumentException if the size is out of range
     */
    public static Rendezvous open(int size) {
        return builder(size).open();
    }

    /**
     * Starts to describe a rendezvous for a fixed number of ranks.
     *
     * @param size the number of ranks, from 1 to 1,048,576
     * @return a builder with the default options
     */
    public static Builder builder(int size) {
        return builder(size, size);
    }

    /**
     * Starts to describe a rendezvous whose job can vary in size. The job forms as soon as {@code maxSize} workers have
     * arrived, or a {@linkplain Builder#lastCall short time} after {@code minSize} workers have.
     * {@link Communicator#admit} can later grow it to {@code maxSize}.
     *
     * @param minSize the fewest ranks that the job forms with, 1 or more
     * @param maxSize the most ranks that the job may have, from {@code minSize} to 1,048,576
     * @return a builder with the default options
     */
    public static Builder builder(int minSize, int maxSize) {
        return new Builder(minSize, maxSize);
    }

    /**
     * Computes the ticket of a rendezvous that has a fixed {@linkplain Builder#port port} and
     * {@linkplain Builder#secret secret}. The rendezvous need not be open yet. A worker that joins with this ticket
     * waits for it to open, for at most the time in the setting {@code join.seconds}.
     *
     * @param host a name or an address by which the worker reaches the driver
     * @param port the rendezvous's port, from 1 to 65,535
     * @param secret the rendezvous's secret
     * @return the ticket for {@link Mpi#join(String)}
     * @throws IllegalArgumentException if the host is malformed or the wildcard address, the port is out of range, or
     *     the secret is too easy to guess
     */
    public static String ticketFor(String host, int port, String secret) {
        return new NamedTicket(
                        NamedTicket.checkHost(host), NamedTicket.checkPort(port), true, NamedTicket.secretOf(secret))
                .reveal();
    }

    /**
     * {@return the one string that a worker needs to join} Anyone who has it can join the job, so keep it out of logs
     * and command lines.
     */
    public String ticket() {
        return ticket;
    }

    /** {@return the number of ranks in the job when it is full} */
    public int size() {
        return coordinator.ticket().size();
    }

    /** {@return the fewest ranks that the job forms with} */
    public int minSize() {
        return minSize;
    }

    /** {@return the port that this rendezvous listens on} */
    public int port() {
        return coordinator.ticket().port();
    }

    /**
     * Removes a worker from the job, as {@link Communicator#expel} does. The worker's id is free when the call returns.
     *
     * @param workerId the worker's {@link Mpi#workerId}
     * @return true if a worker was expelled; false if no worker has or has claimed that id, or if the rendezvous is
     *     closed
     * @throws IllegalArgumentException if the id is negative, or not below {@link #size}
     */
    public boolean expel(int workerId) {
        if (workerId < 0 || workerId >= size()) {
            throw new IllegalArgumentException("this job's worker ids are 0 to " + (size() - 1) + ", not " + workerId);
        }
        return coordinator.expel(workerId, "the driver expelled it");
    }

    /**
     * Asks every rank of the newest job what it is waiting for.
     *
     * @return a text for people to read, like that of {@link Mpi#hangReport}
     * @throws IllegalStateException if the rendezvous is closed
     */
    public String hangReport() {
        return coordinator.hangReport();
    }

    /**
     * Releases the port and the threads. Ranks that are still in the job get an {@link MpiException}. A listener has
     * five seconds to handle the remaining events, and is then interrupted.
     */
    @Override
    public void close() {
        signalReport.remove();
        coordinator.close();
        if (events != null) {
            events.close();
        }
    }

    /** {@return the job's size and the address, but never the secret} */
    @Override
    public String toString() {
        return "Rendezvous of " + coordinator;
    }

    /** Without a listener, nothing else would tell the driver why its workers go on waiting. */
    private record EarlyLossLog(Duration deadline) implements WorkerObserver {
        @Override
        public void changed(Change change, int workerId, String cause) {}

        @Override
        public void awaitsReplacement(String loss) {
            System.getLogger("io.jmpi")
                    .log(
                            System.Logger.Level.WARNING,
                            "Before the job had formed, " + loss + ". Start it again, or close the Rendezvous. If the"
                                    + " other workers are too few, they wait until the deadline of "
                                    + deadline.toSeconds() + " s.");
        }
    }

    /** The options of a rendezvous. Not thread-safe. */
    public static final class Builder {
        private final int minSize;
        private final int maxSize;
        private @Nullable InetAddress address;
        private int port;
        private int maxRestarts;
        private @Nullable String advertised;
        private @Nullable Secret secret;
        private Duration deadline = Duration.ofMinutes(5);
        private Duration lastCall = Duration.ofSeconds(5);
        private @Nullable Consumer<? super WorkerEvent> listener;

        private Builder(int minSize, int maxSize) {
            this.minSize = minSize;
            this.maxSize = maxSize;
        }

        /**
         * Sets the address to listen on. The default is loopback. If a host other than loopback is
         * {@linkplain #advertise advertised}, the default is all addresses.
         *
         * @param address an address of this host. Every worker must be able to reach it, unless another is advertised
         * @return this builder
         */
        public Builder address(InetAddress address) {
            this.address = Objects.requireNonNull(address, "address");
            return this;
        }

        /**
         * Sets the port to listen on. A driver that is started again can take the same port at once.
         *
         * @param port a port from 1 to 65,535, or 0 for any free port, which is the default
         * @return this builder
         * @throws IllegalArgumentException if the port is out of range
         */
        public Builder port(int port) {
            this.port = port == 0 ? 0 : NamedTicket.checkPort(port);
            return this;
        }

        /**
         * Sets the host that the ticket tells the workers to connect to.
         *
         * @param host a host name or an IP address, without a port. Each worker resolves the name itself
         * @return this builder
         * @throws IllegalArgumentException if the host is malformed, or is the wildcard address
         */
        public Builder advertise(String host) {
            this.advertised = NamedTicket.checkHost(host);
            return this;
        }

        /**
         * Sets the job's secret, in place of a random one. With a fixed {@link #port}, the ticket is then
         * {@linkplain Rendezvous#ticketFor known in advance}, and stays the same when the driver is started again.
         *
         * @param secret 32 or more random characters
         * @return this builder
         * @throws IllegalArgumentException if the secret is too easy to guess
         */
        public Builder secret(String secret) {
            this.secret = NamedTicket.secretOf(secret);
            return this;
        }

        /**
         * Sets how long the job waits for more workers once the minimum number has arrived.
         *
         * @param wait zero or longer; the default is 5 seconds
         * @return this builder
         * @throws IllegalArgumentException if the time is negative
         */
        public Builder lastCall(Duration wait) {
            if (wait.isNegative()) {
                throw new IllegalArgumentException("the last call must be zero or longer, not " + wait);
            }
            this.lastCall = wait;
            return this;
        }

        /**
         * Sets how many times a new job may form after all ranks of the previous job have failed or left. The new job
         * has none of the old job's state, so its workers should load a checkpoint. Once the restarts are used up,
         * workers are refused.
         *
         * @param maxRestarts 0 or more; the default is 0
         * @return this builder
         * @throws IllegalArgumentException if the number is negative
         */
        public Builder maxRestarts(int maxRestarts) {
            if (maxRestarts < 0) {
                throw new IllegalArgumentException("maxRestarts must be 0 or more, not " + maxRestarts);
            }
            this.maxRestarts = maxRestarts;
            return this;
        }

        /**
         * Sets a listener that is told when workers come and go. Events arrive in order, on a thread that does nothing
         * else. So the listener may block, and it may call the rendezvous.
         *
         * @param listener receives each event; an exception that it throws is logged
         * @return this builder
         */
        public Builder listener(Consumer<? super WorkerEvent> listener) {
            this.listener = Objects.requireNonNull(listener, "listener");
            return this;
        }

        /**
         * Sets how long the job may take to get enough workers, counted from the arrival of the first. After that,
         * {@code Mpi.join} throws an {@link MpiTimeoutException} that names the absent ranks.
         *
         * <p>A worker that arrives later waits equally long to be admitted. It is expelled if its admission then takes
         * that long again.
         *
         * @param deadline a positive time; the default is 5 minutes
         * @return this builder
         * @throws IllegalArgumentException if the time is not positive
         */
        public Builder deadline(Duration deadline) {
            if (!deadline.isPositive()) {
                throw new IllegalArgumentException("the deadline must be positive, not " + deadline);
            }
            this.deadline = deadline;
            return this;
        }

        /**
         * Opens the rendezvous, which then listens for workers.
         *
         * @return the rendezvous, which the caller must close
         * @throws IllegalArgumentException if a size is below 1 or above 1,048,576, if the sizes are in the wrong
         *     order, or if the address is the wildcard and no other is advertised
         * @throws MpiException if the address is not one of this host's, or the port is taken
         */
        public Rendezvous open() {
            if (JobUri.checkSize(minSize) > JobUri.checkSize(maxSize)) {
                throw new IllegalArgumentException(
                        "minSize " + minSize + " is above maxSize " + maxSize + "; give the smaller first");
            }
            Coordinator coordinator = bind(listeningAddress());
            EventDispatcher events = listener == null ? null : new EventDispatcher(listener);
            try {
                WorkerObserver observer = events == null ? new EarlyLossLog(deadline) : events;
                coordinator.serveElastic(
                        deadline, null, new LobbyRules(minSize, lastCall, maxRestarts, false, observer));
                if (events != null) {
                    events.start();
                }
            } catch (RuntimeException | Error e) {
                coordinator.close();
                throw e;
            }
            return new Rendezvous(coordinator, ticketOf(coordinator.ticket()), minSize, events);
        }

        private InetAddress listeningAddress() {
            if (address == null) {
                if (advertised == null || advertised.equalsIgnoreCase("localhost")) {
                    return InetAddress.getLoopbackAddress();
                }
                return NamedTicket.isLoopback(advertised)
                        ? InetAddress.ofLiteral(advertised)
                        : new InetSocketAddress(0).getAddress();
            }
            if (address.isAnyLocalAddress() && advertised == null) {
                throw new IllegalArgumentException(
                        "workers cannot connect to the wildcard address " + address.getHostAddress()
                                + "; advertise the name or the address by which they reach this host");
            }
            return address;
        }

        private Coordinator bind(InetAddress own) {
            long jobId = ThreadLocalRandom.current().nextLong();
            Secret key = secret == null ? Secret.random() : secret;
            try {
                return Coordinator.bind(own, new JobUri(List.of(own), port, jobId, maxSize, key));
            } catch (IOException e) {
                throw new MpiException(
                        e.getMessage() + "; it must be the address of an interface of this host that is up"
                                + (port == 0 ? "" : ", and the port must be free"),
                        e);
            }
        }

        private String ticketOf(JobUri bound) {
            if (advertised == null && secret == null) {
                return bound.reveal();
            }
            String host = advertised == null ? bound.addresses().getFirst().getHostAddress() : advertised;
            return new NamedTicket(host, bound.port(), secret != null && port != 0, bound.secret()).reveal();
        }
    }
}
