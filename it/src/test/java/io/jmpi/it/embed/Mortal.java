package io.jmpi.it.embed;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.it.contract.Network;
import io.jmpi.train.GradientSynchronizer;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * A worker of {@link RandomKillTest}. It reads a seed and a ticket, and prints all that the survivors must agree on.
 */
final class Mortal {
    static final int RANKS = 5;

    private static final int SIGKILL = 9;

    @SuppressWarnings("restricted")
    private static final MethodHandle RAISE = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("raise"),
                    FunctionDescriptor.of(JAVA_INT, JAVA_INT));

    /**
     * What a seed stands for.
     *
     * @param victims the first dies in the course of the work, and a second once it has begun to recover
     */
    record Fate(Network network, List<Integer> victims, long workNanos, long recoveryNanos) {
        static Fate of(long seed) {
            List<Network> networks = List.of(
                    Network.sm(),
                    Network.tcp(),
                    Network.ofiTcp(),
                    new Network("two hosts", "", Map.of("transport", "sm,tcp", "simulated.hosts", "2")));
            SplittableRandom random = new SplittableRandom(seed);
            List<Integer> ranks =
                    new ArrayList<>(IntStream.range(0, RANKS).boxed().toList());
            Collections.shuffle(ranks, random);
            return new Fate(
                    networks.get((int) (seed / 2 % networks.size())),
                    ranks.subList(0, 1 + (int) (seed % 2)),
                    random.nextLong(150_000_000),
                    random.nextLong(1L << random.nextInt(16, 28)));
        }
    }

    private final Mpi mpi;
    private final Fate fate;
    private final List<String> history = new ArrayList<>();

    private Mortal(Mpi mpi, Fate fate) {
        this.mpi = mpi;
        this.fate = fate;
    }

    public static void main(String[] args) {
        for (String line; (line = IO.readln()) != null; ) {
            long seed = Long.parseLong(line.split(" ")[0]);
            Fate fate = Fate.of(seed);
            Mpi.Builder builder = Mpi.builder();
            fate.network.settings().forEach(builder::set);
            String history;
            try (Mpi mpi = builder.join(line.split(" ")[1], Integer.parseInt(args[0]))) {
                history = new Mortal(mpi, fate).live(seed);
            }
            System.out.println(history);
        }
    }

    private String live(long seed) {
        Communicator team = mpi.world();
        // A death while the job forms would end it.
        team.agree(true);
        dieIfVictim(0, fate.workNanos);
        while (true) {
            try {
                Random random = new Random(seed + history.size());
                do {
                    work(team, random);
                } while (team.size() > RANKS - fate.victims.size());
                if (team.agree(true)) {
                    return history + " left: " + ranksOf(team);
                }
                throw new AssertionError("the last survivors failed each other");
            } catch (MpiException e) {
                dieIfVictim(1, fate.recoveryNanos);
                team.revoke();
                history.add("votes "
                        + Integer.toBinaryString(~team.agree(~(1 << mpi.world().rank()))));
                Communicator smaller = team.shrink();
                if (smaller.size() == team.size()) {
                    throw e;
                }
                team = smaller;
                history.add("team " + ranksOf(team));
            }
        }
    }

    private void work(Communicator team, Random random) {
        int count = team.size() * (1 + random.nextInt(1 << random.nextInt(1, 16)));
        int kind = random.nextInt(7);
        try (Arena arena = Arena.ofShared();
                MpiBuffer allocated = mpi.allocate(Datatype.FLOAT, count)) {
            MpiBuffer buffer = List.of(
                            allocated,
                            MpiBuffer.of(new float[count]),
                            MpiBuffer.of(arena.allocate(4L * count, 8), Datatype.FLOAT))
                    .get((count + team.rank()) % 3);
            float[] values = new float[count];
            Arrays.fill(values, 1);
            buffer.copyFrom(MpiBuffer.of(values));
            int next = (team.rank() + 1) % team.size();
            switch (kind) {
                case 0 -> team.allReduce(buffer, Op.SUM);
                case 1 -> team.iallReduce(buffer, Op.SUM).await();
                case 2 -> team.broadcast(buffer, count % 7 % team.size());
                case 3 -> team.allToAll(MpiBuffer.of(values), buffer);
                case 4 -> team.barrier();
                case 5 ->
                    team.sendRecv(MpiBuffer.of(values), next, 0, buffer, (next + 2 * team.size() - 2) % team.size(), 0);
                default -> average(team, buffer);
            }
            buffer.copyTo(MpiBuffer.of(values));
            for (float value : values) {
                if (value != (kind < 2 ? team.size() : 1)) {
                    throw new AssertionError("call " + kind + " on " + team + " gave " + value);
                }
            }
        }
    }

    private void average(Communicator team, MpiBuffer gradient) {
        try (GradientSynchronizer synchronizer =
                GradientSynchronizer.builder(mpi, team).build(List.of(gradient))) {
            synchronizer.average(List.of(gradient));
        }
    }

    private List<Integer> ranksOf(Communicator team) {
        return IntStream.range(0, team.size())
                .mapToObj(rank ->
                        team.group().translate(rank, mpi.world().group()).orElseThrow())
                .toList();
    }

    private void dieIfVictim(int number, long nanos) {
        if (fate.victims.indexOf(mpi.world().rank()) == number) {
            Thread.ofPlatform().daemon().start(() -> {
                LockSupport.parkNanos(nanos);
                try {
                    var _ = (int) RAISE.invokeExact(SIGKILL);
                } catch (Throwable e) {
                    throw new AssertionError(e);
                }
            });
        }
    }
}
