package io.jmpi.btl.sm;

import static io.jmpi.btl.sm.QueueLayout.FREE;
import static io.jmpi.btl.sm.QueueLayout.NO_CELL;

import io.jmpi.btl.Channel;
import io.jmpi.btl.memory.Memory;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.NativeView;

/** One sender's end of a {@link QueueLayout}. */
final class QueueWriter {
    private final NativeView memory;
    private final QueueLayout layout;
    private final long sender;
    private int claimed = NO_CELL;
    private int lastSent = NO_CELL;

    QueueWriter(NativeView memory, QueueLayout layout, long sender) {
        this.memory = memory;
        this.layout = layout;
        this.sender = sender;
    }

    /** As {@link Channel#claim}. The cell stays this sender's until {@link #commit} or {@link #dropClaim}. */
    long claim(int length) {
        dropClaim();
        boolean isShort = length <= layout.maxFrameLength(0);
        int first = isShort ? 0 : layout.shortCells();
        int count = isShort ? layout.shortCells() : layout.longCells();
        // Senders begin at different cells, so that they seldom compete for one.
        int begin = Math.floorMod(sender, count);
        for (int tried = 0; tried < count; tried++) {
            int cell = first + (begin + tried) % count;
            int owner = layout.ownerOffset(cell);
            if (memory.getLongAcquire(owner) == FREE
                    && NativeMemory.compareAndSetLong(memory.address + owner, FREE, sender)) {
                claimed = cell;
                return memory.address + layout.cellOffset(cell) + QueueLayout.HEADER_LENGTH;
            }
        }
        return Channel.NO_ROOM;
    }

    /** As {@link Channel#commit}. */
    void commit(int length) {
        int cell = claimed;
        // An Error below must not lead to the release of a cell that the reader can already see.
        claimed = NO_CELL;
        long head;
        do {
            head = memory.getLongAcquire(layout.start());
            memory.putLong(layout.cellOffset(cell), QueueLayout.header(length, head));
        } while (!replaceHead(head, QueueLayout.head(head, cell)));
        lastSent = cell;
    }

    /** As {@link Channel#trySend}. */
    boolean trySend(long first, long second, long third, Memory payload, long offset, int length) {
        long frame = claim(Channel.HEADER_LENGTH + length);
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        try {
            int at = (int) (frame - memory.address);
            payload.copyTo(offset, memory, at + Channel.HEADER_LENGTH, length);
            memory.putLong(at, first);
            memory.putLong(at + Long.BYTES, second);
            memory.putLong(at + 2 * Long.BYTES, third);
            commit(Channel.HEADER_LENGTH + length);
            return true;
        } finally {
            dropClaim();
        }
    }

    /** Frees the cell of a claim that was not committed. */
    void dropClaim() {
        if (claimed != NO_CELL) {
            int owner = layout.ownerOffset(claimed);
            claimed = NO_CELL;
            memory.putLongRelease(owner, FREE);
        }
    }

    /** Whether the reader has handled every frame of this sender. */
    boolean isDrained() {
        dropClaim();
        return lastSent == NO_CELL || memory.getLongAcquire(layout.ownerOffset(lastSent)) != sender;
    }

    /** Raises a notice, which the reader sees no later than this sender's next frame. It needs no cell. */
    void raise(long notice) {
        long head;
        do {
            head = memory.getLongAcquire(layout.start());
        } while (!replaceHead(head, head | notice));
    }

    private boolean replaceHead(long expected, long head) {
        return NativeMemory.compareAndSetLong(memory.address + layout.start(), expected, head);
    }
}
