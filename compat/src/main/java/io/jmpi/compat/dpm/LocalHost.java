package io.jmpi.compat.dpm;

import static mpi.MPI.ERR_OTHER;

import io.jmpi.compat.base.MpiError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The machine that this process runs on. */
public final class LocalHost {
    private static final Path NAME = Path.of("/proc/sys/kernel/hostname");

    private LocalHost() {}

    /** Asks the kernel, since Java would wait for a name server. */
    public static String name() {
        try {
            return Files.readString(NAME).strip();
        } catch (IOException e) {
            throw new MpiError(ERR_OTHER, "cannot read this host's name from " + NAME, e);
        }
    }

    static boolean isThisOne(String name) {
        return name.equals("localhost") || name.equals(name());
    }
}
