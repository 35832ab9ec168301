package io.jmpi.btl.ofi;

import org.jspecify.annotations.Nullable;

/** Finds a channel by its peer's nonce without boxing it. Nonces are random, so they are their own hashes. */
final class ChannelTable {
    private @Nullable OfiChannel[] slots = new OfiChannel[2];
    private int size;

    void add(OfiChannel channel) {
        if (2 * ++size > slots.length) {
            @Nullable OfiChannel[] old = slots;
            slots = new OfiChannel[2 * old.length];
            for (OfiChannel each : old) {
                place(each);
            }
        }
        place(channel);
    }

    @Nullable
    OfiChannel find(long nonce) {
        return slots[slotOf(nonce)];
    }

    /** This allocates nothing, so that closing works when the heap is full. */
    boolean anyHasUnfinished() {
        for (OfiChannel channel : slots) {
            if (channel != null && channel.hasUnfinished()) {
                return true;
            }
        }
        return false;
    }

    private void place(@Nullable OfiChannel channel) {
        if (channel != null) {
            slots[slotOf(channel.nonce)] = channel;
        }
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
