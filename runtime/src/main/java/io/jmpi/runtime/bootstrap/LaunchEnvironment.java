package io.jmpi.runtime.bootstrap;

import io.jmpi.MpiException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The variables by which a launcher tells a process its place in a job. */
final class LaunchEnvironment {
    static final String TICKET = "JMPI_TICKET";
    static final String RANK = "JMPI_RANK";

    /** For wrapper scripts and plain programs: ranks take the size from the ticket. */
    private static final String SIZE = "JMPI_SIZE";

    /** Slurm's is the count for a step, since SLURM_NTASKS is also set in a batch script, which is one process. */
    private static final String[][] FOREIGN_TASK_COUNTS = {
        {"OMPI_COMM_WORLD_SIZE", "Open MPI's mpirun"},
        {"SLURM_STEP_NUM_TASKS", "srun"},
        {"PMI_SIZE", "mpiexec"},
    };

    private LaunchEnvironment() {}

    static Map<String, String> of(Ticket ticket, int rank) {
        return Map.of(TICKET, ticket.reveal(), RANK, Integer.toString(rank), SIZE, Integer.toString(ticket.size()));
    }

    static int rank(Map<String, String> environment) {
        String rank = environment.get(RANK);
        try {
            return Integer.parseInt(rank);
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(
                    TICKET + " is set but " + RANK + " is " + rank + "; both are for jmpirun to set", e);
        }
    }

    /** Keeps the N tasks of another launcher from silently becoming N jobs of one rank. */
    static void refuseForeignLauncher(Map<String, String> environment) {
        for (String[] launcher : FOREIGN_TASK_COUNTS) {
            String tasks = environment.get(launcher[0]);
            if (isSeveral(tasks)) {
                throw new MpiException(launcher[1] + " started " + tasks + " tasks (" + launcher[0]
                        + " says so), which jmpi cannot join into one job; start the program with jmpirun -n " + tasks
                        + ", or form the job with Rendezvous and Mpi.join");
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
