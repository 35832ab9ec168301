package io.jmpi.launcher;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.placement.Policy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The options that say where ranks run. The hidden ones are Open MPI's other spellings of those that are shown. */
@Command(sortOptions = false)
final class PlacementOptions {
    @Option(
            names = {"--hostfile", "--machinefile", "--default-hostfile", "-f"},
            paramLabel = "FILE",
            description = "Where to run: a line such as \"node1 slots=4\" for each host.")
    private @Nullable Path hostFile;

    @Option(
            names = {"-N", "--ppn", "--npernode", "--perhost"},
            paramLabel = "N",
            description = "The number of ranks on each host.")
    private @Nullable Integer perHost;

    @Option(
            names = "--map-by",
            paramLabel = "POLICY",
            description = "How to share ranks out: slot (the default), node, an object such as socket, numa or core, or"
                    + " ppr:N:OBJECT. Add :PE=N to bind each rank to N cores.")
    private @Nullable String mapBy;

    @Option(
            names = "--rank-by",
            paramLabel = "POLICY",
            description = "How to number the ranks: slot, node, fill, span, or an object.")
    private @Nullable String rankBy;

    @Option(
            names = "--bind-to",
            paramLabel = "OBJECT",
            description = "Bind each rank to its hwthread, core, l3cache, numa or socket, or none. Default: none, or"
                    + " the object of --map-by.")
    private @Nullable String bindTo;

    @Option(
            names = {"--rankfile", "-rf"},
            paramLabel = "FILE",
            description = "Each rank's host and cores, in lines such as \"rank 0=node1 slot=0-3\".")
    private @Nullable Path rankFile;

    @Option(
            names = {"--cpu-set", "--cpu-list"},
            paramLabel = "CORES",
            description = "Use only these cores of each host, such as 0-7,16.")
    private @Nullable String coreList;

    @Option(names = "--use-hwthread-cpus", description = "Count hardware threads as cores.")
    private boolean countsThreads;

    @Option(names = "--oversubscribe", description = "Allow more ranks than slots.")
    private boolean oversubscribe;

    @Option(names = "--display-map", description = "Print each host's ranks and their cores before the job starts.")
    boolean displayMap;

    @Option(names = "--report-bindings", description = "Print each rank's cores on stderr.")
    boolean reportBindings;

    @Option(names = "--nooversubscribe", hidden = true)
    private boolean noOversubscribe;

    @Option(
            names = {"--cpus-per-proc", "--cpus-per-rank"},
            hidden = true)
    private @Nullable String coresPerRank;

    @Option(names = "--npersocket", hidden = true)
    private @Nullable String perSocket;

    @Option(names = "--pernode", hidden = true)
    private boolean onePerHost;

    @Option(names = "--bynode", hidden = true)
    private boolean byNode;

    @Option(names = "--byslot", hidden = true)
    private boolean bySlot;

    @Option(names = "--bind-to-core", hidden = true)
    private boolean toCore;

    @Option(names = "--bind-to-socket", hidden = true)
    private boolean toSocket;

    @Option(names = "--display", hidden = true, split = ",")
    private List<String> displays = new ArrayList<>();

    @Nullable
    Path hostFile(McaParameters mca) {
        String named = mca.given(McaParameters.HOST_FILE);
        return hostFile == null && named != null ? Path.of(named) : hostFile;
    }

    @Nullable
    Integer perHost() {
        if (onePerHost && perHost != null && perHost != 1) {
            throw new LaunchException("--pernode and -N both say how many ranks a host takes; give one of them");
        }
        return onePerHost ? Integer.valueOf(1) : perHost;
    }

    /** An option outranks the MCA parameter that says the same. */
    Policy policy(McaParameters mca) {
        for (String display : displays) {
            switch (display) {
                case "map" -> displayMap = true;
                case "bind", "bindings" -> reportBindings = true;
                default -> throw new LaunchException("--display takes map or bind, not '" + display + "'");
            }
        }
        String mapping = one(
                "--map-by",
                mapBy,
                byNode ? "node" : null,
                bySlot ? "slot" : null,
                perSocket == null ? null : "ppr:" + perSocket + ":socket");
        String binding = one("--bind-to", bindTo, toCore ? "core" : null, toSocket ? "socket" : null);

        // A site's variables must not contradict a command line that names the ranks' cores.
        String own = or(mapping, null).toLowerCase(Locale.ROOT);
        McaParameters defaults = rankFile != null || own.contains("file=") ? mca.withoutVariables() : mca;
        boolean namesCores = coresPerRank != null || coreList != null || own.matches(".*pe(-list)?=.*");
        String defaultBinding = defaults.get(McaParameters.BIND_TO);
        if (namesCores && defaultBinding != null && !defaultBinding.matches("(?i)(core|hwthread).*")) {
            defaultBinding = mca.given(McaParameters.BIND_TO);
        }
        List<String> words = new ArrayList<>(List.of(or(mapping, defaults.get(McaParameters.MAP_BY))));
        addIf(words, oversubscribe || mca.isTrue(McaParameters.OVERSUBSCRIBE), "oversubscribe");
        addIf(words, noOversubscribe, "nooversubscribe");
        addIf(words, countsThreads, "hwtcpus");
        addIf(words, coresPerRank != null, "PE=" + coresPerRank);
        addIf(words, coreList != null, "PE-LIST=" + coreList);
        return new Policy(
                String.join(":", words),
                or(rankBy, defaults.get(McaParameters.RANK_BY)),
                or(binding, defaultBinding),
                rankFile);
    }

    private static @Nullable String one(String option, @Nullable String... spellings) {
        String chosen = null;
        for (String value : spellings) {
            if (chosen != null && value != null && !value.equals(chosen)) {
                throw new LaunchException("the options ask for both " + option + " " + chosen + " and " + option + " "
                        + value + "; keep one");
            }
            chosen = value == null ? chosen : value;
        }
        return chosen;
    }

    private static String or(@Nullable String option, @Nullable String parameter) {
        return option == null ? Objects.requireNonNullElse(parameter, "") : option;
    }

    private static void addIf(List<String> words, boolean wanted, String qualifier) {
        if (wanted) {
            words.add(qualifier);
        }
    }
}
