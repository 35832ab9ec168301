package io.jmpi.launcher;

import io.jmpi.runtime.settings.Setting;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The options that say how to run a job, whatever its program. */
@Command(sortOptions = false)
final class LaunchOptions {
    @Option(
            names = {"-n", "-np"},
            paramLabel = "N",
            description = "The number of ranks, which may exceed the number of cores.")
    private @Nullable Integer ranks;

    @Option(
            names = "--host",
            paramLabel = "HOST[:SLOTS],...",
            description = "Where to run. Only this host can be named.")
    private @Nullable String hosts;

    @Option(
            names = "--transport",
            paramLabel = "LIST",
            description = "The transports to use, such as sm or sm,ofi. Default: the fastest that reaches each peer.")
    private @Nullable String transport;

    @Option(names = "--provider", paramLabel = "NAME", description = "The libfabric provider, such as tcp or shm.")
    private @Nullable String provider;

    @Option(
            names = "-x",
            paramLabel = "NAME[=VALUE]",
            description = "Set a variable for the ranks, which also inherit this environment. May be repeated.")
    private List<String> exports = new ArrayList<>();

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "End the job after this long, with code 124.")
    private @Nullable Double timeoutSeconds;

    @Option(names = "--dry-run", description = "Print a line \"RANK HOST\" for each rank, and start none.")
    private boolean dryRun;

    private final int defaultRanks;

    /** A job gets {@code defaultRanks} if neither {@code -n} nor {@code --host} says how many. */
    LaunchOptions(int defaultRanks) {
        this.defaultRanks = defaultRanks;
    }

    /** Each rank's host. */
    List<String> placement() {
        return Placement.of(hosts, ranks, defaultRanks);
    }

    boolean dryRun() {
        return dryRun;
    }

    @Nullable
    Duration timeout() {
        if (timeoutSeconds == null) {
            return null;
        }
        if (!(timeoutSeconds > 0)) {
            throw new LaunchException("--timeout takes a number of seconds above 0, not " + timeoutSeconds);
        }
        return Duration.ofNanos((long) (timeoutSeconds * 1e9));
    }

    /** The settings that options give. */
    Map<Setting<?>, String> settings() {
        Map<Setting<?>, String> settings = new LinkedHashMap<>();
        if (transport != null) {
            settings.put(Setting.TRANSPORT, transport);
        }
        if (provider != null) {
            settings.put(Setting.PROVIDER, provider);
        }
        return settings;
    }

    /** The variables that {@code -x} sets. A bare name needs no action, since ranks inherit every variable. */
    Map<String, String> variables() {
        Map<String, String> variables = new LinkedHashMap<>();
        for (String export : exports) {
            int equals = export.indexOf('=');
            String name = equals < 0 ? export : export.substring(0, equals);
            if (!name.matches("[A-Za-z_][\\w.]*")) {
                throw new LaunchException("-x takes NAME or NAME=VALUE, and '" + name + "' is no variable's name");
            }
            if (equals >= 0) {
                variables.put(name, export.substring(equals + 1));
            } else if (System.getenv(name) == null) {
                System.err.println("jmpirun: warning: -x " + name + " has no effect, since that variable is not set");
            }
        }
        return variables;
    }
}
