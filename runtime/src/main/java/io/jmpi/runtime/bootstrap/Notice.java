package io.jmpi.runtime.bootstrap;

import java.util.List;

/** What a coordinator tells a rank. */
sealed interface Notice {
    record Cards(List<byte[]> byRank) implements Notice {}

    record Beat() implements Notice {}

    record Left(List<Integer> ranks) implements Notice {}

    record Failed(int rank, String cause) implements Notice {}

    /** The job is over, or this rank was refused. */
    record Ended(String cause) implements Notice {}

    record TimedOut(String cause) implements Notice {}
}
