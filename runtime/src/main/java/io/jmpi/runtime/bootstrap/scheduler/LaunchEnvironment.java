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

    /** A variable, the launcher that sets it, and how to make that launcher offer what jmpi needs. */
    private static final String[][] FOREIGN_TASK_COUNTS = {
        {OPEN_MPI_TASKS, "Open MPI's mpirun", "let its PMIX_ variables reach the JVM"},
        {SLURM_TASKS, "srun", "use srun --mpi=pmi2 or srun --mpi=pmix"},
        {PMI_TASKS, "mpiexec", "let its PMI_FD or PMI_PORT reach the JVM"},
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
            return variables.is("WORLD_SIZE", "1") ? null : new TorchrunLaunch(variables);
        }
        if (pmix && variables.has(OPEN_MPI_TASKS)) {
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
            return new TorchrunLaunch(variables);
        }
        refuseSeveralTasks(environment);
        return null;
    }

    /** Keeps the N tasks of another launcher from silently becoming N jobs of one rank. */
    private static void refuseSeveralTasks(Map<String, String> environment) {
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
