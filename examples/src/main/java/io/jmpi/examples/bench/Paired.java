package io.jmpi.examples.bench;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;

/** A pattern in which each rank of the job's first half works with its counterpart in the second. */
abstract class Paired implements Pattern {
    static final int TAG = 1;

    final Communicator world;
    final int peer;
    final boolean leads;
    final MpiBuffer[] outgoing;
    final MpiBuffer[] incoming;
    private final Slots slots;

    Paired(Communicator world, Slots slots) {
        this.world = world;
        this.slots = slots;
        this.peer = (world.rank() + world.size() / 2) % world.size();
        this.leads = world.rank() < peer;
        this.outgoing = slots.outgoing().toArray(MpiBuffer[]::new);
        this.incoming = slots.incoming().toArray(MpiBuffer[]::new);
    }

    @Override
    public void prepare(int round) {
        slots.prepare(world.rank(), peer, round);
    }

    @Override
    public boolean verify(int round) {
        return slots.arrivedFrom(peer, round);
    }
}
