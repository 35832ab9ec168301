package io.jmpi.btl.ofi;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds a channel by its peer's nonce without boxing it. Nonces are random, so they are their own hashes. */
final class ChannelTable {
    private final List<OfiChannel> all = new ArrayList<>();
    private @Nullable OfiChannel[] slots = new OfiChannel[2];

    void add(OfiChannel channel) {
        all.add(channel);
        if (2 * all.size() <= slots.length) {
            place(channel);
        } else {
            slots = new OfiChannel[2 * slots.length];
            all.forEach(this::place);
        }
    }

    @Nullable
    OfiChannel find(long nonce) {
        return slots[slotOf(nonce)];
    }

    boolean anyMatch(Predicate<OfiChannel> condition) {
        return all.stream().anyMatch(condition);
    }

    private void place(OfiChannel channel) {
        slots[slotOf(channel.nonce)] = channel;
    }

    private int slotOf(long nonce) {
        for (int slot = (int) nonce; ; slot++) {
            OfiChannel channel = slots[slot & (slots.length - 1)];
            if (channel == null || channel.nonce == nonce) {
                return slot & (slots.length - 1);
            }
        }
    }
}
