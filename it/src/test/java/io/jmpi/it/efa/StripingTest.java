package io.jmpi.it.efa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Rendezvous;
import io.jmpi.Request;
import io.jmpi.TruncatedException;
import io.jmpi.Window;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Kind;
import io.jmpi.it.contract.Network;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.efa.SimulatedEfa.Control;
import io.jmpi.it.efa.SimulatedEfa.Counter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Ranks with several simulated NICs. Each rank is a process here, and so has NICs of its own. */
class StripingTest {
    private static final String FOUR = "efa_0,efa_1,efa_2,efa_3";
    private static final int BYTES = (8 << 20) + 24;

    /** One reads by RDMA, and the other keeps the tagged path. */
    static List<SimulatedEfa> nics() {
        List<SimulatedEfa> all = SimulatedEfa.all();
        return Network.FULL ? all : all.subList(all.size() - 2, all.size());
    }

    @ParameterizedTest
    @MethodSource("nics")
    void messagesPutsAndGetsLoadFourNicsAlike(SimulatedEfa efa) {
        // The provider of 1.17 emulates every write.
        boolean writes = efa.rdma() && !efa.version().equals("1.17");
        for (Jmpirun.Result rank : run(efa, Map.of(), FOUR, FOUR)) {
            assertThat(rank.lines()).contains("4 NICs, 4 queue pairs", "reads " + efa.rdma(), "writes " + writes);
            assertThat(rank.stderr())
                    .containsPattern("NIC efa_0: \\d\\d,\\d{3},\\d{3} bytes sent, \\d\\d,\\d{3},\\d{3} bytes received")
                    .containsPattern("NIC efa_3: \\d\\d,\\d{3},\\d{3} bytes sent");
        }
    }

    @Test
    void ranksMayHaveDifferentNumbersOfNicsThatOnlyRead() {
        Map<String, String> model =
                Map.of(Control.READS_ONLY.variable(), "1", Control.COMPLETION_MILLIS.variable(), "1");
        List<Jmpirun.Result> ranks = run(TrafficTest.withRdma().getLast(), model, FOUR, "efa_1,efa_2");
        assertThat(ranks.getFirst().lines()).contains("4 NICs, 4 queue pairs", "reads true", "writes false");
        assertThat(ranks.getLast().lines()).contains("2 NICs, 2 queue pairs", "reads true", "writes false");
    }

    private static List<Jmpirun.Result> run(SimulatedEfa efa, Map<String, String> model, String... nics) {
        try (Rendezvous rendezvous = Rendezvous.open(2);
                Jmpirun.Running first = rank(efa, rendezvous, StripingTest.class, 0, nics[0])
                        .env(model)
                        .start();
                Jmpirun.Running second = rank(efa, rendezvous, StripingTest.class, 1, nics[1])
                        .env(model)
                        .start()) {
            return List.of(first.await().assertSuccess(), second.await().assertSuccess());
        }
    }

    /** An embedded rank on a host with four NICs. Its program takes its rank, and then what {@link #efaOf} reads. */
    static Jmpirun rank(SimulatedEfa efa, Rendezvous rendezvous, Class<?> main, int rank, String nics) {
        return Jmpirun.java(Network.of(efa).options())
                .args("-Djmpi.ofi.nics=" + nics, "-Djmpi.stats=true")
                .program(
                        main,
                        Integer.toString(rank),
                        efa.version(),
                        Boolean.toString(efa.rdma()),
                        Jmpirun.ROOT.toString())
                .env(Network.TICKET, rendezvous.ticket())
                .env(Control.CARDS.variable(), "4");
    }

