package io.jmpi.runtime.bootstrap.protocol;

import java.util.List;

/** What a coordinator tells a rank. */
public sealed interface ServerMessage {
    /** The answer to a hello for any rank. */
    record Seat(long jobId, int rank, int size) implements ServerMessage {}

    record Cards(List<byte[]> byRank) implements ServerMessage {}

    record Beat() implements ServerMessage {}

    record Left(List<Integer> ranks) implements ServerMessage {}

    record Failed(int rank, String cause) implements ServerMessage {}

    record Decided(Decision verdict) implements ServerMessage {}

    /** A poll waits for this rank, whose context for the communicator is this one. */
    record Reminder(Vote.Poll poll, long context) implements ServerMessage {}

    record Revoked(ContextMap members, int byRank) implements ServerMessage {}

    /** Whether every rank now waits for good. Only ranks that have subscribed are told. */
    record Deadlocked(boolean now) implements ServerMessage {}

    /** Asks for the rank's statement. */
    record Inquiry(int number) implements ServerMessage {}

    /** The hang report that the rank has asked for, or nothing if it was not needed. Or that of a deadlock. */
    record Findings(int number, String report) implements ServerMessage {}

    /** The job is over, or this rank was refused. */
    record Ended(String cause) implements ServerMessage {}

    record TimedOut(String cause) implements ServerMessage {}
}
