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
 * @param spots by rank
 */
record JobPlan(LaunchOptions options, List<AppContext> tasks, List<Spot> spots) {
    /** One program of the command line. */
    record Part(ProgramOptions options, Program program) {}

    /** A rank's host, and the index of its task. */
    record Spot(Host host, int task) {}

    static JobPlan of(LaunchOptions options, List<Part> parts) {
        if (!options.mcaNamesAndValues.isEmpty()) {
            Commands.warn(McaAdvice.on(options.mcaNamesAndValues));
        }
        Map<String, String> variables = forwardedVariables();
        variables.putAll(ProgramOptions.parse(options.exports));
        variables.putAll(options.first.variables());
        List<AppContext> tasks = new ArrayList<>();
        for (Part part : parts) {
            tasks.add(task(options, part, tasks.isEmpty() ? Map.of() : part.options.variables(), variables));
        }
        return new JobPlan(options, tasks, new JobMapper(options).of(parts));
    }

    /** With the options' default number of ranks, even in a Slurm allocation. */
    static JobPlan onThisHost(LaunchOptions options, Program program) {
        AppContext task = task(options, new Part(options.first, program), Map.of(), Map.of());
        return new JobPlan(
                options, List.of(task), Collections.nCopies(options.defaultRanks, new Spot(Host.LOCALHOST, 0)));
    }

    int size() {
        return spots.size();
    }

    private static AppContext task(
            LaunchOptions options, Part part, Map<String, String> own, Map<String, String> common) {
        Map<String, String> variables = new HashMap<>(common);
        variables.putAll(own);
        variables.putAll(part.options.ownVariables());
        Path directory = part.options.directory == null ? options.first.directory : part.options.directory;
        return new AppContext(
                RankSettings.apply(options, part.program, variables),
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
