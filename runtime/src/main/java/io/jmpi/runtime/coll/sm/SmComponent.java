package io.jmpi.runtime.coll.sm;

import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.plan.PlanConfig;
import io.jmpi.runtime.wireup.Locality;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Serves the communicators that lie within one shared-memory domain, and bounds the segments of a rank. */
public final class SmComponent implements CollComponent {
    /** Each segment costs a mapping and up to 1.3 MiB for each rank. Further communicators use schedules. */
    static final int MAX_SEGMENTS = 64;

    final PlanConfig config;

    private final List<SmModule> mapped = new ArrayList<>();
    private boolean closed;

    public SmComponent(PlanConfig config) {
        this.config = config;
    }

    @Override
    public @Nullable Selector query(CollModule comm) {
        int size = comm.members.size();
        if (size == 1 || size > CollSegment.MAX_RANKS || config.checked()) {
            return null;
        }
        Locality locality = comm.rank.locality();
        for (int member = 0; member < size; member++) {
            if (locality.smDomainOf(comm.members.peer(member)) != locality.smDomainOf(comm.rank.rank())) {
                return null;
            }
        }
        return new SmModule(this, comm);
    }

    @Override
    public void close() {
        List<SmModule> open;
        synchronized (this) {
            closed = true;
            open = List.copyOf(mapped);
        }
        for (SmModule module : open) {
            module.closeAfterStop();
        }
    }

    /** Counts a communicator's segment until {@link #remove}, or returns false if the rank may not have another. */
    synchronized boolean tryAdd(SmModule module) {
        return !closed && mapped.size() < MAX_SEGMENTS && mapped.add(module);
    }

    synchronized void remove(SmModule module) {
        mapped.remove(module);
    }
}
