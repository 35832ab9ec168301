package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import java.io.IOException;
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

    static ExternalLauncher pmix(Settings settings) {
        return new SchedulerLaunch(
                () -> new Pmix(settings.get(Setting.LIBPMIX).orElse(null)),
                "PMIx serves one JVM per task, which needs the launcher's PMIX_ variables and its temporary folder");
    }

    @Override
    public LaunchInfo meet() throws IOException {
        Scheduler connected = connector.connect();
        scheduler = connected;
        if (connected.rank() != 0) {
            return new LaunchInfo(connected.rank(), JobUri.parse(connected.broadcast(null)), null);
        }
        Coordinator coordinator = Coordinator.bindForLaunch(connected.size(), connected.isOneHost());
        connected.broadcast(coordinator.ticket().reveal());
        return new LaunchInfo(0, coordinator.ticket(), coordinator);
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
            scheduler.abort(exitCode, reason);
        }
    }

    @Override
    public void finish() throws IOException {
        Objects.requireNonNull(scheduler).finish();
    }
}
