package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Mpi;
import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.Prerequisite;
import io.jmpi.it.efa.SimulatedEfa;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One way for ranks to reach each other. Every contract holds on all of them.
 *
 * @param transport what {@link Mpi#transportTo} must say, so that a fallback cannot pass for the real thing
 */
public record Network(String name, String transport, Map<String, String> settings) {
    public static final String TICKET = "TEST_TICKET";
    public static final boolean FULL = Boolean.getBoolean("jmpi.test.full");

    /** So little room and credit that small tests reach the paths for running out. */
    private static final Map<String, String> CRAMPED =
            Map.of("sm.ring.size", "4k", "eager.credit", "2k", "eager.limit", "256");

    public static List<Network> all() {
        List<Network> networks = new ArrayList<>(plain());
        for (String path : List.of("mapped", "cma", "ring")) {
            networks.add(sm().with(path, Map.of("sm.paths", path)));
        }
        networks.add(sm().with("cramped", CRAMPED));
        if (FULL) {
            networks.add(sm().with("cramped ring", CRAMPED).with("only", Map.of("sm.paths", "ring")));
            networks.add(tcp().with("cramped", CRAMPED));
            fabrics().forEach(fabric -> networks.add(fabric.with("cramped", CRAMPED)));
        }
        return networks;
    }

    /** Each transport and library version, with default settings. */
    public static List<Network> plain() {
        List<Network> networks = new ArrayList<>(List.of(sm(), tcp()));
        networks.addAll(fabrics());
        return networks;
    }

    /** As {@link #plain}, for slow tests: the short run has just the newest library. */
    public static List<Network> sampled() {
        return plain().stream()
                .filter(network -> FULL || !network.name.contains("libfabric 1."))
                .toList();
    }

    public static Network of(SimulatedEfa efa) {
        return new Network(efa.toString(), "ofi/efa", efa.settings());
    }

    public static Network sm() {
        return new Network("sm", "sm", Map.of("transport", "sm"));
    }

    public static Network tcp() {
        return new Network("tcp", "tcp", Map.of("transport", "tcp"));
    }

    /** libfabric's tcp provider, of the newest library. */
    public static Network ofiTcp() {
        Prerequisite.CONDA.assume();
        return fabrics().stream()
                .filter(network -> network.transport.equals("ofi/tcp"))
                .toList()
                .getLast();
    }

    private static List<Network> fabrics() {
        List<Network> fabrics = new ArrayList<>();
        if (Prerequisite.CONDA.isMissing()) {
            return fabrics;
        }
        for (Libfabrics.Installed installed : Libfabrics.all()) {
            for (String provider : List.of("tcp", "shm")) {
                String library = installed.library().toString();
                fabrics.add(new Network(
                        provider + " of " + installed,
                        "ofi/" + provider,
                        Map.of("transport", "ofi", "provider", provider, "libfabric", library)));
            }
        }
        if (Prerequisite.DOUBLES.isMissing()) {
            return fabrics;
        }
        for (SimulatedEfa efa : SimulatedEfa.all()) {
            // The short run has the old library on one old NIC, and the new library on two new ones.
            boolean old = efa.version().startsWith("1.");
            if (FULL || (old && !efa.rdma())) {
                fabrics.add(of(efa));
            }
            if (!old && efa.rdma()) {
                fabrics.add(of(efa).with("striped", Map.of("ofi.nics", "efa_0,efa_1")));
            }
        }
        return fabrics;
    }

    public Network with(String label, Map<String, String> more) {
        Map<String, String> merged = new HashMap<>(settings);
        merged.putAll(more);
        return new Network(name + ", " + label, transport, merged);
    }

    /** Runs a job of thread ranks. */
    public void run(int size, Mpi.RankBody body) {
        Mpi.Builder builder = Mpi.builder();
        settings.forEach(builder::set);
        builder.runThreads(size, mpi -> {
            int next = (mpi.world().rank() + 1) % size;
            assertThat(mpi.transportTo(next)).isEqualTo(size == 1 ? "self" : transport);
            body.run(mpi);
        });
    }

    /** Runs a job of two ranks with a body each. */
    public void run(Mpi.RankBody rank0, Mpi.RankBody rank1) {
        run(2, mpi -> (mpi.world().rank() == 0 ? rank0 : rank1).run(mpi));
    }

    /** Starts a plain JVM that can join the job by the ticket in {@link #TICKET}. */
    public Jmpirun.Running worker(Rendezvous rendezvous, String heap, Class<?> main, String... args) {
        return Jmpirun.java("-Xmx" + heap)
                .args(options())
                .program(main, args)
                .env(TICKET, rendezvous.ticket())
                .deadline(Duration.ofMinutes(5))
                .start();
    }

    /** The settings as options of {@code jmpirun}. */
    public String[] options() {
        return settings.entrySet().stream()
                .map(setting -> "-Djmpi." + setting.getKey() + "=" + setting.getValue())
                .toArray(String[]::new);
    }

    @Override
    public String toString() {
        return name;
    }
}
