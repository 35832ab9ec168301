package io.jmpi.btl.sm;

import io.jmpi.btl.FrameHandler;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A rank's channels, by the ids of their peers. Unlike in a map, finding one allocates nothing. */
final class SmChannelTable implements QueueReader.Senders {
    // Both are sorted by id.
    private final List<SmChannel> channels = new ArrayList<>();
    private long[] ids = new long[8];

    void put(long id, SmChannel channel) {
        int size = channels.size();
        int found = Arrays.binarySearch(ids, 0, size, id);
        if (found >= 0) {
            channels.set(found, channel);
            return;
        }
        int index = -found - 1;
        ids = size < ids.length ? ids : Arrays.copyOf(ids, 2 * size);
        channels.add(index, channel);
        System.arraycopy(ids, index, ids, index + 1, size - index);
        ids[index] = id;
    }

    @Nullable
    SmChannel find(long id) {
        int index = Arrays.binarySearch(ids, 0, channels.size(), id);
        return index < 0 ? null : channels.get(index);
    }

    List<SmChannel> all() {
        return channels;
    }

    @Override
    public @Nullable FrameHandler handlerOf(long sender) {
        SmChannel channel = find(sender);
        return channel == null ? null : channel.queueHandler();
    }

    @Override
    public boolean hasEnded(long sender) {
        SmChannel channel = find(sender);
        return channel != null && channel.hasEnded();
    }
}
