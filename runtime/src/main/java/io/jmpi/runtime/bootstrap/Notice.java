package io.jmpi.runtime.bootstrap;

import java.util.List;

/** What a coordinator tells a rank. */
sealed interface Notice {
    /** The answer to a hello for any rank. */
    record Seat(long jobId, int rank, int size) implements Notice {}

    record Cards(List<byte[]> byRank) implements Notice {}

    record Beat() implements Notice {}

    record Left(List<Integer> ranks) implements Notice {}

    record Failed(int rank, String cause) implements Notice {}

    record Decided(Verdict verdict) implements Notice {}

    record Revoked(CommunicatorId communicator, int byRank) implements Notice {}

    /** Asks for the rank's statement. */
    record Inquiry(int number) implements Notice {}

    /** The hang report that the rank has asked for, or nothing if it was not needed. */
    record Findings(int number, String report) implements Notice {}

    /** The job is over, or this rank was refused. */
    record Ended(String cause) implements Notice {}

    record TimedOut(String cause) implements Notice {}
}
