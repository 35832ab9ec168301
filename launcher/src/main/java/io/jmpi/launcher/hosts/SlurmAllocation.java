package io.jmpi.launcher.hosts;

import io.jmpi.launcher.base.LaunchException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Reads the nodes that {@code salloc} or {@code sbatch} has granted. A node has a slot for each of its tasks. */
public final class SlurmAllocation {
    static final String NODES = "SLURM_JOB_NODELIST";

    private static final String TASKS = "SLURM_TASKS_PER_NODE";
    private static final String CPUS = "SLURM_JOB_CPUS_PER_NODE";

    private SlurmAllocation() {}

    public static boolean isPresent(Map<String, String> environment) {
        return !environment.getOrDefault(NODES, "").isEmpty();
    }

    public static HostPool read(Map<String, String> environment) {
        List<Host> hosts = parse(
                environment,
                NODES,
                list -> NodeList.names(list).stream()
                        .map(name -> new Host(name, null))
                        .toList());
        String counter = environment.containsKey(TASKS) ? TASKS : CPUS;
        List<Integer> slots = environment.containsKey(counter) ? parse(environment, counter, NodeList::counts) : null;
        if (slots != null && slots.size() != hosts.size()) {
            throw new LaunchException(NODES + " has " + hosts.size() + " nodes but " + counter + " has counts for "
                    + slots.size() + "; name the hosts with --host");
        }
        HostPool pool = new HostPool("the Slurm allocation");
        for (int i = 0; i < hosts.size(); i++) {
            pool.add(new HostEntry(
                    hosts.get(i), slots == null ? 1 : slots.get(i), slots != null, HostEntry.UNLIMITED, counter));
        }
        return pool;
    }

    private static <T> T parse(Map<String, String> environment, String variable, Function<String, T> parser) {
        try {
            return parser.apply(environment.getOrDefault(variable, ""));
        } catch (IllegalArgumentException e) {
            throw new LaunchException(
                    "cannot use " + variable + ": " + e.getMessage() + "; name the hosts with --host", e);
        }
    }
}
