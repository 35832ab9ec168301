package io.jmpi.btl.sm;

import static io.jmpi.btl.sm.QueueLayout.FREE;
import static io.jmpi.btl.sm.QueueLayout.NO_CELL;

import io.jmpi.btl.FrameHandler;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.NativeView;
import org.jspecify.annotations.Nullable;

/** The reading end of a {@link QueueLayout}. It trusts no link and no length. */
final class QueueReader {
    private final NativeView memory;
    private final QueueLayout layout;
    private final Senders senders;

    /** The cells that have been taken off the stack and not yet delivered, oldest first. */
    private final int[] collected;

    private final boolean[] isCollected;
    private int count;
    private long notices;

    /** Knows the senders by their ids. */
    interface Senders {
        /** Who takes this sender's frames, or null if they have to wait. */
        @Nullable
        FrameHandler handlerOf(long sender);

        /** Whether this sender will never write again. One that is only frozen may. */
        boolean hasEnded(long sender);
    }

    QueueReader(NativeView memory, QueueLayout layout, Senders senders) {
        this.memory = memory;
        this.layout = layout;
        this.senders = senders;
        this.collected = new int[layout.cells()];
        this.isCollected = new boolean[layout.cells()];
    }

    /** Takes all frames off the stack, and returns the notices that have been raised since the last call. */
    long collect() {
        takeStack();
        long raised = notices;
        notices = 0;
        return raised;
    }

    /** Hands the collected frames to their handlers in place, and returns how many. */
    int deliver() {
        int total = count;
        count = 0;
        for (int index = 0; index < total; index++) {
            int cell = collected[index];
            FrameHandler handler = senders.handlerOf(ownerOf(cell));
            if (handler == null) {
                collected[count++] = cell;
            } else {
                deliver(cell, handler);
            }
        }
        return total - count;
    }

    /** Frees the cells of senders that have ended in the middle of a write. */
    void reclaim() {
        for (int cell = 0; cell < layout.cells(); cell++) {
            long owner = ownerOf(cell);
            if (owner != FREE && !isCollected[cell] && senders.hasEnded(owner)) {
                // The sender may have pushed the cell, or freed it for another, just before it ended.
                takeStack();
                if (!isCollected[cell]) {
                    NativeMemory.compareAndSetLong(memory.address + layout.ownerOffset(cell), owner, FREE);
                }
            }
        }
    }

    private void deliver(int cell, FrameHandler handler) {
        int at = layout.cellOffset(cell);
        int length = QueueLayout.length(memory.getLong(at));
        if (length >= 0 && length <= layout.maxFrameLength(cell)) {
            handler.onFrame(memory.address + at + QueueLayout.HEADER_LENGTH, length);
        } else {
            handler.onBroken("it queued a frame of " + length + " bytes in a cell for " + layout.maxFrameLength(cell));
        }
        isCollected[cell] = false;
        memory.putLongRelease(layout.ownerOffset(cell), FREE);
    }

    private void takeStack() {
        long head;
        do {
            head = memory.getLongAcquire(layout.start());
        } while (head != 0 && !NativeMemory.compareAndSetLong(memory.address + layout.start(), head, 0));
        notices |= head & QueueLayout.NOTICES;

        int first = count;
        int cell = QueueLayout.link(head);
        while (cell >= 0 && cell < layout.cells() && !isCollected[cell]) {
            isCollected[cell] = true;
            collected[count++] = cell;
            cell = QueueLayout.link(memory.getLong(layout.cellOffset(cell)));
        }
        for (int low = first, high = count - 1; low < high; low++, high--) {
            int newer = collected[low];
            collected[low] = collected[high];
            collected[high] = newer;
        }
        if (cell != NO_CELL) {
            breakOwners(cell);
        }
    }

    /** Frames behind a bad link are lost, and any sender that owns a cell may have had one there. */
    private void breakOwners(int link) {
        for (int cell = 0; cell < layout.cells(); cell++) {
            FrameHandler handler = senders.handlerOf(ownerOf(cell));
            if (handler != null) {
                handler.onBroken("the shared queue has a bad link to cell " + link + ", so frames may be lost");
            }
        }
    }

    private long ownerOf(int cell) {
        return memory.getLongAcquire(layout.ownerOffset(cell));
    }
}
