package io.jmpi.launcher;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Options of {@code mpirun} and {@code mpiexec} that cannot matter here. A pasted line should still run. */
final class PastedOptions {
    @Option(
            names = {"--mca", "--gmca", "--omca", "--prtemca", "--pmixmca"},
            arity = "2",
            hidden = true)
    private List<String> mcaNamesAndValues = new ArrayList<>();

    @Option(names = "--prefix", hidden = true)
    private @Nullable String prefix;

    @Option(
            names = {"-v", "--verbose"},
            hidden = true)
    private boolean verbose;

    @Option(names = "--display-allocation", hidden = true)
    private boolean displayAllocation;

    /** These ask for what jmpirun does anyway, so they need no warning. */
    @Option(
            names = {"--allow-run-as-root", "--noprefix", "-q", "--quiet", "--report-state-on-timeout"},
            hidden = true)
    @SuppressWarnings("UnusedVariable")
    private boolean theDefault;

    McaParameters mca() {
        return new McaParameters(mcaNamesAndValues, System.getenv());
    }

    /** Gives one warning for all of them. */
    void warn() {
        List<String> parts = new ArrayList<>();
        List<String> advice = mca().advice();
        if (!advice.isEmpty()) {
            parts.add("--mca is Open MPI's and has no effect: " + String.join("; ", advice));
        }
        List<String> unread = mca().unreadVariables();
        if (!unread.isEmpty()) {
            parts.add("ranks are placed without regard to " + String.join(", ", unread)
                    + ": use --map-by, --bind-to, --cpu-set or --rankfile");
        }
        if (prefix != null) {
            parts.add("--prefix has no effect: every host needs jmpi at the launcher's path");
        }
        if (verbose) {
            parts.add("--verbose has no effect: see --display-map and --stats");
        }
        if (displayAllocation) {
            parts.add("--display-allocation has no effect: use --display-map");
        }
        if (!parts.isEmpty()) {
            Commands.warn(String.join(". ", parts));
        }
    }
}
