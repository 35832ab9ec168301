package io.jmpi.ofi.provider;

import java.util.Objects;

/**
 * A rank's place among those of its host, by which ranks spread over the host's cards.
 *
 * @param index from 0
 */
public record LocalRank(int index, int ranksOnHost) {
    public static final LocalRank ALONE = new LocalRank(0, 1);

    public LocalRank {
        Objects.checkIndex(index, ranksOnHost);
    }

    /** Neighbours get the same or neighbouring cards, as they usually have neighbouring cores and GPUs. */
    int choose(int cards) {
        return (int) ((long) index * cards / ranksOnHost);
    }
}
