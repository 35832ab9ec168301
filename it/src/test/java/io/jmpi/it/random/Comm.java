package io.jmpi.it.random;

import io.jmpi.it.random.Step.Access;
import io.jmpi.it.random.Step.Collective;
import io.jmpi.it.random.Step.Flavor;
import io.jmpi.it.random.Step.Probe;
import io.jmpi.it.random.Step.Receive;
import io.jmpi.it.random.Step.Send;
import io.jmpi.it.random.Step.Sync;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A communicator of either API. Where an API lacks a form of a call, the nearest one stands in for it: the package
 * {@code mpi} ignores timeouts, for example. A timeout that is null means none.
 */
interface Comm {
    Comm dup();

    Comm split(int color, int key);

    void free();

    void revoke();

    Pending send(Send send, Storage buffer, @Nullable Duration timeout);

    Pending receive(Receive receive, Storage buffer, @Nullable Duration timeout);

    Envelope sendReceive(Send send, Storage out, Receive receive, Storage in);

    /** Looks for a message in the way that the receive's {@link Probe} says. Returns null if there is none yet. */
    @Nullable
    Found probe(Receive receive);

    /** If {@code throwing} is set, a function of the program's throws whenever it is called. */
    Pending collective(Collective call, Storage in, Storage out, boolean throwing, @Nullable Duration timeout);

    /** Waits for one of the requests, and returns its index and its result. */
    Done awaitAny(List<Pending> requests);

    /** Makes a window that starts with the contents of {@code memory}, and leaves its contents there when freed. */
    Win window(Flavor flavor, Storage memory);

    /** The source, tag and length of a message. */
    record Envelope(int source, int tag, long bytes, boolean cancelled) {
        static final Envelope NONE = new Envelope(Step.ANY, Step.ANY, 0, false);
    }

    record Done(int index, Envelope envelope) {}

    /** What a probe has found, and the way to receive it. */
    record Found(Envelope envelope, Receiver receiver) {}

    interface Receiver {
        Pending receiveInto(Storage buffer);
    }

    /** A call that has been started. */
    interface Pending {
        Envelope await(@Nullable Duration timeout);

        /** Returns null if the call has not ended. */
        default @Nullable Envelope test() {
            return await(null);
        }

        default void cancel() {}
    }

    /** A blocking call, which had ended when it returned. */
    record Ended(Envelope envelope) implements Pending {
        static final Ended PLAINLY = new Ended(Envelope.NONE);

        @Override
        public Envelope await(@Nullable Duration timeout) {
            return envelope;
        }
    }

    /** A window of either API. */
    interface Win {
        /** Opens an epoch. Only {@link Sync#LOCK} and {@link Sync#LOCK_SHARED} need the target. */
        void begin(Sync sync, int target);

        void end(Sync sync, int target);

        /** Awaiting the result waits for the access's request, or flushes its target if it has none. */
        Pending access(Access access, Storage data, Storage expected, Storage result);

        void free();
    }
}
