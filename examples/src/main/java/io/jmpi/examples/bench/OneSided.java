package io.jmpi.examples.bench;

import io.jmpi.Communicator;
import io.jmpi.Window;
import java.util.Objects;

/** Accesses by one rank and a flush, under a shared lock. Data always goes from rank 0 to rank 1. */
class OneSided extends Paired {
    final Window window;

    private final long stride;
    private final boolean validating;
    private final boolean isOrigin;

    OneSided(Communicator world, Slots slots, int origin) {
        super(world, slots);
        this.window = Objects.requireNonNull(slots.window());
        this.stride = slots.stride();
        this.validating = slots.options().validating;
        this.isOrigin = world.rank() == origin;
    }

    static Pattern put(Communicator world, Slots slots) {
        return new OneSided(world, slots, 0);
    }

    static Pattern get(Communicator world, Slots slots) {
        return new OneSided(world, slots, 1);
    }

    /** Starts one slot's access to the peer. */
    void access(int slot, long offset) {
        if (leads) {
            window.put(outgoing[slot], peer, offset);
        } else {
            window.get(incoming[slot], peer, offset);
        }
    }

    @Override
    public final long messages() {
        return outgoing.length;
    }

    @Override
    public final boolean isTimed() {
        return isOrigin;
    }

    @Override
    public final void iterate() {
        meetIfValidating();
        if (isOrigin) {
            for (int slot = 0; slot < outgoing.length; slot++) {
                access(slot, slot * stride);
            }
            window.flush(peer);
        }
        meetIfValidating();
    }

    @Override
    public boolean verify(int round) {
        return leads || super.verify(round);
    }

    /** Without this, the target could not know when the accesses to its memory begin and end. */
    private void meetIfValidating() {
        if (validating) {
            window.sync();
            world.barrier();
            window.sync();
        }
    }
}
