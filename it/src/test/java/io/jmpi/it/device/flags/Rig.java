package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Window;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.contract.Network;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.efa.SimulatedEfa;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;

/**
 * A provider behind a {@link Front}, and the two ways to move a payload over it.
 *
 * @param readsByRdma whether a receiver reads a long message from its sender's buffer
 */
record Rig(String name, Front front, Network network, boolean readsByRdma) {
    static final int BYTES = 300_000;

    /** The layer that registers: messages go through the MTL, and windows through the BTL. */
    enum Layer {
        MTL,
        BTL
    }

    /** The newest efa, with cards that have RDMA. */
    static Rig efa() {
        return efa(new SimulatedEfa(Libfabrics.all().getLast().version(), true));
    }

    static Rig efa(SimulatedEfa nic) {
        return of(
                nic.toString(),
                nic.library(),
                "efa",
                nic.rdma() && !nic.version().equals("1.17"));
    }

    static Rig of(Libfabrics.Installed installed, String provider) {
        return of(provider + " of " + installed, installed.library(), provider, false);
    }

    /** The default transports, which are shared memory alone, with a libfabric at hand. */
    static Rig withinHost(Libfabrics.Installed installed) {
        Front front = of(installed, "shm").front;
        return new Rig(
                "sm with " + installed,
                front,
                new Network("sm", "sm", Map.of("libfabric", front.library().toString())),
                false);
    }

    /** What jmpi logs about libfabric during a step. */
    static List<String> logOf(Runnable step) {
        List<String> log = new CopyOnWriteArrayList<>();
        Logger logger = Logger.getLogger("io.jmpi.ofi");
        logger.setFilter(entry -> !log.add(entry.getMessage()));
        try {
            step.run();
            return log;
        } finally {
            logger.setFilter(null);
        }
    }

    private static Rig of(String name, Path library, String provider, boolean readsByRdma) {
        Front front = Front.of(library);
        front.reset();
        return new Rig(
                name,
                front,
                new Network(
                        name,
                        "ofi/" + provider,
                        Map.of(
                                "transport",
                                "ofi",
                                "provider",
                                provider,
                                "libfabric",
                                front.library().toString())),
                readsByRdma);
    }

    Rig with(String setting, String value) {
        return new Rig(name, front, network.with(setting, Map.of(setting, value)), readsByRdma);
    }

    /** Runs a job of two ranks, and returns what the front saw of it, which broke no rule and left nothing open. */
    Journal run(Mpi.RankBody body) {
        try {
            network.run(2, body);
            Journal journal = front.journal();
            assertThat(journal.violations()).isEmpty();
            assertThat(journal.open()).isEmpty();
            return journal;
        } catch (MpiException e) {
            throw new AssertionError("with the violations " + front.journal().violations(), e);
        } finally {
            front.reset();
        }
    }

    /** Moves the whole of one buffer at rank 0 into another at rank 1, and checks the bytes. */
    Journal move(Layer layer, MpiBuffer from, MpiBuffer to) {
        return run(mpi -> move(mpi, layer, mpi.world().rank() == 0 ? from : to, 1));
    }

    /** Collective: rank 0's buffer goes into rank 1's. A window also brings it back. */
    static void move(Mpi mpi, Layer layer, MpiBuffer own, int seed) {
        Communicator world = mpi.world();
        boolean sends = world.rank() == 0;
        StandIn.fill(own, sends ? seed : -seed);
        if (layer == Layer.MTL) {
            world.broadcast(own, 0);
        } else {
            try (Window window = Window.create(world, sends ? Payloads.empty(0) : own)) {
                if (sends) {
                    window.lock(1);
                    window.put(own, 1, 0);
                    window.flush(1);
                    window.get(StandIn.fill(own, -seed), 1, 0);
                    window.unlock(1);
                }
            }
        }
        StandIn.check(own, seed);
        world.barrier();
    }

    @Override
    public String toString() {
        return name;
    }
}
