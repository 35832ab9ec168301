package io.jmpi.runtime.wireup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jmpi.sys.Syscall;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps {@code process_vm_readv} and {@code process_vm_writev} open to the other ranks under Yama, the security module
 * that Ubuntu turns on. Yama lets a process reach only its own descendants, and ranks are siblings. But a process may
 * name one "ptracer", whose descendants may then reach it too. A rank names its launcher, and so admits its job and
 * none of its user's other programs.
 */
final class Ptracer {
    private static final long PR_SET_PTRACER = 0x59616d61;
    private static final int INIT = 1;

    /** Variables that a launcher gives to its tasks and does not have itself. Those of inner launchers come first. */
    private static final List<String> TASK_VARIABLES =
            List.of("JMPI_TICKET", "TORCHELASTIC_RUN_ID", "PMIX_NAMESPACE", "PMI_RANK", "PMI_ID", "JMPI_SPAWNED_AS");

    private Ptracer() {}

    /** Leaves a process that no launcher started as it is. Where there is no Yama, the kernel ignores the request. */
    static void nameLauncher() {
        for (String variable : TASK_VARIABLES) {
            String value = System.getenv(variable);
            if (value != null) {
                int launcher = firstAncestorWithout(variable + "=" + value);
                if (launcher > 0) {
                    Syscall.PRCTL.call(PR_SET_PTRACER, launcher, 0, 0, 0, 0);
                }
                return;
            }
        }
    }

    /** Passes over the scripts that stand between a launcher and its JVM. Returns 0 if there is no such process. */
    private static int firstAncestorWithout(String assignment) {
        for (int ancestor = parentOf("self"); ancestor > 0; ancestor = parentOf(Integer.toString(ancestor))) {
            String environment = read("/proc/" + ancestor + "/environ");
            if (environment == null) {
                // Slurm's daemon is another user's. So is the host's init, which would admit every process.
                return ancestor == INIT ? 0 : ancestor;
            }
            if (!("\0" + environment).contains("\0" + assignment + "\0")) {
                return ancestor;
            }
        }
        return 0;
    }

    /** Reads "pid (name) state parent ...", where the name may hold any character. */
    private static int parentOf(String process) {
        String stat = read("/proc/" + process + "/stat");
        int nameEnd = stat == null ? -1 : stat.lastIndexOf(')');
        return stat == null || nameEnd < 0
                ? 0
                : Integer.parseInt(stat.substring(nameEnd).split(" ", 4)[2]);
    }

    private static @Nullable String read(String path) {
        try (InputStream in = new FileInputStream(path)) {
            return new String(in.readAllBytes(), ISO_8859_1);
        } catch (IOException hidden) {
            return null;
        }
    }
}
