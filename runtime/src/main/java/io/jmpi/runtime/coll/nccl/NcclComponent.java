package io.jmpi.runtime.coll.nccl;

import io.jmpi.MpiException;
import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.Vendor;
import io.jmpi.accelerator.nccl.NcclCommunicator;
import io.jmpi.accelerator.nccl.NcclLibrary;
import io.jmpi.accelerator.select.Accelerators;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.plan.PlanConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Holds a rank's copies of NCCL and RCCL, and sees to it that their communicators end with the rank. */
public final class NcclComponent implements CollComponent {
    /** How long a rank that closes waits for the library to free its communicators. */
    private static final Duration CLOSE_LIMIT = Duration.ofSeconds(10);

    static final String INSTALL = "Add its folder to LD_LIBRARY_PATH, or load the framework that brings it before"
            + " Mpi.init. jmpi's own collectives need neither library: to use those, leave coll.device unset";

    final PlanConfig config;

    private final Map<Vendor, NcclLibrary> libraries = new EnumMap<>(Vendor.class);

    /** Why there is no library for a vendor. */
    private final Map<Vendor, String> lacks = new EnumMap<>(Vendor.class);

    private final List<NcclCommunicator> started = new ArrayList<>();
    private boolean closed;

    /** Loads the libraries, and throws {@link MpiException} unless there is one that can be used. */
    public NcclComponent(PlanConfig config) {
        this.config = config;
        if ("1".equals(System.getenv("NCCL_COMM_BLOCKING"))) {
            throw new MpiException("coll.device is nccl, but NCCL_COMM_BLOCKING=1 would keep jmpi from aborting a call"
                    + " whose peer has failed. Unset that variable");
        }
        StringJoiner reasons = new StringJoiner("; ");
        for (Vendor vendor : NcclLibrary.VENDORS) {
            try {
                if (Accelerators.ofProcess().allowed().contains(vendor)) {
                    libraries.put(vendor, NcclLibrary.load(vendor));
                } else {
                    reasons.add("the setting accelerators leaves out " + vendor.keyword());
                }
            } catch (AcceleratorException lack) {
                lacks.put(vendor, String.valueOf(lack.getMessage()));
                reasons.add(lack.getMessage());
            }
        }
        if (libraries.isEmpty()) {
            throw new MpiException("coll.device is nccl, but neither NCCL nor RCCL can be loaded (" + reasons
                    + "). Install release 2.14 or later of one. " + INSTALL);
        }
    }

    @Override
    public @Nullable Selector query(CollModule comm) {
        return comm.members.size() == 1 ? null : new NcclSelector(this, comm);
    }

    @Override
    public void close() {
        List<NcclCommunicator> open;
        synchronized (this) {
            closed = true;
            open = List.copyOf(started);
        }
        open.forEach(NcclCommunicator::abort);
        long start = System.nanoTime();
        for (NcclCommunicator communicator : open) {
            communicator.awaitEnd(CLOSE_LIMIT.minusNanos(System.nanoTime() - start));
        }
    }

    /** Why no library serves a GPU of CUDA or ROCm, with the cure, or null if one does. */
    @Nullable
    String obstacleFor(Accelerator device) {
        NcclLibrary library = libraries.get(device.vendor());
        if (library == null) {
            return "the library for " + device + " could not be loaded (" + lacks.get(device.vendor()) + "). "
                    + INSTALL;
        }
        return library.serves(device)
                ? null
                : library + " is linked with another copy of HIP than the one that has allocated the buffer. Load the"
                        + " framework, with its own RCCL, before Mpi.init";
    }

    /** Makes this rank's end of a communicator, on a device that has no {@linkplain #obstacleFor obstacle}. */
    synchronized NcclCommunicator start(CollModule comm, Accelerator device) {
        if (closed) {
            throw new IllegalStateException("its rank has stopped");
        }
        started.removeIf(NcclCommunicator::hasEnded);
        started.add(new NcclCommunicator(
                Objects.requireNonNull(libraries.get(device.vendor())),
                device,
                comm.members.rank(),
                comm.members.size(),
                "jmpi-nccl-" + comm.rank.rank(),
                comm.engine::wake));
        return started.getLast();
    }
}
