package io.jmpi.compat.comm;

import static io.jmpi.compat.base.ErrorClass.ERR_BUFFER;
import static java.util.Objects.requireNonNull;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.compat.data.BufferViewCache;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * MPI's buffered mode. The attached array only sets how much may be outstanding: each message is copied to the heap, so
 * the space never fragments. Thread-safe.
 */
public final class BufferedSends {
    /** Open MPI sends this much without the buffer, so programs that attach too little work there. */
    private static final long EXEMPT_BYTES = 4 << 10;

    private final List<Outstanding> sends = new ArrayList<>();
    private byte @Nullable [] attached;
    private long used;

    /** How many sends were still pending at the last check. */
    private int pendingAtLastCheck;

    private record Outstanding(Pending send, long bytes) {}

    public synchronized void attach(byte[] buffer) {
        if (attached != null) {
            throw ERR_BUFFER.error("a buffer is attached already; call detachBuffer first");
        }
        attached = requireNonNull(buffer, "the buffer to attach is null");
    }

    /** Waits until the messages have gone. Returns null if no buffer was attached. */
    public byte @Nullable [] detach() {
        List<Outstanding> outstanding;
        byte[] buffer;
        synchronized (this) {
            outstanding = List.copyOf(sends);
            buffer = attached;
            sends.clear();
            used = 0;
            attached = null;
        }
        outstanding.forEach(each -> each.send.await());
        return buffer;
    }

    /** {@code destination} is a rank of the runtime's communicator. */
    public synchronized void send(CommHandle comm, MpiBuffer message, int destination, int tag) {
        if (destination == Communicator.PROC_NULL) {
            return;
        }
        long bytes = message.byteSize();
        Pending send = bytes <= EXEMPT_BYTES ? StandardSends.tryBuffered(comm, message, destination, tag) : null;
        if (send == null) {
            checkRoom(bytes);
            send = Pending.of(comm.communicator.isend(BufferViewCache.copyOf(message), destination, tag));
            sends.add(new Outstanding(send, bytes));
            used += bytes;
        }
        send.detach();
    }

    /** Throws unless a message fits. Completed sends are dropped first if room is short or the list has doubled. */
    private void checkRoom(long bytes) {
        long capacity = attached == null ? 0 : attached.length;
        if (bytes > capacity - used || sends.size() > 2 * pendingAtLastCheck) {
            Pending.advance(sends.stream().map(Outstanding::send).toList());
            sends.removeIf(each -> each.send.isDone());
            used = sends.stream().mapToLong(Outstanding::bytes).sum();
            pendingAtLastCheck = sends.size();
        }
        if (bytes > capacity - used) {
            throw ERR_BUFFER.error("a buffered send of " + bytes + " bytes does not fit the attached buffer of "
                    + capacity + ", of which " + used + " are in use; give MPI.attachBuffer a larger one");
        }
    }
}
