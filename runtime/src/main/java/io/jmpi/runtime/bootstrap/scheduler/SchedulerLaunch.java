package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A launcher that carries the ticket from rank 0 to the others, by PMI or PMIx. */
final class SchedulerLaunch implements ExternalLauncher {
    private interface Connector {
        Scheduler connect() throws IOException;
    }

    private final Connector connector;
    private final String cure;
    private volatile @Nullable Scheduler scheduler;

    private SchedulerLaunch(Connector connector, String cure) {
        this.connector = connector;
        this.cure = cure;
    }

    static ExternalLauncher pmiDescriptor(Variables variables) {
        int descriptor = variables.number("PMI_FD", 0, Integer.MAX_VALUE);
        int size = variables.number("PMI_SIZE", 1, JobUri.MAX_SIZE);
        int rank = variables.number("PMI_RANK", 0, size - 1);
        return new SchedulerLaunch(
                () -> Pmi.overDescriptor(descriptor, rank, size),
                "PMI_FD serves one JVM per task, and whatever starts that JVM must leave the descriptor open");
    }

    static ExternalLauncher pmiPort(Variables variables) {
        String place = variables.text("PMI_PORT");
        int colon = place.lastIndexOf(':');
        int port = Variables.number("the port in PMI_PORT", place.substring(colon + 1), 1, JobUri.MAX_PORT);
        int id = variables.number("PMI_ID", 0, Integer.MAX_VALUE);
        return new SchedulerLaunch(
                () -> Pmi.overPort(place.substring(0, Math.max(colon, 0)), port, id),
                "check that this host can reach PMI_PORT, which is " + place);
    }

    static ExternalLauncher pmix(@Nullable String library) {
        return new SchedulerLaunch(
                () -> Pmix.connect(library),
                "PMIx serves one JVM per task, which needs the launcher's PMIX_ variables and its temporary folder");
    }

    @Override
    public int connect() throws IOException {
        scheduler = connector.connect();
        return connected().rank();
    }

    @Override
    public Coordinator host() throws IOException {
        int size = connected().size();
        Coordinator coordinator = connected().isOneHost()
                ? Coordinator.bind(InetAddress.getLoopbackAddress(), size)
                : Coordinator.bindForCluster(size);
        connected().broadcast(coordinator.ticket());
        return coordinator;
    }

    @Override
    public JobUri find() throws IOException {
        return JobUri.parse(connected().broadcast(null));
    }

    @Override
    public String cure() {
        return cure;
    }

    @Override
    public String delay() {
        return scheduler == null
                ? "the launcher has not answered; " + cure
                : "not all of the launcher's tasks have called Mpi.init(); look for one that has ended or is stuck";
    }

    @Override
    public void abort(int exitCode, String reason) throws IOException {
        if (scheduler != null) {
            connected().abort(exitCode, reason);
        }
    }

    @Override
    public void finish() throws IOException {
        connected().finish();
    }

    private Scheduler connected() {
        return Objects.requireNonNull(scheduler);
    }
}
