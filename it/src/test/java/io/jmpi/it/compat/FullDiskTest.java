package io.jmpi.it.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import mpi.File;
import mpi.MPI;
import mpi.MPIException;
import org.junit.jupiter.api.Test;

class FullDiskTest {
    /** The C library speaks German where its translations are installed, as by Debian's libc-l10n. */
    @Test
    void aFullDiskHasItsErrorClassInAnyLanguage() {
        Jmpirun.Result result = Jmpirun.java()
                .program(FullDiskTest.class)
                .env("LC_ALL", "C.UTF-8")
                .env("LANGUAGE", "de")
                .run();

        assertThat(result.assertSuccess().stdout()).startsWith(MPI.ERR_NO_SPACE + " ");
    }

    public static void main(String[] args) throws MPIException {
        MPI.Init(args);
        File file = new File(MPI.COMM_SELF, "/dev/full", MPI.MODE_WRONLY);
        try {
            file.writeAt(0, new byte[1], 1, MPI.BYTE);
        } catch (MPIException e) {
            System.out.println(e.getErrorClass() + " " + e.getMessage());
        }
        // Closing would sync the file, which this device cannot do.
        Runtime.getRuntime().halt(0);
    }
}
