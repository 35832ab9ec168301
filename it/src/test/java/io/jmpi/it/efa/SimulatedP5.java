package io.jmpi.it.efa;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.efa.SimulatedEfa.Control;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A host like AWS's p5. Each of its eight PCI switches has one GPU and four simulated NICs: GPU {@code n} has {@code
 * efa_4n} to {@code efa_4n+3}. The first four are on the NUMA node of the even CPUs. A process finds its devices once,
 * so each job on such a host needs new processes.
 */
public record SimulatedP5(SimulatedEfa efa) {
    public static final int NICS = 32;
    public static final int GPUS = 8;

    private static final String ROOT = "TEST_ROOT";
    private static final String VERSION = "TEST_EFA_VERSION";
    private static final String RDMA = "TEST_EFA_RDMA";

    /** With the newest libfabric. */
    public static SimulatedP5 newest() {
        return new SimulatedP5(new SimulatedEfa(SimulatedEfa.all().getLast().version(), true));
    }

    /** In a process of such a host, once it has joined: the property that this sets would pass for a setting. */
    public static SimulatedP5 ofThisProcess() {
        System.setProperty("jmpi.test.root", System.getenv(ROOT));
        return new SimulatedP5(new SimulatedEfa(System.getenv(VERSION), Boolean.parseBoolean(System.getenv(RDMA))));
    }

    public static List<Integer> nicsBeside(int gpu) {
        return IntStream.range(4 * gpu, 4 * gpu + 4).boxed().toList();
    }

    /** Puts a command on such a host, whose GPUs have no driver. */
    public Jmpirun withoutGpus(Jmpirun command) {
        return command.env("JMPI_LIBFABRIC", efa.library().toString())
                .env("SYSFS_PATH", doubles().resolve("efa/p5").toString())
                .env(Control.CARDS.variable(), Integer.toString(NICS))
                .env(ROOT, Jmpirun.ROOT.toString())
                .env(VERSION, efa.version())
                .env(RDMA, Boolean.toString(efa.rdma()));
    }

    /**
     * Puts a command on such a host, with the stand-in drivers.
     *
     * @param gpus those that the drivers see, in their order, as in {@code 3,1,2}
     */
    public Jmpirun withGpus(String gpus, Jmpirun command) {
        return withoutGpus(command)
                .env("LD_LIBRARY_PATH", doubles().resolve("drivers").toString())
                .env("STAND_IN_GPUS", gpus);
    }

    /** The NICs on which this process has an endpoint. */
    public List<Integer> openNics() {
        return IntStream.range(0, NICS)
                .filter(nic -> efa.endpointsOn(nic) > 0)
                .boxed()
                .toList();
    }

    private static Path doubles() {
        return Jmpirun.ROOT.resolve("it/target/doubles");
    }
}
