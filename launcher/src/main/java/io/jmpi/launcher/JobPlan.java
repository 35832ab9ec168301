package io.jmpi.launcher;

import io.jmpi.launcher.hosts.Host;
import io.jmpi.launcher.program.AppContext;
import io.jmpi.runtime.jvm.Program;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a command line asks for: which rank runs what, and where.
 *
 * @param locations by rank
 */
record JobPlan(LaunchOptions options, List<AppContext> apps, List<RankLocation> locations) {
    /** One program of the command line. */
    record AppSpec(ProgramOptions options, Program program) {}

    /** A rank's host, and the index of its app context. */
    record RankLocation(Host host, int app) {}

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
