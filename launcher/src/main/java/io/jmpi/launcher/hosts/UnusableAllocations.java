package io.jmpi.launcher.hosts;

import io.jmpi.launcher.base.LaunchException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Recognises the systems whose hosts jmpirun cannot use, so that their jobs do not land on one host unnoticed. */
final class UnusableAllocations {
    private static final String NAME_THEM = "name the hosts with --host or --hostfile";
    private static final String PLAIN_JAVA = "run plain java on every host, where Mpi.init() forms one job";
    private static final String BATCH_NODES = "AWS_BATCH_JOB_NUM_NODES";

    private static final List<Sign> OTHER_SYSTEMS = List.of(
            new Sign("FLUX_URI", false, "a Flux instance", "use flux run with plain java, or " + NAME_THEM),
            new Sign("COBALT_NODEFILE", false, "a Cobalt job", "give --hostfile \"$COBALT_NODEFILE\""),
            new Sign("LOADL_HOSTFILE", false, "a LoadLeveler job", "give --hostfile \"$LOADL_HOSTFILE\""),
            new Sign("OAR_NODEFILE", false, "an OAR job", "give --hostfile \"$OAR_NODEFILE\" --rsh oarsh"),
            new Sign("PJM_O_NODEINF", false, "a job of Fujitsu's scheduler", NAME_THEM),
            new Sign("_CONDOR_NPROCS", true, "a parallel job of HTCondor's", NAME_THEM),
            new Sign("SLURM_HET_SIZE", true, "a heterogeneous Slurm job", "use srun --mpi=pmix with plain java"));

    /** These matter only if nothing lists any hosts. */
    private static final List<Sign> JOBS_WITHOUT_HOSTS = List.of(
            new Sign("SLURM_JOB_NUM_NODES", true, "a Slurm job without SLURM_JOB_NODELIST", NAME_THEM),
            new Sign("PBS_JOBID", false, "a PBS job without PBS_NODEFILE", NAME_THEM),
            new Sign("LSB_JOBID", false, "an LSF job without LSB_MCPU_HOSTS", NAME_THEM),
            new Sign("NHOSTS", true, "a Grid Engine job without PE_HOSTFILE", NAME_THEM),
            new Sign("K_MPI_JOB_ROLE", false, "a pod of an MPIJob without a host file", NAME_THEM),
            new Sign("WORLD_SIZE", true, "one of several tasks of another launcher", PLAIN_JAVA));

    /**
     * A variable that gives a system away.
     *
     * @param isCount whether it does so only with a value above 1
     */
    private record Sign(String variable, boolean isCount, String what, String cure) {
        boolean isIn(Map<String, String> environment) {
            return isCount ? isSeveral(environment, variable) : Allocation.isSet(environment, variable);
        }
    }

    private UnusableAllocations() {}

    /** Warns of each, and throws where every host would otherwise run a job of its own. */
    static void report(Map<String, String> environment, boolean hasHosts, Consumer<String> warnings) {
        if (!hasHosts && isSeveral(environment, BATCH_NODES)) {
            throw new LaunchException("this is one node of an AWS Batch job (" + BATCH_NODES + " says so), which lists"
                    + " no hosts for jmpirun; " + PLAIN_JAVA + ", or " + NAME_THEM);
        }
        String result = hasHosts ? "jmpirun may miss some of its hosts" : "all ranks run on this host";
        for (List<Sign> signs : hasHosts ? List.of(OTHER_SYSTEMS) : List.of(OTHER_SYSTEMS, JOBS_WITHOUT_HOSTS)) {
            for (Sign sign : signs) {
                if (sign.isIn(environment)) {
                    warnings.accept("this is " + sign.what + " (" + sign.variable + " says so), but " + result + "; "
                            + sign.cure);
                }
            }
        }
    }

    private static boolean isSeveral(Map<String, String> environment, String variable) {
        return environment.getOrDefault(variable, "").strip().matches("[2-9]|[1-9]\\d+");
    }
}
