package io.jmpi.compat.dpm;

import static io.jmpi.compat.base.ErrorClass.ERR_NAME;
import static io.jmpi.compat.base.ErrorClass.ERR_PORT;
import static io.jmpi.compat.base.ErrorClass.ERR_SERVICE;

import io.jmpi.Communicator;
import io.jmpi.Message;
import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.Job;
import io.jmpi.compat.comm.SubgroupChannel;
import io.jmpi.runtime.spi.RuntimeAccess;
import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The name service, which has no server. A process announces what it publishes to all that share a job with it, and
 * each reads those announcements when it is asked for a name. Thread-safe.
 */
public final class NameService {
    /**
     * A lookup waits this long, since a later message on another transport can overtake an announcement.
     */
    private static final long LOOKUP_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long POLL_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final List<Job> jobs;
    private final Map<String, String> own = new HashMap<>();
    private final Map<String, String> heard = new HashMap<>();

    NameService(List<Job> jobs) {
        this.jobs = jobs;
    }

    public synchronized void publish(String service, String port) {
        if (port.trim().isEmpty()) {
            throw ERR_PORT.error("cannot publish " + service + " with an empty port; give what openPort returned");
        }
        if (find(service) != null) {
            throw ERR_SERVICE.error("the service " + service + " is published already; unpublish it first");
        }
        own.put(service, port.trim());
        jobs.forEach(job -> announce(job, service, port.trim()));
    }

    public synchronized void unpublish(String service) {
        if (own.remove(service) == null) {
            throw ERR_SERVICE.error(
                    "this process has not published the service " + service + "; unpublish it where it was published");
        }
        jobs.forEach(job -> announce(job, service, ""));
    }

    public String lookUp(String service) {
        long start = System.nanoTime();
        do {
            String port = find(service);
            if (port != null) {
                return port;
            }
            LockSupport.parkNanos(POLL_INTERVAL_NANOS);
            MpiError.checkNotInterrupted("lookupName");
        } while (System.nanoTime() - start < LOOKUP_NANOS);
        throw ERR_NAME.error("no connected process has published the service " + service
                + "; pass the port itself between jobs that were launched apart");
    }

    /** Tells a new job what this process has published. */
    synchronized void introduce(Job job) {
        own.forEach((service, port) -> announce(job, service, port));
    }

    private synchronized @Nullable String find(String service) {
        jobs.stream().filter(job -> !job.hasLeft()).forEach(job -> Job.unlessGone(() -> listen(job.control)));
        return own.containsKey(service) ? own.get(service) : heard.get(service);
    }

    private void listen(Communicator control) {
        while (true) {
            Optional<Message> announcement = control.improbe(Communicator.ANY_SOURCE, Job.NAME_TAG);
            if (announcement.isEmpty()) {
                return;
            }
            FieldReader fields = SubgroupChannel.fieldsOf(announcement.get());
            String service = fields.getString();
            String port = fields.getString();
            heard.compute(service, (_, _) -> port.isEmpty() ? null : port);
        }
    }

    /** An empty port withdraws the service. */
    private static void announce(Job job, String service, String port) {
        MpiBuffer text = MpiBuffer.of(
                new FieldWriter().putString(service).putString(port).toByteArray());
        Communicator control = job.control;
        for (int peer = 0; peer < control.size() && !job.hasLeft(); peer++) {
            int other = peer;
            if (other != control.rank()) {
                Job.unlessGone(() -> RuntimeAccess.detach(control.isend(text, other, Job.NAME_TAG)));
            }
        }
    }
}
