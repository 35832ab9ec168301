package io.jmpi.it.ofi;

import io.jmpi.it.Libfabrics;
import java.io.File;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** A provider of one installed library, with a job id of its own. */
record Fabric(Libfabrics.Installed installed, String provider, long jobId) {
    /** The name that {@code @MethodSource} takes for {@link #all}. */
    static final String ALL = "io.jmpi.it.ofi.Fabric#all";

    /** The name that {@code @MethodSource} takes for one case per library. */
    static final String LIBRARIES = "io.jmpi.it.Libfabrics#all";

    Fabric(Libfabrics.Installed installed, String provider) {
        this(installed, provider, ThreadLocalRandom.current().nextLong());
    }

    static List<Fabric> all() {
        return Libfabrics.all().stream()
                .<Fabric>mapMulti((installed, fabrics) -> {
                    fabrics.accept(new Fabric(installed, "tcp"));
                    fabrics.accept(new Fabric(installed, "shm"));
                })
                .toList();
    }

    Station open() {
        return new Station(installed.load(), provider, jobId);
    }

    /** The files in {@code /dev/shm} that a launcher would sweep for this job. */
    List<File> regions() {
        String prefix = "jmpi-%016x-".formatted(jobId);
        return List.of(new File("/dev/shm").listFiles((_, name) -> name.startsWith(prefix)));
    }

    @Override
    public String toString() {
        return installed + " " + provider;
    }
}
