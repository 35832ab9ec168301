package io.jmpi.it.random;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the ranks of one communicator do together. Ranks are those of that communicator. */
sealed interface Step {
    /** The wildcard for a source or a tag. */
    int ANY = -1;

    /** Sends and receives, in an order in which one thread could carry them out. Each rank keeps that order. */
    record Messages(List<Action> actions, Completion completion) implements Step {}

    /** Collectives that all ranks start in this order. Those that do not block are completed after the last. */
    record Collectives(List<Collective> calls, Completion completion) implements Step {}

    /**
     * The whole life of a window. The accesses have the same result in whatever order the ranks run.
     *
     * @param fault strikes the first access, which shares its part of the window with no other
     */
    record Epoch(
            Flavor flavor,
            Sync sync,
            List<BufferSpec> windows,
            List<Access> accesses,
            @Nullable Fault fault) implements Step {}

    /**
     * One message that a fault may stop.
     *
     * @param spare takes the message if the receive does not
     */
    record FaultyMessage(Send send, Receive receive, BufferSpec spare, Fault fault) implements Step {}

    /** One collective that a fault may stop. */
    record FaultyCollective(Collective call, Fault fault) implements Step {}

    sealed interface Action {
        int rank();
    }

    record Send(int rank, int to, int tag, Mode mode, Form form, BufferSpec buffer) implements Action {}

    record Receive(int rank, int from, int tag, Probe probe, Form form, BufferSpec buffer) implements Action {}

    /** The lists have an entry for each rank. A rank whose two entries have the same buffer works in place. */
    record Collective(
            Pattern pattern,
            boolean varying,
            Form form,
            Operator operator,
            int root,
            List<Blocks> in,
            List<Blocks> out) {}

    /** Parts of a buffer, in elements of its layout. A buffer that is not divided among the ranks has one part. */
    record Blocks(BufferSpec buffer, List<Integer> offsets, List<Integer> counts) {
        static Blocks whole(BufferSpec buffer) {
            return new Blocks(buffer, List.of(0), List.of(buffer.count()));
        }

        Blocks only(int block) {
            return new Blocks(buffer, List.of(offsets.get(block)), List.of(counts.get(block)));
        }

        /** The indexes of the buffer's cells that hold the values of one block. */
        int[] cells(int block) {
            int size = buffer.layout().size();
            return buffer.layout().cells(buffer.lead(), offsets.get(block) * size, counts.get(block) * size);
        }
    }

    /**
     * A one-sided access. It ignores those of its three buffers that its kind has no use for.
     *
     * @param offset where the access starts in the target's window, in values
     * @param layout how the values lie there
     */
    record Access(
            int rank,
            int target,
            AccessKind kind,
            Operator operator,
            boolean request,
            int offset,
            Layout layout,
            BufferSpec data,
            BufferSpec expected,
            BufferSpec result) {}

    enum Form {
        BLOCKING,
        NONBLOCKING,
        PERSISTENT
    }

    enum Mode {
        STANDARD,
        SYNCHRONOUS,
        BUFFERED,
        READY,
        /** The send and the rank's next receive are one call of {@code sendRecv}. */
        SEND_RECV
    }

    /** How a receive first looks for its message. */
    enum Probe {
        NONE,
        PROBE,
        IPROBE,
        MPROBE,
        IMPROBE
    }

    /** How pending requests are brought to their end. */
    enum Completion {
        AWAIT,
        TEST,
        AWAIT_ANY
    }

    enum Pattern {
        BARRIER,
        BROADCAST,
        GATHER,
        SCATTER,
        ALL_GATHER,
        ALL_TO_ALL,
        REDUCE,
        ALL_REDUCE,
        REDUCE_SCATTER,
        SCAN,
        EXCLUSIVE_SCAN;

        boolean reduces() {
            return compareTo(REDUCE) >= 0;
        }
    }

    enum Flavor {
        CREATE,
        ALLOCATE,
        DYNAMIC
    }

    enum Sync {
        FENCE,
        LOCK,
        LOCK_SHARED,
        LOCK_ALL
    }

    enum AccessKind {
        PUT,
        GET,
        ACCUMULATE,
        GET_ACCUMULATE,
        FETCH_AND_OP,
        COMPARE_AND_SWAP
    }
}
