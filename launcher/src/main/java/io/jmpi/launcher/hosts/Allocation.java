package io.jmpi.launcher.hosts;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.runtime.bootstrap.scheduler.SageMakerHosts;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the hosts that a scheduler or an operator has granted. An environment may describe several allocations, since
 * jobs inherit variables. The first is used, and each other one that differs from it gets a warning.
 */
public final class Allocation {
    private static final Set<String> PRINTED = ConcurrentHashMap.newKeySet();

    /** One description of an allocation, and the variable or file that holds it. */
    private record Source(String name, Supplier<HostPool> reader) {}

    private Allocation() {}

    /** Null if there is no allocation that jmpi can use. Each warning goes to stderr, once. */
    public static @Nullable HostPool read(Map<String, String> environment) {
        return read(environment, warning -> {
            if (PRINTED.add(warning)) {
                System.err.println("jmpirun: warning: " + warning);
            }
        });
    }

    static @Nullable HostPool read(Map<String, String> environment, Consumer<String> warnings) {
        List<Source> sources = sources(environment);
        UnusableAllocations.report(environment, !sources.isEmpty(), warnings);
        if (sources.isEmpty()) {
            return null;
        }
        Source chosen = sources.getFirst();
        HostPool pool = chosen.reader.get();
        for (Source other : sources.subList(1, sources.size())) {
            String ignored = "the hosts come from " + chosen.name + ", and " + other.name + " is ignored: ";
            try {
                HostPool described = other.reader.get();
                if (!described.hasSameSlotsAs(pool)) {
                    warnings.accept(ignored + "it gives " + described.describe()
                            + "; unset one of the two, or name the hosts with --host or --hostfile");
                }
            } catch (LaunchException e) {
                warnings.accept(ignored + e.getMessage());
            }
        }
        return pool;
    }

    /** Whether the hosts are those of a parallel job of Grid Engine's. */
    public static boolean isGridEngine(Map<String, String> environment) {
        return !SlurmAllocation.isPresent(environment)
                && isSet(environment, "PE_HOSTFILE")
                && isSet(environment, "SGE_ROOT");
    }

    static boolean isSet(Map<String, String> environment, String variable) {
        return !environment.getOrDefault(variable, "").isBlank();
    }

    /** Schedulers come first, because a host-file variable may be left over from a login script. */
    private static List<Source> sources(Map<String, String> environment) {
        List<Source> sources = new ArrayList<>();
        if (SlurmAllocation.isPresent(environment)) {
            sources.add(new Source(SlurmAllocation.NODES, () -> SlurmAllocation.read(environment)));
        }
        for (String variable : List.of("PE_HOSTFILE", "PBS_NODEFILE")) {
            if (isSet(environment, variable)) {
                sources.add(new Source(variable, () -> slotFile(environment, variable)));
            }
        }
        String lsf = LsfAllocation.variable(environment);
        if (lsf != null) {
            sources.add(new Source(lsf, () -> LsfAllocation.read(environment, lsf)));
        }
        for (HostVariable variable : HostVariable.setIn(environment)) {
            sources.add(new Source(variable.variable(), () -> variable.read(environment)));
        }
        SageMakerHosts training = SageMakerHosts.find(environment);
        if (training != null) {
            sources.add(new Source(training.source(), () -> poolOf(training)));
        }
        return sources;
    }

    /** Reads a scheduler's file, in which a host that is only named has exactly one slot for each such line. */
    static HostPool slotFile(Map<String, String> environment, String variable) {
        return file(environment, variable).withStatedSlots(1, variable);
    }

    static HostPool file(Map<String, String> environment, String variable) {
        try {
            return HostFile.read(Path.of(environment.getOrDefault(variable, "")));
        } catch (LaunchException e) {
            throw new LaunchException(
                    "cannot use " + variable + " (unset it, or name the hosts with --host): " + e.getMessage(), e);
        }
    }

    /** SageMaker runs one command on every host, and only one of them may start the job. */
    private static HostPool poolOf(SageMakerHosts training) {
        if (training.index() != 0) {
            throw new LaunchException("this is " + training.current() + " of a SageMaker job (" + training.source()
                    + " says so), and each of its hosts would start the whole job; run jmpirun only on "
                    + training.hosts().getFirst() + " and sshd on the others, or run plain java on every host");
        }
        HostPool pool = new HostPool("the SageMaker job");
        for (String name : training.hosts()) {
            // In its containers, the kernel's name for this host may be another than SageMaker's.
            pool.add(HostLine.parse(name.equals(training.current()) ? "localhost" : name, training.source()));
        }
        return pool;
    }
}
