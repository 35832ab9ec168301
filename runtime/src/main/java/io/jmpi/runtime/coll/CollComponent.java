package io.jmpi.runtime.coll;

import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.Reduction;
import org.jspecify.annotations.Nullable;

/**
 * One way to carry out collectives, as in Open MPI's coll framework. A rank registers its components with {@link
 * CollResources#register}. Each is asked once whether it serves a communicator, and then whether it takes a call, in
 * order of priority. The schedules come last and take every call.
 *
 * <p><b>All ranks must come to the same choice.</b> So a choice may depend on the settings, on the members and their
 * hosts, and on what the ranks must agree on in a call: the collective, its root, its length in bytes, and the operator
 * and primitive of a reduction. It must not depend on a buffer's kind of memory or layout, or on working in place.
 *
 * <p>A component only moves and combines data. {@link CollModule} and {@link CollRun} number the calls, wait, and
 * handle timeouts, interrupts, mismatched calls, revocation and dead ranks.
 *
 * <p>An executor may hand parts of its work to the executors of another component, by passing them its own {@link
 * CollRun}. That is how it exchanges addresses at its first call, falls back when a host refuses something, or has one
 * leader on each host run a schedule across hosts: see {@code ScheduleSelector}.
 */
public interface CollComponent {
    /** Returns null if it does not serve that communicator. The other ranks may not be here yet, so it cannot wait. */
    @Nullable
    Selector query(CollModule comm);

    /** Frees what it holds for all communicators, after the rank's engine has stopped. */
    default void close() {}

    /** A component's state for one communicator. Thread-safe. */
    interface Selector {
        /**
         * Returns null to leave the call to the next component. The rank's lock is not held, so this is the place to
         * load a library or a kernel. It must not communicate, since a rank may reuse a plan where another makes one.
         */
        @Nullable
        Plan plan(CollCall call);

        /** Only the component with the highest priority is asked for this. */
        default @Nullable FastPath fastPath() {
            return null;
        }

        /** Called once, when the communicator is closed and its last collective has ended. It must not block. */
        default void close() {}
    }

    /**
     * A shortcut for the commonest blocking calls, which needs no plan and no executor. It must give the same result as
     * the component's executor, whose runs at other ranks it meets. The collective lock is held.
     */
    interface FastPath {
        /** The answer is remembered, so it must depend on the arguments alone. */
        boolean takes(Collective kind, long blockBytes, @Nullable Reduction reduction, Primitive type);

        /** Whether it can run a call at present. */
        boolean isReady();

        /**
         * Carries out a collective that has been numbered. If it returns false, or throws {@link IllegalStateException}
         * for a lost buffer, the next executor that {@linkplain CollExecutor#begin begins} must go on from there.
         *
         * @param in null if this rank has no input, and likewise {@code out}
         * @param headerData what to pass along with the data. Any other value from a peer is left to the executor
         */
        boolean tryRun(
                Collective kind,
                @Nullable BufferRef in,
                @Nullable BufferRef out,
                int blockBytes,
                @Nullable Reduction reduction,
                int root,
                long sequence,
                long headerData);
    }

    /** How a component carries out one call, which may be run many times. */
    @FunctionalInterface
    interface Plan {
        /** Called without the rank's lock: once for all blocking runs, and once for each nonblocking one. */
        CollExecutor newExecutor(CollRun run);
    }
}
