package io.jmpi.mtl;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One side of one rendezvous, as a state machine. Each protocol has its own subclasses, with their own states.
 *
 * @param <O> the kind of operation that it serves
 * @param <S> its states
 */
public abstract class RndvTransfer<O extends Operation, S extends Enum<S>> {
    /** How many bytes of the payload have been moved, or handed to whatever moves them. */
    protected long position;

    private @Nullable O operation;
    private @Nullable S state;

    /** Takes charge of an operation, in place of any other protocol's transfer that can still give way. */
    public final void begin(O served, S initial) {
        RndvTransfer<?, ?> earlier = served.transfer;
        if (earlier != null) {
            if (!earlier.canGiveWay()) {
                throw new ProtocolException("it sent a CTS for " + earlier + ", which has had one");
            }
            earlier.onBufferReleased();
            earlier.onEnded();
        }
        served.transfer = this;
        operation = served;
        state = initial;
        position = 0;
    }

    public final O operation() {
        return Objects.requireNonNull(operation);
    }

    public final S state() {
        return Objects.requireNonNull(state);
    }

    /** Throws {@link ProtocolException} unless the transfer is in this state. */
    public final void expect(S expected) {
        if (state() != expected) {
            throw new ProtocolException(this + " should be " + expected);
        }
    }

    /** Makes the transition between two states. */
    public final void move(S from, S to) {
        expect(from);
        state = to;
    }

    /** How many bytes lie beyond the {@link #position}. */
    public final long remaining() {
        return operation().transferLength - position;
    }

    /** Whether the receiver may yet choose another protocol. */
    protected boolean canGiveWay() {
        return false;
    }

    /**
     * Lets go of whatever refers to the operation's buffer. A send that is detached does so early, and its transfer
     * then goes on without payload, so that both sides stay in step.
     */
    protected void onBufferReleased() {}

    /** Learns that no frame will name this transfer again, so it can be reused. */
    protected void onEnded() {}

    @Override
    public final String toString() {
        return "transfer " + operation().id + " (" + state + " at byte " + position + ")";
    }
}
