package io.jmpi.compat.comm;

import static io.jmpi.compat.base.ErrorClass.ERR_BUFFER;
import static java.util.Objects.requireNonNull;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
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

    private final List<Held> held = new ArrayList<>();
    private byte @Nullable [] attached;
    private long used;

    /** How many sends were still pending when they were last looked at. */
    private int survivors;

    private record Held(Pending send, long bytes) {}

    public synchronized void attach(byte[] buffer) {
        if (attached != null) {
            throw new MpiError(ERR_BUFFER, "a buffer is attached already; call detachBuffer first");
        }
        attached = requireNonNull(buffer, "the buffer to attach is null");
    }

    /** Waits until the messages have gone. Returns null if no buffer was attached. */
    public byte @Nullable [] detach() {
        List<Held> outstanding;
        byte[] buffer;
        synchronized (this) {
            outstanding = List.copyOf(held);
            buffer = attached;
            held.clear();
            used = 0;
            attached = null;
        }
        outstanding.forEach(each -> each.send.await());
        return buffer;
    }

    /** Takes the runtime's rank. */
    public synchronized void send(CommHandle link, MpiBuffer message, int destination, int tag) {
        if (destination == Communicator.PROC_NULL) {
            return;
        }
        long bytes = message.byteSize();
        Pending send = bytes <= EXEMPT_BYTES ? StandardSends.tryBuffered(link, message, destination, tag) : null;
        if (send == null) {
            checkRoom(bytes);
            send = Pending.of(link.communicator().isend(BufferViewCache.copyOf(message), destination, tag));
            held.add(new Held(send, bytes));
            used += bytes;
        }
        send.detach();
    }

    /** Looks for sends that have ended when their room is needed, or when the list has doubled. */
    private void checkRoom(long bytes) {
        long capacity = attached == null ? 0 : attached.length;
        if (bytes > capacity - used || held.size() > 2 * survivors) {
            Pending.advance(held.stream().map(Held::send).toList());
            held.removeIf(each -> each.send.isDone());
            used = held.stream().mapToLong(Held::bytes).sum();
            survivors = held.size();
        }
        if (bytes > capacity - used) {
            throw new MpiError(
                    ERR_BUFFER,
                    "a buffered send of " + bytes + " bytes does not fit the attached buffer of " + capacity
                            + ", of which " + used + " are in use; give MPI.attachBuffer a larger one");
        }
    }
}
