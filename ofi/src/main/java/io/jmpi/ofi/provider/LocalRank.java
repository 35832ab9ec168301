package io.jmpi.ofi.provider;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * A rank's place among some ranks of its host, by which they divide NICs between them.
 *
 * @param index from 0
 */
public record LocalRank(int index, int ranks) {
    public static final LocalRank ALONE = new LocalRank(0, 1);

    /** How much slower than with a perfect division the worst-placed rank may be, before ranks open more endpoints. */
    private static final double TOLERANCE = 1.25;

    public LocalRank {
        Objects.checkIndex(index, ranks);
    }

    /** Neighbouring ranks get the same or neighbouring NICs, as they usually have neighbouring cores and GPUs. */
    int choose(int nics) {
        return firstOf(index, nics);
    }

    /** All of the NICs, beginning with this rank's first. The ranks' first ones are spread evenly. */
    public <T> List<T> rotate(List<T> nics) {
        int first = choose(nics.size());
        return IntStream.range(0, nics.size())
                .mapToObj(i -> nics.get((first + i) % nics.size()))
                .toList();
    }

    /**
     * This rank's share of NICs that are equally near to all the ranks. Every NIC is taken, and by at most one more
     * rank than any other. Shares overlap where the numbers divide badly: three ranks take all of four NICs each, since
     * with one of their own they would leave a quarter of the bandwidth unused.
     *
     * @param nics at least one
     */
    public <T> List<T> share(List<T> nics) {
        int count = nics.size();
        int each = Math.max(count / ranks, 1);
        while (!isFair(each, count)) {
            each++;
        }
        return rotate(nics).subList(0, Math.max(each, firstOf(index + 1, count) - firstOf(index, count)));
    }

    /** The worst-placed rank has {@code each} NICs that all carry the most ranks. */
    private boolean isFair(int each, int nics) {
        long endpoints = (long) each * ranks;
        long mostRanksOnANic = Math.ceilDiv(endpoints, nics);
        return mostRanksOnANic * nics <= TOLERANCE * endpoints;
    }

    private int firstOf(int rank, int nics) {
        return (int) ((long) rank * nics / ranks);
    }
}
