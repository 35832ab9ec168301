package io.jmpi;

import io.jmpi.runtime.bootstrap.client.SignalReport;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import java.net.InetAddress;
import java.time.Duration;

/**
 * The meeting point of a job that has no launcher. A driver opens one and hands its {@link #ticket} to the workers,
 * each of which calls {@link Mpi#join(String)}, or {@link Mpi#join(String, int)} if it knows its rank. The driver need
 * not be a rank itself.
 *
 * <p>Ranks learn of each other's failures through the rendezvous, so keep it open until they have all closed their
 * {@code Mpi}. It serves one job, and those that {@link Communicator#admit} makes of it. All methods are thread-safe.
 */
public final class Rendezvous implements AutoCloseable {
    private final Coordinator coordinator;
    private final SignalReport signalReport;

    private Rendezvous(Coordinator coordinator) {
        this.coordinator = coordinator;
        this.signalReport = new SignalReport(coordinator::requestReportAfterSignal);
        signalReport.install();
    }

    /** Opens a rendezvous for {@code size} ranks on this host, with the {@linkplain Builder builder's} defaults. */
    public static Rendezvous open(int size) {
        return builder(size).open();
    }

    /** Starts to describe a rendezvous for {@code size} ranks. */
    public static Builder builder(int size) {
        return new Builder(size);
    }

    /** The one string that a worker needs. Whoever has it can join the job: keep it out of logs and command lines. */
    public String ticket() {
        return coordinator.ticket().reveal();
    }

    /** The number of ranks in the job. */
    public int size() {
        return coordinator.ticket().size();
    }

    /**
     * As {@link Mpi#hangReport}, for the newest job of this rendezvous.
     *
     * @throws IllegalStateException if it is closed
     */
    public String hangReport() {
        return coordinator.hangReport();
    }

    /** Releases the port and the thread. Ranks that are still in the job get an {@link MpiException}. */
    @Override
    public void close() {
        signalReport.remove();
        coordinator.close();
    }

    /** Names the size and the address, never the secret. */
    @Override
    public String toString() {
        return "Rendezvous of " + coordinator;
    }

    /** The options of a rendezvous. Not thread-safe. */
    public static final class Builder {
        private final int size;
        private InetAddress address = InetAddress.getLoopbackAddress();
        private Duration deadline = Duration.ofMinutes(5);

        private Builder(int size) {
            this.size = size;
        }

        /** Sets the address of this host to listen on, which every worker must be able to reach. Default: loopback. */
        public Builder address(InetAddress address) {
            if (address.isAnyLocalAddress()) {
                throw new IllegalArgumentException("workers cannot connect to the wildcard address "
                        + address.getHostAddress() + "; give the address by which they reach this host");
            }
            this.address = address;
            return this;
        }

        /**
         * Sets how long after the first worker the last may join. Once that has passed, {@code Mpi.join} throws an
         * {@link MpiTimeoutException} that names the absent ranks. A replacement waits as long to be admitted. Default:
         * 5 minutes.
         */
        public Builder deadline(Duration deadline) {
            if (!deadline.isPositive()) {
                throw new IllegalArgumentException("the deadline must be positive, not " + deadline);
            }
            this.deadline = deadline;
            return this;
        }

        /**
         * Starts to listen, on a free port.
         *
         * @throws IllegalArgumentException if the size is below 1 or above 1,048,576
         * @throws MpiException if the address is not one of this host's
         */
        public Rendezvous open() {
            Coordinator coordinator = Coordinator.bind(address, size);
            try {
                coordinator.serve(deadline, null);
            } catch (RuntimeException | Error e) {
                coordinator.close();
                throw e;
            }
            return new Rendezvous(coordinator);
        }
    }
}
