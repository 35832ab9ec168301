package io.jmpi.runtime.coll.plan;

/**
 * One instruction of a {@link Schedule}.
 *
 * @param peer a rank of the communicator
 * @param count in elements, whose width each operand gives
 * @param strand which AWAIT steps wait for this message. The messages of other strands stay in flight meanwhile
 */
public record Step(
        Action action, int peer, BufferOffset left, BufferOffset right, BufferOffset result, long count, int strand) {
    /** A step that needs no peer. */
    public Step(Action action, BufferOffset left, BufferOffset right, BufferOffset result, long count) {
        this(action, 0, left, right, result, count, 0);
    }

    /** Messages between two ranks match in the order of their steps. */
    public enum Action {
        /** Starts to send {@code left}. */
        SEND,
        /** Starts to receive {@code result}. */
        RECEIVE,
        /** Starts to receive one operand, and combines it with the other, either as it arrives or at the next AWAIT. */
        RECEIVE_LEFT,
        RECEIVE_RIGHT,
        /** Waits for all messages that have been started in its strand. */
        AWAIT,
        /** Copies {@code left} to {@code result}, to or from the working type if only one is partial. */
        COPY,
        COMBINE
    }

    /** Whether it combines two operands, one of which it may receive first. */
    public boolean combines() {
        return action == Action.COMBINE || action == Action.RECEIVE_LEFT || action == Action.RECEIVE_RIGHT;
    }

    public boolean startsMessage() {
        return action != Action.AWAIT && action != Action.COPY && action != Action.COMBINE;
    }

    /** For a step that receives one operand, the other. */
    public BufferOffset own() {
        return action == Action.RECEIVE_LEFT ? right : left;
    }

    /** Where a message is received. */
    public BufferOffset landing() {
        return action == Action.RECEIVE_LEFT ? left : action == Action.RECEIVE_RIGHT ? right : result;
    }
}
