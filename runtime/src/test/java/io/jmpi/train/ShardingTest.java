package io.jmpi.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class ShardingTest {
    @Property(seed = "1", tries = 200)
    void anEpochTakesEverySampleOnceInAnOrderThatTheRanksDoNotChange(
            @ForAll @IntRange(min = 1, max = 700) int samples,
            @ForAll @IntRange(min = 1, max = 90) int batch,
            @ForAll @IntRange(min = 1, max = 9) int ranks,
            @ForAll long seed) {
        Sharding sharding = new Sharding(samples, batch, seed);

        long[] epoch = epoch(sharding, 3, ranks);

        assertThat(LongStream.of(epoch).sorted().toArray())
                .isEqualTo(LongStream.range(0, samples).toArray());
        assertThat(epoch).isEqualTo(epoch(sharding, 3, 1));
    }

    @Test
    void sharesAreEvenAndTheLastBatchIsShort() {
        Sharding sharding = new Sharding(25, 11, 0);

        assertThat(LongStream.range(0, 4).map(sharding::batchSize)).containsExactly(11L, 11L, 3L, 11L);
        assertThat(IntStream.range(0, 4).map(rank -> sharding.samples(0, rank, 4).length))
                .containsExactly(2, 3, 3, 3);
        assertThat(sharding.samples(2, 0, 4)).isEmpty();
    }

    @Test
    void epochsAndSeedsShuffleDifferentlyAndFairly() {
        Sharding sharding = new Sharding(10, 10, 5);
        int[] timesFirst = new int[10];
        for (int epoch = 0; epoch < 10_000; epoch++) {
            timesFirst[(int) sharding.samples(epoch, 0, 10)[0]]++;
        }

        assertThat(IntStream.of(timesFirst)).allMatch(times -> Math.abs(times - 1000) < 120);
        assertThat(epoch(sharding, 0, 1)).isNotEqualTo(epoch(new Sharding(10, 10, 6), 0, 1));
    }

    /** A step number in a user's checkpoint stands for these samples. */
    @Test
    void theOrderNeverChanges() {
        assertThat(new Sharding(60_000, 4, 42).samples(15_001, 0, 1)).containsExactly(57728L, 35610L, 4491L, 47128L);
        assertThat(new Sharding(1L << 62, 2, -1).samples(7, 0, 1))
                .containsExactly(4387289705818696740L, 2217000375973876535L);
    }

    @Test
    void nonsenseIsRefused() {
        assertThatThrownBy(() -> new Sharding(0, 1, 0)).hasMessageContaining("cannot deal 0 samples");
        assertThatThrownBy(() -> new Sharding(1, 1, 0).samples(0, 2, 2)).hasMessageContaining("no rank 2 among 2");
        assertThatThrownBy(() -> new Sharding(1, 1, 0).samples(-1, 0, 1)).hasMessageContaining("from 0");
    }

    private static long[] epoch(Sharding sharding, int epoch, int ranks) {
        long steps = sharding.stepsPerEpoch();
        return LongStream.range(epoch * steps, (epoch + 1) * steps)
                .flatMap(step -> LongStream.range(0, ranks)
                        .flatMap(rank -> LongStream.of(sharding.samples(step, (int) rank, ranks))))
                .toArray();
    }
}
