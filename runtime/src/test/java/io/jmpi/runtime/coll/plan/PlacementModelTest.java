package io.jmpi.runtime.coll.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every algorithm in a {@link ScheduleModel}, with random hosts, lengths, roots and widths. A seed decides a call. */
@Timeout(120)
class PlacementModelTest {
    private static final int SEEDS = 150;
    private static final long SEGMENT = 64;

    /** Of the 32 that the manual promises, the executor's three stages can take four each. */
    private static final long MAX_SCRATCH_SEGMENTS = 20;

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "BARRIER")
    void givesTheRightResultWithoutBufferingAMessage(Collective collective) {
        for (Algorithm algorithm : collective.algorithms()) {
            for (int seed = 0; seed < SEEDS; seed++) {
                try {
                    new Call(collective, algorithm, new Random(seed * 0x9E37_79B9_7F4A_7C15L)).check();
                } catch (AssertionError | RuntimeException e) {
                    throw new AssertionError(algorithm + " with seed " + seed + ": " + e, e);
                }
            }
        }
    }

    /** A rank runs its swaps in strands only if one of its own blocks is long, so the ranks of one call differ. */
    @Test
    void anAllToAllOfUnevenBlocksEndsWhicheverRanksUseStrands() {
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed * 0x9E37_79B9_7F4A_7C15L);
            int size = random.nextInt(2, 24);
            int[] hosts = IntStream.range(0, size).map(rank -> rank % 3).toArray();
            int[][] counts = new int[size][size];
            for (int[] row : counts) {
                Arrays.setAll(row, _ -> random.nextInt(random.nextInt(2 * size) == 0 ? 2_000 : (int) SEGMENT / 8));
            }
            ScheduleModel model = new ScheduleModel(Long::sum);
            long[][] received = new long[size][];
            for (int rank : IntStream.range(0, size).toArray()) {
                BufferOffset in = BufferOffset.of(0, 1);
                BufferOffset out = BufferOffset.of(1, 1);
                Schedule schedule = new Planner(
                                new Subgroup(rank, hosts, false), new PlanConfig(List.of(), SEGMENT, false, false))
                        .plan(
                                new ScheduleKey(Collective.ALL_TO_ALL, 0, 0, in, out, 1, true),
                                Blocks.packed(in, size, peer -> counts[rank][peer]),
                                Blocks.packed(out, size, peer -> counts[peer][rank]));
                received[rank] = new long[blocks(size, peer -> block(counts, peer, rank)).length];
                model.add(schedule, blocks(size, peer -> block(counts, rank, peer)), received[rank]);
            }

            model.run();

            for (int rank : IntStream.range(0, size).toArray()) {
                assertThat(received[rank])
                        .as("rank %d with seed %d", rank, seed)
                        .isEqualTo(blocks(size, peer -> block(counts, peer, rank)));
            }
        }
    }

    private static long[] blocks(int size, IntFunction<LongStream> ofPeer) {
        return IntStream.range(0, size).boxed().flatMapToLong(ofPeer::apply).toArray();
    }

    private static LongStream block(int[][] counts, int from, int to) {
        return IntStream.range(0, counts[from][to]).mapToLong(i -> Call.input(from, i * counts.length + to));
    }

    private static final class Call {
        final Collective collective;
        final PlanConfig config;
        final Random random;
        final int[] hosts;
        final int size;
        final int root;
        final int width;
        final int workingBytes;
        final boolean commutative;
        final boolean uneven;
        final int[] counts;

        Call(Collective collective, Algorithm algorithm, Random random) {
            this.collective = collective;
            this.config =
                    new PlanConfig(List.of(Rule.use(collective, algorithm)), SEGMENT, false, random.nextInt(9) == 0);
            this.random = random;
            this.size = random.nextInt(2, 14);
            int hostCount = random.nextInt(1, size + 1);
            boolean inTurn = random.nextBoolean();
            this.hosts = IntStream.range(0, size)
                    .map(rank -> inTurn ? rank % hostCount : random.nextInt(hostCount))
                    .toArray();
            if (random.nextInt(3) == 0) {
                Arrays.sort(hosts);
            }
            this.root = random.nextInt(size);
            this.width = collective.reduces() ? 2 : 1;
            this.workingBytes = collective.reduces() && random.nextBoolean() ? 4 : width;
            this.commutative = !collective.reduces() || random.nextInt(5) > 0;
            this.uneven = (collective == Collective.REDUCE_SCATTER || collective == Collective.ALL_GATHER)
                    && random.nextBoolean();
            int count =
                    random.nextInt(1 << random.nextInt(2, collective.splitsInput || collective.joinsOutput ? 10 : 13));
            this.counts = IntStream.range(0, size)
                    .map(_ -> uneven ? count * random.nextInt(4) / random.nextInt(1, 9) : count)
                    .toArray();
        }

        void check() {
            ScheduleModel model = new ScheduleModel(op());
            List<Runnable> checks = new ArrayList<>();
            for (int rank = 0; rank < size; rank++) {
                checks.add(add(model, rank));
            }
            model.run();
            checks.forEach(Runnable::run);
        }

        /** Adds a rank, and returns the check of its result. */
        private Runnable add(ScheduleModel model, int rank) {
            int inCount = collective.splitsInput ? start(size) : counts[rank];
            int outCount = collective.joinsOutput ? start(size) : counts[rank];
            boolean inPlace = collective == Collective.BROADCAST || random.nextBoolean();
            BufferOffset in = BufferOffset.of(0, width).plus(inPlace && inCount < outCount ? start(rank) : 0);
            boolean onOwnBlock = inPlace && outCount < inCount && (!collective.reduces() || random.nextBoolean());
            BufferOffset out = BufferOffset.of(inPlace ? 0 : 1, width).plus(onOwnBlock ? start(rank) : 0);
            long[][] buffers = new long[2][Math.max(inCount, outCount) * width];
            Arrays.stream(buffers).forEach(buffer -> Arrays.fill(buffer, ScheduleModel.GARBAGE));
            for (int i = 0; i < inCount; i++) {
                buffers[0][(int) in.plus(i).offset()] = input(rank, i);
            }
            long[] before = buffers[0].clone();
            ScheduleKey shape = new ScheduleKey(collective, counts[rank], root, in, out, workingBytes, commutative);
            Planner planner = new Planner(new Subgroup(rank, hosts, false), config);
            Blocks blocks = Blocks.packed(collective.splitsInput ? in : out, size, each -> counts[each]);
            Schedule schedule = uneven ? planner.plan(shape, blocks, blocks) : planner.plan(shape);
            assertThat(schedule.scratchBytes())
                    .as("scratch memory")
                    .isLessThanOrEqualTo(MAX_SCRATCH_SEGMENTS * SEGMENT);
            model.add(schedule, buffers);
            boolean hasResult =
                    collective.onlyRootReceives ? rank == root : collective != Collective.EXCLUSIVE_SCAN || rank > 0;
            return () -> {
                for (int i = 0; hasResult && i < outCount; i++) {
                    if (buffers[out.buffer()][(int) out.plus(i).offset()] != expected(rank, i)) {
                        throw new AssertionError("rank " + rank + " has a wrong element " + i);
                    }
                }
                if (!inPlace || !hasResult) {
                    assertThat(Arrays.mismatch(buffers[0], before))
                            .as("the first change to the input of rank %d", rank)
                            .isEqualTo(-1);
                }
            };
        }

        private long expected(int rank, int index) {
            return switch (collective) {
                case BROADCAST -> input(root, index);
                case SCATTER -> input(root, start(rank) + index);
                case GATHER, ALL_GATHER -> input(blockOf(index), index - start(blockOf(index)));
                case ALL_TO_ALL -> input(blockOf(index), start(rank) + index - start(blockOf(index)));
                case REDUCE_SCATTER -> reduced(size, start(rank) + index);
                case SCAN -> reduced(rank + 1, index);
                case EXCLUSIVE_SCAN -> reduced(rank, index);
                default -> reduced(size, index);
            };
        }

        private long reduced(int contributors, int index) {
            return IntStream.range(0, contributors)
                    .mapToLong(rank -> input(rank, index))
                    .reduce(op())
                    .orElseThrow();
        }

        /** The other composes the maps x -> ax + b, with a in the upper half and b in the lower. */
        private LongBinaryOperator op() {
            return commutative
                    ? Long::sum
                    : (first, second) -> (first >> 32) * (second >> 32) << 32
                            | Integer.toUnsignedLong((int) (second >> 32) * (int) first + (int) second);
        }

        private int start(int block) {
            int start = 0;
            for (int each = 0; each < block; each++) {
                start += counts[each];
            }
            return start;
        }

        private int blockOf(int index) {
            int block = 0;
            for (int end = counts[0]; end <= index; end += counts[block]) {
                block++;
            }
            return block;
        }

        private static long input(int rank, int index) {
            long mixed = (rank * 1_000_003L + index + 1) * 0x9E37_79B9_7F4A_7C15L;
            return (mixed ^ mixed >>> 29) * 0xBF58_476D_1CE4_E5B9L | 1L << 32;
        }
    }
}
