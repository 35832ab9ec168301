package io.jmpi.it.bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How each library is started.
 *
 * @param root the checkout
 * @param cache holds a conda environment for each C library
 * @param twins holds the C twin, built for each of them
 * @param cpus the two processors that every job gets
 */
record Lineup(Path root, Path cache, Path twins, List<Integer> cpus) {
    static final String OPEN_MPI = "Open MPI";
    static final String MPICH = "MPICH";

    /**
     * The ranks share both processors, and the kernel spreads them. A JVM bound to one would have to compile and
     * collect garbage on the core where it spins.
     */
    Contender jmpi(Case race) {
        List<String> command = new ArrayList<>(List.of("taskset", "-c", cpus.get(0) + "," + cpus.get(1)));
        command.addAll(List.of(root.resolve("bin/jmpi").toString(), "bench"));
        command.addAll(race.arguments(race.memory()));
        command.add("--csv");
        return switch (race.route()) {
            case SM -> new Contender("jmpi", "sm", command, Map.of("JMPI_TRANSPORT", "sm"));
            case OFI_TCP ->
                new Contender(
                        "jmpi",
                        "ofi/tcp",
                        command,
                        Map.of(
                                "JMPI_TRANSPORT", "ofi",
                                "JMPI_PROVIDER", "tcp",
                                "JMPI_LIBFABRIC",
                                        cache.resolve("mpich/lib/libfabric.so.1")
                                                .toString()));
            case TCP -> new Contender("jmpi", "tcp", command, Map.of("JMPI_TRANSPORT", "tcp"));
        };
    }

    /** Every setting that is a library's best at some size. The races find out which. */
    List<Contender> rivals(Case race) {
        return switch (race.route()) {
            case SM ->
                List.of(
                        openMpi(race, "sm, single copy", "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_smsc=cma"),
                        openMpi(race, "sm, two copies", "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_smsc=^cma"),
                        openMpi(
                                race,
                                "UCX",
                                "OMPI_MCA_pml=ucx UCX_TLS=self,sm"
                                        + " OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any"),
                        mpich(
                                race,
                                "shm, single copy",
                                "MPIR_CVAR_CH4_NETMOD=ucx UCX_TLS=self,sm MPIR_CVAR_CH4_CMA_ENABLE=1"),
                        mpich(
                                race,
                                "shm, two copies",
                                "MPIR_CVAR_CH4_NETMOD=ucx UCX_TLS=self,sm MPIR_CVAR_CH4_CMA_ENABLE=0"),
                        mpich(race, "UCX", "MPIR_CVAR_CH4_NETMOD=ucx UCX_TLS=self,sm MPIR_CVAR_NOLOCAL=1"));
            case OFI_TCP ->
                List.of(
                        // Open MPI cannot enable an endpoint of the tcp provider unless rxm is layered over it.
                        openMpi(
                                race,
                                "tcp;ofi_rxm",
                                "OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi OMPI_MCA_btl=self FI_PROVIDER=tcp;ofi_rxm"
                                        + " OMPI_MCA_opal_common_ofi_provider_include=tcp;ofi_rxm"),
                        mpich(race, "tcp", "MPIR_CVAR_CH4_NETMOD=ofi MPIR_CVAR_NOLOCAL=1 FI_PROVIDER=tcp"));
            // MPICH has no sockets of its own.
            case TCP ->
                List.of(openMpi(race, "tcp", "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo"));
        };
    }

    private Contender openMpi(Case race, String setting, String variables) {
        List<String> command = mpiexec("openmpi", race, "--allow-run-as-root", "--bind-to", "none");
        return new Contender(OPEN_MPI, setting, command, environment(variables));
    }

    private Contender mpich(Case race, String setting, String variables) {
        List<String> command = mpiexec("mpich", race, "-launcher", "fork", "-hosts", "127.0.0.1");
        return new Contender(MPICH, setting, command, environment(variables));
    }

    /** Binds each rank to its own processor, in a way that both launchers understand. */
    private List<String> mpiexec(String library, Case race, String... options) {
        List<String> command = new ArrayList<>();
        command.add(cache.resolve(library).resolve("bin/mpiexec").toString());
        command.addAll(List.of(options));
        for (int cpu : cpus) {
            command.addAll(List.of("-n", "1", "taskset", "-c", Integer.toString(cpu)));
            command.add(twins.resolve(library).toString());
            command.addAll(race.arguments(race.memoryInC()));
            command.add(":");
        }
        command.removeLast();
        return command;
    }

    private static Map<String, String> environment(String assignments) {
        Map<String, String> variables = new HashMap<>();
        for (String assignment : assignments.split(" ")) {
            String[] sides = assignment.split("=", 2);
            variables.put(sides[0], sides[1]);
        }
        return variables;
    }
}
