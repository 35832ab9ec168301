package io.jmpi.runtime.bootstrap;

import io.jmpi.runtime.diagnosis.Statement;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What a rank tells its coordinator. */
sealed interface Report {
    int MAX_CARD_BYTES = 4096;

    /** In a hello, asks the coordinator to choose. */
    int ANY_RANK = -1;

    /** The first report on a connection. */
    record Hello(String version, int rank, long jobId) implements Report {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared, and nobody else holds the array.
    record Card(byte[] bytes) implements Report {}

    /** A sign of life. The coordinator answers it, and is to notice within {@code limit} if no more come. */
    record Beat(Duration limit) implements Report {}

    record Cast(Vote vote) implements Report {}

    /** Asks for the ranks that have not voted to be reminded. */
    record Remind(Vote.Poll poll) implements Report {}

    /** Answers a reminder, for a rank that has closed the communicator. */
    record Abstain(Vote.Poll poll) implements Report {}

    record Revoke(CommunicatorId communicator, ContextMap members) implements Report {}

    /** Says that the rank is idle, or with null that it is at work again. */
    record Idle(@Nullable Idleness state) implements Report {}

    /** Asks for a hang report if ranks are waiting, because a signal or an interrupt is about to end the job. */
    record Signalled(int number) implements Report {}

    /** Asks for a hang report, unless a stall has had one made within that time. */
    record Ask(int number, Duration unlessWithin) implements Report {}

    record Answer(int inquiry, Statement statement) implements Report {}

    /** Events for the supervisor's trace. */
    record Trace(String events) implements Report {}

    /** Nothing follows one of these. */
    sealed interface Last extends Report {}

    record Leave() implements Last {}

    record Fail(String cause) implements Last {}

    record Abort(int exitCode, String reason) implements Last {}
}
