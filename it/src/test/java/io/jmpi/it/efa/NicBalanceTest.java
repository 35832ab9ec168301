package io.jmpi.it.efa;

import static io.jmpi.it.efa.SimulatedP5.GPUS;
import static io.jmpi.it.efa.SimulatedP5.NICS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Large collectives between two simulated p5 hosts. Each host is a JVM with eight thread ranks, one for each GPU. */
class NicBalanceTest {
    private static final int HOSTS = 2;
    private static final int RANKS = HOSTS * GPUS;
    private static final int BYTES = 16 << 20;
    private static final int COUNT = BYTES / Integer.BYTES;
    private static final int BLOCK = COUNT / RANKS;

    @Test
    void noNicCarriesOverAQuarterMoreThanItsShare() {
        List<String> lines = new ArrayList<>();
        try (Rendezvous rendezvous = Rendezvous.open(RANKS);
                Jmpirun.Running first = host(rendezvous, 0, "0,1,2,3,4,5,6,7");
                Jmpirun.Running second = host(rendezvous, 1, "6,3,0,5,2,7,4,1")) {
            lines.addAll(first.await().assertSuccess().lines());
            lines.addAll(second.await().assertSuccess().lines());
        }

        assertThat(lines).hasSize(HOSTS * 3 * 2).allSatisfy(line -> {
            long[] bytes = Stream.of(line.split(" "))
                    .skip(2)
                    .mapToLong(Long::parseLong)
                    .toArray();
            long total = LongStream.of(bytes).sum();
            // Half of the vector must leave each host, and as much must enter it.
            assertThat(total).as(line).isGreaterThanOrEqualTo(BYTES / HOSTS);
            assertThat(LongStream.of(bytes).max().orElseThrow()).as(line).isLessThanOrEqualTo((long)
                    (1.25 * total / NICS));
        });
    }

    private static Jmpirun.Running host(Rendezvous rendezvous, int host, String gpus) {
        Jmpirun jvm = Jmpirun.java("-XX:TieredStopAtLevel=1", "-Djmpi.simulated.hosts=" + HOSTS)
                .program(NicBalanceTest.class, Integer.toString(host))
                .env(Network.TICKET, rendezvous.ticket())
                .deadline(Duration.ofMinutes(3));
        return SimulatedP5.newest().withGpus(gpus, jvm).start();
    }

    public static void main(String[] args) throws Exception {
        List<Callable<Void>> ranks = new ArrayList<>();
        for (int local = 0; local < GPUS; local++) {
            int rank = local * HOSTS + Integer.parseInt(args[0]);
            ranks.add(() -> {
                try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET), rank)) {
                    runCollectives(mpi);
                }
                return null;
            });
        }
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            for (Future<Void> rank : threads.invokeAll(ranks)) {
                rank.get();
            }
        }
    }

    private static void runCollectives(Mpi mpi) {
        Communicator world = mpi.world();
        int rank = world.rank();
        int ranksSummed = RANKS * (RANKS - 1) / 2;
        MpiBuffer vector = mpi.allocate(Datatype.INT, COUNT);
        MpiBuffer block = mpi.allocate(Datatype.INT, BLOCK);

        fill(vector, i -> i + rank);
        measure(world, "reduceScatter", () -> world.reduceScatter(vector, block, Op.SUM));
        check(block, i -> RANKS * (rank * BLOCK + i) + ranksSummed);

        measure(world, "allGather", () -> world.allGather(block, vector));
        check(vector, i -> RANKS * i + ranksSummed);

        fill(vector, i -> i + rank);
        measure(world, "allReduce", () -> world.allReduce(vector, Op.SUM));
        check(vector, i -> RANKS * i + ranksSummed);
    }

    /** The first rank of each host prints what has left and entered through each of the host's NICs. */
    private static void measure(Communicator world, String name, Runnable collective) {
        SimulatedEfa efa = SimulatedP5.ofThisProcess().efa();
        boolean counts = world.rank() < HOSTS;
        world.barrier();
        long[] out =
                IntStream.range(0, counts ? NICS : 0).mapToLong(efa::bytesOutOf).toArray();
        long[] in =
                IntStream.range(0, counts ? NICS : 0).mapToLong(efa::bytesInto).toArray();
        world.barrier();
        collective.run();
        world.barrier();
        if (counts) {
            StringBuilder sent = new StringBuilder(name + " out");
            StringBuilder received = new StringBuilder(name + " in");
            for (int nic = 0; nic < NICS; nic++) {
                sent.append(' ').append(efa.bytesOutOf(nic) - out[nic]);
                received.append(' ').append(efa.bytesInto(nic) - in[nic]);
            }
            System.out.println(sent + "\n" + received);
        }
    }

    private static void fill(MpiBuffer buffer, IntUnaryOperator value) {
        int[] values = new int[(int) buffer.count()];
        Arrays.setAll(values, value);
        buffer.copyFrom(MpiBuffer.of(values));
    }

    private static void check(MpiBuffer buffer, IntUnaryOperator value) {
        int[] values = new int[(int) buffer.count()];
        buffer.copyTo(MpiBuffer.of(values));
        for (int i = 0; i < values.length; i++) {
            if (values[i] != value.applyAsInt(i)) {
                throw new AssertionError("element " + i + " is " + values[i] + ", not " + value.applyAsInt(i));
            }
        }
    }
}
