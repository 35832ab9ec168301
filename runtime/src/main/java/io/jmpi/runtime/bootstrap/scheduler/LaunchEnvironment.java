package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.settings.Settings;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The variables by which a launcher tells a process its place in a job. */
public final class LaunchEnvironment {
    private static final String OPEN_MPI_TASKS = "OMPI_COMM_WORLD_SIZE";
    private static final String PMI_TASKS = "PMI_SIZE";

    /** The count for a step, since SLURM_NTASKS is also set in a batch script, which is one process. */
    private static final String SLURM_TASKS = "SLURM_STEP_NUM_TASKS";

    /** jmpirun sets Open MPI's variables too, for scripts. This one shows that they are its own. */
    private static final String JMPIRUN_MARK = "JMPI_LOCAL_SIZE";

    private static final String BY_VARIABLES = "set RANK, WORLD_SIZE, MASTER_ADDR, MASTER_PORT and JMPI_SECRET";

    /** A variable, the launcher that sets it, and how to make that launcher offer what jmpi needs. */
    private static final String[][] FOREIGN_TASK_COUNTS = {
        {OPEN_MPI_TASKS, "Open MPI's mpirun", "let its PMIX_ variables reach the JVM"},
        {SLURM_TASKS, "srun", "use srun --mpi=pmi2 or srun --mpi=pmix"},
        {PMI_TASKS, "mpiexec", "let its PMI_FD or PMI_PORT reach the JVM"},
        {"FLUX_JOB_SIZE", "flux run", "use its option -o pmi=simple, and let PMI_FD reach the JVM"},
        {"MV2_COMM_WORLD_SIZE", "MVAPICH's mpirun_rsh", "use MVAPICH's mpiexec"},
        {"JSM_NAMESPACE_SIZE", "jsrun", "let its PMIX_ variables reach the JVM"},
        {"PALS_LOCAL_SIZE", "the mpiexec of HPE's PALS", "use its option --pmi=pmix"},
        {"_CONDOR_NPROCS", "HTCondor", BY_VARIABLES},
        {"PET_NNODES", "Kubeflow", "start the JVM with torchrun --no-python, or " + BY_VARIABLES},
    };

    private LaunchEnvironment() {}

    public static int rank(Map<String, String> environment) {
        String rank = environment.get(JobUri.RANK_VARIABLE);
        try {
            return Integer.parseInt(rank);
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(
                    JobUri.TICKET_VARIABLE + " is set but " + JobUri.RANK_VARIABLE + " is " + rank
                            + "; both are for jmpirun to set",
                    e);
        }
    }

    /**
     * The launcher other than jmpirun that started this process, or null if it is alone. Launchers nest, and each
     * passes on the variables of those around it, so the ones that are usually innermost come first. A single task is
     * left alone, since it may be an interactive shell that runs many programs.
     */
    public static @Nullable ExternalLauncher externalLauncher(Map<String, String> environment, Settings settings) {
        Variables variables = new Variables(environment);
        boolean ranked = variables.has("RANK") && variables.has("WORLD_SIZE");
        boolean pmix = variables.has("PMIX_NAMESPACE") && variables.has("PMIX_RANK");
        if (ranked && variables.has("TORCHELASTIC_RUN_ID")) {
            return variables.is("WORLD_SIZE", "1") ? null : torchrun(variables);
        }
        if (pmix && variables.has(OPEN_MPI_TASKS) && !variables.has(JMPIRUN_MARK)) {
            return variables.is(OPEN_MPI_TASKS, "1") ? null : SchedulerLaunch.pmix(settings);
        }
        if (variables.has("PMI_FD")) {
            return variables.is(PMI_TASKS, "1") ? null : SchedulerLaunch.pmiDescriptor(variables);
        }
        if (variables.has("PMI_PORT")) {
            return SchedulerLaunch.pmiPort(variables);
        }
        if (pmix) {
            return variables.is(SLURM_TASKS, "1") ? null : SchedulerLaunch.pmix(settings);
        }
        if (ranked && !variables.is("WORLD_SIZE", "1")) {
            return torchrun(variables);
        }
        refuseSeveralTasks(environment);
        return ranked ? null : cloudJob(variables);
    }

    private static ExternalLauncher torchrun(Variables variables) {
        return new SharedSecretLaunch(MeetingPoint.ofTorchrun(variables), variables);
    }

    /** These services run one container on each host, so any other launcher lies inside them. */
    private static @Nullable ExternalLauncher cloudJob(Variables variables) {
        if (variables.has(MeetingPoint.BATCH_NODES) && !variables.is(MeetingPoint.BATCH_NODES, "1")) {
            return new SharedSecretLaunch(MeetingPoint.ofAwsBatch(variables), variables);
        }
        SageMakerHosts training = SageMakerHosts.find(variables.environment());
        return training == null
                ? null
                : new SharedSecretLaunch(MeetingPoint.ofSageMaker(training, variables), variables);
    }

    /** Keeps the N tasks of another launcher from silently becoming N jobs of one rank. */
    private static void refuseSeveralTasks(Map<String, String> environment) {
        if (environment.containsKey(JMPIRUN_MARK) && isSeveral(environment.get(OPEN_MPI_TASKS))) {
            throw new MpiException("jmpirun started this process as one of " + environment.get(OPEN_MPI_TASKS)
                    + " ranks, but " + JobUri.TICKET_VARIABLE + " has not reached it; pass every JMPI_ variable on to"
                    + " the JVM, or unset " + OPEN_MPI_TASKS + " to run it alone");
        }
        for (String[] launcher : FOREIGN_TASK_COUNTS) {
            String tasks = environment.get(launcher[0]);
            if (isSeveral(tasks)) {
                throw new MpiException(launcher[1] + " started " + tasks + " tasks (" + launcher[0]
                        + " says so) but gave them no way to find each other; " + launcher[2]
                        + ", or start the program with jmpirun -n " + tasks);
            }
        }
    }

    private static boolean isSeveral(@Nullable String count) {
        try {
            return count != null && Integer.parseInt(count.strip()) > 1;
        } catch (NumberFormatException notACount) {
            return false;
        }
    }
}
