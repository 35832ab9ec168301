package io.jmpi.ofi.provider;

import java.util.Objects;

/**
 * A rank's place among those of its host, by which ranks spread over the host's NICs.
 *
 * @param index from 0
 */
public record LocalRank(int index, int ranksOnHost) {
    public static final LocalRank ALONE = new LocalRank(0, 1);

    public LocalRank {
        Objects.checkIndex(index, ranksOnHost);
    }

    /** Neighbouring ranks get the same or neighbouring NICs, as they usually have neighbouring cores and GPUs. */
    int choose(int nics) {
        return (int) ((long) index * nics / ranksOnHost);
    }
}
