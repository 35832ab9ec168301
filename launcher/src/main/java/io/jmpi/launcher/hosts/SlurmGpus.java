package io.jmpi.launcher.hosts;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.launcher.base.LaunchException;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Makes an agent's step ask for all of its job's GPUs on its node. Before 23.11, Slurm gives a step that names no GPUs
 * the job's own request, which for {@code --gpus-per-task} is too little and for {@code --gpus} too much. No variable
 * has the count of each node, so {@code scontrol} is asked, once the first agent is to start. Thread-safe.
 */
public final class SlurmGpus {
    private static final Pattern VERSION = Pattern.compile("(\\d{2})\\.(\\d{2})");
    private static final int FIRST_WITH_EXTERNAL_LAUNCHER = 2311;

    /** As in {@code Nodes=n[1-2] CPU_IDs=0-3 Mem=0 GRES=gpu:a100:2(IDX:0-1)}. */
    private static final Pattern NODES = Pattern.compile("(?m)^\\h+Nodes=(\\S+) CPU_IDs=.* GRES=(\\S*)");

    private static final Pattern GPUS = Pattern.compile("(?:^|,)gpu(?::[^:(,]+)?:(\\d{1,6})\\(");

    private final Map<String, String> environment;
    private @Nullable Map<String, Integer> byNode;

    public SlurmGpus(Map<String, String> environment) {
        this.environment = environment;
    }

    /** The options for {@code srun}, of which most jobs need none. */
    public synchronized List<String> optionsFor(Host host) {
        if (byNode == null) {
            boolean inherits = (Allocation.isSet(environment, "SLURM_GPUS")
                            || Allocation.isSet(environment, "SLURM_GPUS_PER_TASK"))
                    && copiesRequests(scontrol("scontrol", "--version"));
            String job = environment.getOrDefault("SLURM_JOB_ID", "");
            byNode = inherits ? parse(scontrol("scontrol", "--details", "show", "job", job)) : Map.of();
        }
        Integer count = byNode.get(host.name());
        // Slurm would refuse --gpus-per-node with more than the job's smallest node has.
        return count == null ? List.of() : List.of("--gpus=" + count);
    }

    static boolean copiesRequests(String version) {
        Matcher parts = VERSION.matcher(version);
        return parts.find() && Integer.parseInt(parts.group(1) + parts.group(2)) < FIRST_WITH_EXTERNAL_LAUNCHER;
    }

    static Map<String, Integer> parse(String job) {
        Map<String, Integer> counts = new HashMap<>();
        for (Matcher line = NODES.matcher(job); line.find(); ) {
            int count = GPUS.matcher(line.group(2))
                    .results()
                    .mapToInt(type -> Integer.parseInt(type.group(1)))
                    .sum();
            NodeList.names(line.group(1)).forEach(node -> counts.putIfAbsent(node, count));
        }
        return counts;
    }

    private static String scontrol(String... command) {
        String failure = "cannot find the job's GPUs with '" + String.join(" ", command) + "' (%s); make that work,"
                + " or ask for GPUs with --gpus-per-node";
        try {
            Process process =
                    new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            int exitCode = process.onExit().join().exitValue();
            if (exitCode != 0) {
                throw new LaunchException(failure.replace("%s", "it exited with code " + exitCode));
            }
            return output;
        } catch (IOException e) {
            throw new LaunchException(failure.replace("%s", String.valueOf(e.getMessage())), e);
        }
    }
}
