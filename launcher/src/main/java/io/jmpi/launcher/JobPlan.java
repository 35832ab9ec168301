package io.jmpi.launcher;

import io.jmpi.launcher.hosts.Host;
import io.jmpi.launcher.node.Assignment;
import io.jmpi.launcher.node.Assignment.AppRanks;
import io.jmpi.launcher.output.Output;
import io.jmpi.launcher.program.AppContext;
import io.jmpi.launcher.program.ProgramCheck;
import io.jmpi.launcher.program.SourceCompiler;
import io.jmpi.launcher.remote.RemoteShell;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.jvm.Program;
import io.jmpi.runtime.settings.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a command line asks for: which rank runs what, and where. Making a plan checks its options and settings. */
final class JobPlan {
    /** One program of the command line. */
    record AppSpec(ProgramOptions options, Program program) {}

    /** A rank's host, and the index of its app context. */
    record RankLocation(Host host, int app) {}

    final LaunchOptions options;

    /** By rank. */
    final List<RankLocation> locations;

    final Set<Host> remoteHosts = new HashSet<>();
    final RemoteShell shell;
    final @Nullable Duration timeout;

    private final boolean bindsToCores;
    private final List<AppContext> apps;

    /** By app context. */
    private final List<Settings> settings = new ArrayList<>();

    private JobPlan(LaunchOptions options, List<AppContext> apps, List<RankLocation> locations) {
        this.options = options;
        this.apps = new ArrayList<>(apps);
        this.locations = locations;
        for (AppContext app : apps) {
            settings.add(RankSettings.resolve(app.program().jvmOptions(), app.variables()));
        }
        for (RankLocation location : locations) {
            remoteHosts.add(location.host());
        }
        remoteHosts.removeIf(Host::isLocal);
        this.shell = RemoteShell.choose(options.remoteShell, System.getenv());
        this.bindsToCores = options.bindsToCores();
        this.timeout = options.timeout();
    }

    static JobPlan of(LaunchOptions options, List<AppSpec> specs) {
        if (!options.mcaNamesAndValues.isEmpty()) {
            Commands.warn(McaAdvice.on(options.mcaNamesAndValues));
        }
        Map<String, String> variables = forwardedVariables();
        variables.putAll(ProgramOptions.parse(options.exports));
        variables.putAll(options.first.variables());
        List<AppContext> apps = new ArrayList<>();
        for (AppSpec spec : specs) {
            apps.add(app(options, spec, apps.isEmpty() ? Map.of() : spec.options.variables(), variables));
        }
        return new JobPlan(options, apps, new JobMapper(options).of(specs));
    }

    /** With the options' default number of ranks, even in a Slurm allocation. */
    static JobPlan onThisHost(LaunchOptions options, Program program) {
        AppContext app = app(options, new AppSpec(options.first, program), Map.of(), Map.of());
        return new JobPlan(
                options, List.of(app), Collections.nCopies(options.defaultRanks, new RankLocation(Host.LOCALHOST, 0)));
    }

    int size() {
        return locations.size();
    }

    /** Compiles sources, and checks the programs that run here. A login host may well lack what the others need. */
    void prepare() {
        BitSet runHere = new BitSet();
        for (RankLocation location : locations) {
            if (!remoteHosts.contains(location.host())) {
                runHere.set(location.app());
            }
        }
        for (int index = 0; index < apps.size(); index++) {
            AppContext app = apps.get(index);
            if (runHere.get(index)) {
                ProgramCheck.check(app);
                RankSettings.checkFabric(settings.get(index), app.variables());
            }
            if (app.program().form() == Program.Form.SOURCE) {
                apps.set(index, SourceCompiler.compile(app));
            }
        }
    }

    /** For messages. */
    String nameOf(int rank) {
        return "rank " + rank
                + (remoteHosts.isEmpty() ? "" : " on " + locations.get(rank).host());
    }

    /** Each host's ranks. All names for this host count as one host. */
    Map<Host, Assignment> assign(JobUri ticket) {
        Map<RankLocation, List<Integer>> ranks = new LinkedHashMap<>();
        for (int rank = 0; rank < size(); rank++) {
            RankLocation location = locations.get(rank);
            Host host = remoteHosts.contains(location.host()) ? location.host() : Host.LOCALHOST;
            ranks.computeIfAbsent(new RankLocation(host, location.app()), _ -> new ArrayList<>())
                    .add(rank);
        }
        Assignment common = new Assignment(
                ticket, bindsToCores, Output.terminals(), settings.getFirst().failureLimit(), List.of());
        Map<Host, Assignment> assignments = new LinkedHashMap<>();
        ranks.forEach((location, own) -> assignments
                .computeIfAbsent(location.host(), _ -> common.with(new ArrayList<>()))
                .shares()
                .add(new AppRanks(apps.get(location.app()), own)));
        return assignments;
    }

    private static AppContext app(
            LaunchOptions options, AppSpec spec, Map<String, String> own, Map<String, String> common) {
        Map<String, String> variables = new HashMap<>(common);
        variables.putAll(own);
        variables.putAll(spec.options.ownVariables());
        Path directory = spec.options.directory == null ? options.first.directory : spec.options.directory;
        return new AppContext(
                RankSettings.apply(options, spec.program, variables),
                (directory == null ? Path.of("") : directory).toAbsolutePath(),
                directory == null,
                variables,
                Map.of());
    }

    /** Ranks must agree on these, so they go to every host unasked. */
    private static Map<String, String> forwardedVariables() {
        Map<String, String> variables = new HashMap<>();
        for (Map.Entry<String, String> variable : System.getenv().entrySet()) {
            if (variable.getKey().startsWith("JMPI_") || variable.getKey().startsWith("FI_")) {
                variables.put(variable.getKey(), variable.getValue());
            }
        }
        return variables;
    }
}
