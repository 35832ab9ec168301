package io.jmpi.ofi.provider;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** How ranks divide NICs that are equally near to all of them. */
class LocalRankTest {
    private static List<List<Integer>> shares(int ranks, int nics) {
        List<Integer> all = IntStream.range(0, nics).boxed().toList();
        return IntStream.range(0, ranks)
                .mapToObj(rank -> new LocalRank(rank, ranks).share(all))
                .toList();
    }

    @Test
    void ranksShareNoNicWhereTheNumbersDivideWell() {
        assertThat(shares(1, 4)).containsExactly(List.of(0, 1, 2, 3));
        assertThat(shares(2, 4)).containsExactly(List.of(0, 1), List.of(2, 3));
        assertThat(shares(3, 32)).map(List::size).containsExactly(10, 11, 11);
    }

    @Test
    void manyRanksTakeOneNicEach() {
        assertThat(shares(4, 2)).containsExactly(List.of(0), List.of(0), List.of(1), List.of(1));
        assertThat(shares(191, 32)).allMatch(share -> share.size() == 1);
    }

    @Test
    void sharesOverlapWhereTheNumbersDivideBadly() {
        assertThat(shares(3, 4)).containsExactly(List.of(0, 1, 2, 3), List.of(1, 2, 3, 0), List.of(2, 3, 0, 1));
    }

    @Test
    void everyDivisionIsFairAndUsesEveryNic() {
        for (int nics = 1; nics <= 32; nics++) {
            for (int ranks = 1; ranks <= 200; ranks++) {
                List<List<Integer>> shares = shares(ranks, nics);
                int[] users = new int[nics];
                int[] firsts = new int[nics];
                for (List<Integer> share : shares) {
                    share.forEach(nic -> users[nic]++);
                    firsts[share.getFirst()]++;
                }
                // A payload is striped evenly, so the busiest of its NICs sets a rank's speed.
                double slowest = shares.stream()
                        .mapToDouble(share -> (double) share.size()
                                / share.stream()
                                        .mapToInt(nic -> users[nic])
                                        .max()
                                        .orElseThrow())
                        .min()
                        .orElseThrow();
                IntSummaryStatistics load = IntStream.of(users).summaryStatistics();
                String division = ranks + " ranks on " + nics;

                assertThat(shares)
                        .as(division)
                        .allMatch(share -> share.stream().distinct().count() == share.size());
                assertThat(load.getMin()).as(division).isPositive().isGreaterThanOrEqualTo(load.getMax() - 1);
                assertThat(IntStream.of(firsts).max()).as(division).hasValue(Math.ceilDiv(ranks, nics));
                assertThat((double) nics / ranks / slowest).as(division).isLessThan(1.2501);
            }
        }
    }
}
