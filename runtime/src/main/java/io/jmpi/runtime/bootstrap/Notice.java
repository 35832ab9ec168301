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

    /** A poll waits for this rank, whose context for the communicator is this one. */
    record Reminder(Vote.Poll poll, long context) implements Notice {}

    record Revoked(ContextMap members, int byRank) implements Notice {}

    /** Whether every rank now waits for good. Only ranks that have subscribed are told. */
    record Deadlocked(boolean now) implements Notice {}

    /** Asks for the rank's statement. */
    record Inquiry(int number) implements Notice {}

    /** The hang report that the rank has asked for, or nothing if it was not needed. Or that of a deadlock. */
    record Findings(int number, String report) implements Notice {}

    /** The job is over, or this rank was refused. */
    record Ended(String cause) implements Notice {}

    record TimedOut(String cause) implements Notice {}
}
