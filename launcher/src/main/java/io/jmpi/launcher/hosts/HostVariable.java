package io.jmpi.launcher.hosts;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A variable by which another MPI's launcher is given its hosts. Kubeflow's MPI operator sets those of the MPI that a
 * job names.
 *
 * @param isList whether it holds the hosts themselves, and not the path of a host file
 */
public record HostVariable(String variable, boolean isList, Mpi mpi) {
    private static final List<HostVariable> ALL = List.of(
            new HostVariable("OMPI_MCA_orte_default_hostfile", false, Mpi.OPEN_MPI),
            new HostVariable("PRTE_MCA_prte_default_hostfile", false, Mpi.OPEN_MPI),
            new HostVariable("OMPI_MCA_orte_default_dash_host", true, Mpi.OPEN_MPI),
            new HostVariable("PRTE_MCA_prte_default_dash_host", true, Mpi.OPEN_MPI),
            new HostVariable("HYDRA_HOST_FILE", false, Mpi.MPICH),
            new HostVariable("I_MPI_HYDRA_HOST_FILE", false, Mpi.INTEL_MPI));

    /** An MPI, with the variables that go with its hosts. Of each kind, the first that is set counts. */
    public enum Mpi {
        OPEN_MPI(
                "OMPI_MCA_orte_set_default_slots PRTE_MCA_prte_set_default_slots",
                "OMPI_MCA_plm_rsh_agent PRTE_MCA_plm_ssh_agent",
                "OMPI_MCA_plm_rsh_args PRTE_MCA_plm_ssh_args"),
        /** Kubeflow sets the last variable, though MPICH itself reads only the one before it. */
        MPICH("", "HYDRA_LAUNCHER HYDRA_BOOTSTRAP", "HYDRA_LAUNCHER_EXTRA_ARGS HYDRA_LAUNCH_EXTRA_ARGS"),
        INTEL_MPI("I_MPI_PERHOST", "I_MPI_HYDRA_BOOTSTRAP", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS");

        private final String defaultSlots;
        private final String remoteShell;
        private final String shellArguments;

        Mpi(String defaultSlots, String remoteShell, String shellArguments) {
            this.defaultSlots = defaultSlots;
            this.remoteShell = remoteShell;
            this.shellArguments = shellArguments;
        }
    }

    /** Those that name hosts. Open MPI takes the value {@code none} for unset. */
    public static List<HostVariable> setIn(Map<String, String> environment) {
        return ALL.stream()
                .filter(each -> Allocation.isSet(environment, each.variable))
                .filter(each -> !"none".equals(environment.get(each.variable)))
                .toList();
    }

    /** The remote shell that this MPI has been told to use in place of ssh, or else empty. */
    public String otherShell(Map<String, String> environment) {
        String shell = first(mpi.remoteShell, environment);
        return shell.matches("(\\S*/)?ssh(\\s*:.*)?") ? "" : shell;
    }

    /** What this MPI would add to ssh's command line. Slurm puts arguments for srun in the same variables. */
    public String sshArguments(Map<String, String> environment) {
        return otherShell(environment).isEmpty() ? first(mpi.shellArguments, environment) : "";
    }

    HostPool read(Map<String, String> environment) {
        HostPool pool = isList
                ? HostPool.ofList(environment.getOrDefault(variable, ""), variable)
                : Allocation.file(environment, variable);
        // Other values, such as "cores", leave the count open, and the hosts then take any number of ranks.
        String slots = first(mpi.defaultSlots, environment);
        return slots.matches("[1-9]\\d{0,3}") ? pool.withStatedSlots(Integer.parseInt(slots), variable) : pool;
    }

    private static String first(String variables, Map<String, String> environment) {
        return Stream.of(variables.split(" ", -1))
                .map(name -> environment.getOrDefault(name, "").strip())
                .filter(value -> !value.isEmpty())
                .findFirst()
                .orElse("");
    }
}
