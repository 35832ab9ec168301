package io.jmpi.launcher;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.hosts.Mapper;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that say how to run a job, whatever its programs. */
@Command(sortOptions = false)
final class LaunchOptions {
    @Mixin
    final ProgramOptions first = new ProgramOptions();

    @Option(
            names = {"--hostfile", "--machinefile", "-f"},
            paramLabel = "FILE",
            description = "Where to run: a line such as \"node1 slots=4\" for each host.")
    @Nullable
    Path hostFile;

    @Option(
            names = {"-N", "--ppn", "--npernode"},
            paramLabel = "N",
            description = "The number of ranks on each host.")
    private @Nullable Integer perHost;

    @Option(
            names = "--map-by",
            paramLabel = "slot|node",
            description = "Fill one host after the other (the default), or deal ranks out in turn.")
    private String mapping = "slot";

    @Option(names = "--bind-to", paramLabel = "none|core", description = "Pin each rank to a core. Default: none.")
    private String binding = "none";

    @Option(names = "--genv", paramLabel = "NAME VALUE", description = "Set a variable for all ranks.")
    List<String> exports = new ArrayList<>();

    @Option(names = "--oversubscribe", description = "Allow more ranks than slots.")
    private boolean oversubscribe;

    @Option(
            names = "--rsh",
            paramLabel = "COMMAND",
            description = "The remote shell, with its options. Default: ssh, or srun in a Slurm allocation.")
    @Nullable
    String remoteShell;

    @Option(
            names = "--transport",
            paramLabel = "LIST",
            description = "The transports to use, from sm, ofi and tcp. Default: the fastest that reaches each peer.")
    @Nullable
    String transport;

    @Option(names = "--provider", paramLabel = "NAME", description = "The libfabric provider, such as efa or tcp.")
    @Nullable
    String provider;

    @Option(names = "--tag-output", description = "Begin each line of output with its rank and stream.")
    boolean tagOutput;

    @Option(
            names = "--output-filename",
            paramLabel = "FOLDER",
            description = "Also write each rank's output to FOLDER/rank.N/stdout and stderr.")
    @Nullable
    Path outputFolder;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description = "After this long, print what each rank waits for and end the job with code 124.")
    private @Nullable String timeoutSeconds;

    @Option(names = "--trace", paramLabel = "FILE", description = "Write a timeline of all ranks' calls, for Perfetto.")
    @Nullable
    Path traceFile;

    @Option(
            names = "--stats",
            description = "Have each rank print its time in calls, and its bytes by peer and method.")
    boolean stats;

    @Option(names = "--dry-run", description = "Print a line \"RANK HOST\" for each rank, and start none.")
    boolean dryRun;

    @Option(names = "--allow-run-as-root", hidden = true)
    @SuppressWarnings("UnusedVariable") // Root needs no permission.
    private boolean allowRoot;

    @Option(
            names = {"--mca", "--gmca", "--prtemca"},
            arity = "2",
            hidden = true)
    List<String> mcaNamesAndValues = new ArrayList<>();

    /** For a job on this host, if no option says how many. */
    final int defaultRanks;

    LaunchOptions(int defaultRanks) {
        this.defaultRanks = defaultRanks;
    }

    Mapper mapper() {
        Matcher parts = Pattern.compile("(?:slot|core|(node)|ppr:(\\d{1,9}):node)(:oversubscribe)?")
                .matcher(mapping.toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new LaunchException("--map-by takes slot, node or ppr:N:node, not '" + mapping + "'");
        }
        return new Mapper(
                parts.group(2) == null ? perHost : Integer.valueOf(parts.group(2)),
                parts.group(1) != null,
                oversubscribe || parts.group(3) != null);
    }

    boolean bindsToCores() {
        return switch (binding.toLowerCase(Locale.ROOT)) {
            case "core" -> true;
            case "none" -> false;
            default -> throw new LaunchException("--bind-to takes none or core, not '" + binding + "'");
        };
    }

    @Nullable
    Duration timeout() {
        if (timeoutSeconds == null) {
            return null;
        }
        double seconds =
                timeoutSeconds.matches("[0-9]*\\.?[0-9]+([eE][0-9]+)?") ? Double.parseDouble(timeoutSeconds) : 0;
        if (seconds == 0) {
            throw new LaunchException("--timeout takes a number of seconds above 0, not " + timeoutSeconds);
        }
        return Duration.ofNanos((long) (seconds * 1e9));
    }
}