    /** Call this only once the rank has joined, since the property would pass for a misspelt setting. */
    static SimulatedEfa efaOf(String[] args) {
        System.setProperty("jmpi.test.root", args[3]);
        return new SimulatedEfa(args[1], Boolean.parseBoolean(args[2]));
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET), Integer.parseInt(args[0]))) {
            SimulatedEfa efa = efaOf(args);
            int[] nics = IntStream.range(0, 4)
                    .filter(nic -> efa.endpointsOn(nic) > 0)
                    .toArray();
            for (Kind kind : List.of(Kind.ALLOCATED, Kind.HEAP, Kind.FOREIGN)) {
                assertBalanced(kind + " messages", nics, efa::bytesOutOf, () -> exchange(mpi, kind));
            }
            keepOrder(mpi);
            truncate(mpi);
            try (Window window = Window.allocate(mpi.world(), Datatype.BYTE, BYTES)) {
                for (Kind kind : List.of(Kind.ALLOCATED, Kind.HEAP)) {
                    assertBalanced(kind + " accesses", nics, efa::bytesInto, () -> putAndGet(mpi, window, kind));
                }
                System.out.println(nics.length + " NICs, " + efa.count(Counter.QUEUE_PAIRS) + " queue pairs");
            }
            System.out.println("reads " + (efa.count(Counter.READS) > 0));
            System.out.println("writes " + (efa.count(Counter.WRITES) > 0));
        }
    }

    private static void assertBalanced(String what, int[] nics, IntToLongFunction counter, Runnable traffic) {
        long[] before = IntStream.of(nics).mapToLong(counter).toArray();
        traffic.run();
        long[] moved = IntStream.range(0, nics.length)
                .mapToLong(index -> counter.applyAsLong(nics[index]) - before[index])
                .toArray();
        long share = LongStream.of(moved).sum() / nics.length;
        assertThat(share).as(what).isGreaterThanOrEqualTo(BYTES / nics.length);
        assertThat(LongStream.of(moved).max().orElseThrow()).as(what).isLessThan(share * 5 / 4);
    }

    private static void exchange(Mpi mpi, Kind kind) {
        Communicator world = mpi.world();
        int peer = 1 - world.rank();
        try (Kind.Owned out = kind.allocate(mpi, BYTES);
                Kind.Owned in = kind.allocate(mpi, BYTES)) {
            world.barrier();
            world.sendRecv(Payloads.fill(out.buffer(), world.rank()), peer, 0, in.buffer(), peer, 0);
            Payloads.check(in.buffer(), peer);
            world.barrier();
        }
    }

    /** Short messages take the first NIC alone, and could overtake striped ones. */
    private static void keepOrder(Mpi mpi) {
        Communicator world = mpi.world();
        int[] sizes = {1 << 20, 8, 300_000, 70_000, 8, 600_000, 1 << 20, 8};
        List<Request> sends = new ArrayList<>();
        for (int index = 0; index < sizes.length; index++) {
            MpiBuffer out = index % 2 == 0 ? mpi.allocate(Datatype.BYTE, sizes[index]) : Payloads.empty(sizes[index]);
            sends.add(world.isend(Payloads.fill(out, index), 1 - world.rank(), 0));
        }
        for (int index = 0; index < sizes.length; index++) {
            MpiBuffer in = index % 3 == 0 ? mpi.allocate(Datatype.BYTE, sizes[index]) : Payloads.empty(sizes[index]);
            world.recv(in, 1 - world.rank(), 0);
            Payloads.check(in, index);
        }
        Request.awaitAll(sends);
    }

    /** The receive ends within the second of four stripes. */
    private static void truncate(Mpi mpi) {
        Communicator world = mpi.world();
        Request send = world.isend(Payloads.fill(mpi.allocate(Datatype.BYTE, BYTES), 7), 1 - world.rank(), 0);
        MpiBuffer room = mpi.allocate(Datatype.BYTE, BYTES);
        MpiBuffer in = room.slice(0, 3 << 20);
        assertThatThrownBy(() -> world.recv(in, 1 - world.rank(), 0)).isInstanceOf(TruncatedException.class);
        send.await();
        Payloads.check(in, 7);
        Payloads.checkZero(room.slice(3 << 20, BYTES - (3 << 20)));
    }

    private static void putAndGet(Mpi mpi, Window window, Kind kind) {
        int peer = 1 - mpi.world().rank();
        try (Kind.Owned out = kind.allocate(mpi, BYTES);
                Kind.Owned in = kind.allocate(mpi, BYTES)) {
            window.fence();
            window.put(Payloads.fill(out.buffer(), kind.name().length() + peer), peer, 0);
            window.fence();
            window.get(in.buffer(), peer, 0);
            window.fence();
            Payloads.check(in.buffer(), kind.name().length() + peer);
        }
    }
}
