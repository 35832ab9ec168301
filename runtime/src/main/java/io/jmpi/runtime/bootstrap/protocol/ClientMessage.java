package io.jmpi.runtime.bootstrap.protocol;

import io.jmpi.runtime.diagnosis.RankSnapshot;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What a rank tells its coordinator. */
public sealed interface ClientMessage {
    int MAX_CARD_BYTES = 4096;

    /** In a hello, asks the coordinator to choose. */
    int ANY_RANK = -1;

    /** The first report on a connection. */
    record Hello(String version, int rank, long jobId) implements ClientMessage {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared, and nobody else holds the array.
    record Card(byte[] bytes) implements ClientMessage {}

    /** A sign of life. The coordinator answers it, and is to notice within {@code limit} if no more come. */
    record Beat(Duration limit) implements ClientMessage {}

    record Cast(Vote vote) implements ClientMessage {}

    /** Asks for the ranks that have not voted to be reminded. */
    record Remind(Vote.Poll poll) implements ClientMessage {}

    /** Answers a reminder, for a rank that has closed the communicator. */
    record Abstain(Vote.Poll poll) implements ClientMessage {}

    record Revoke(CommunicatorId communicator, ContextMap members) implements ClientMessage {}

    /** Says that the rank is idle, or with null that it is at work again. */
    record Idle(@Nullable Idleness state) implements ClientMessage {}

    /** Asks for a hang report if ranks are waiting, because a signal or an interrupt is about to end the job. */
    record Signalled(int number) implements ClientMessage {}

    /** Asks for a hang report, unless a stall has had one made within that time. */
    record Ask(int number, Duration unlessWithin) implements ClientMessage {}

    record Answer(int inquiry, RankSnapshot statement) implements ClientMessage {}

    /** Events for the supervisor's trace. */
    record Trace(String events) implements ClientMessage {}

    /** Nothing follows one of these. */
    sealed interface Last extends ClientMessage {}

    record Leave() implements Last {}

    record Fail(String cause) implements Last {}

    record Abort(int exitCode, String reason) implements Last {}
}
