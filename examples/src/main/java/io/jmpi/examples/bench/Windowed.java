package io.jmpi.examples.bench;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;

/** A window of nonblocking messages: in both directions at once, or in one and then an empty acknowledgement. */
final class Windowed extends Paired {
    private static final int ACK_TAG = TAG + 1;

    private final boolean twoWay;
    private final Request[] sends = new Request[outgoing.length];
    private final Request[] receives = new Request[incoming.length];
    private final MpiBuffer acknowledgement = incoming[0].slice(0, 0);

    private Windowed(Communicator world, Slots slots, boolean twoWay) {
        super(world, slots);
        this.twoWay = twoWay;
    }

    static Pattern oneWay(Communicator world, Slots slots) {
        return new Windowed(world, slots, false);
    }

    static Pattern twoWay(Communicator world, Slots slots) {
        return new Windowed(world, slots, true);
    }

    @Override
    public long messages() {
        return (long) sends.length * (twoWay ? world.size() : world.size() / 2);
    }

    @Override
    public void iterate() {
        if (twoWay) {
            startReceives();
            startSends();
            Request.awaitAll(sends);
            Request.awaitAll(receives);
        } else if (leads) {
            startSends();
            Request.awaitAll(sends);
            world.recv(acknowledgement, peer, ACK_TAG);
        } else {
            startReceives();
            Request.awaitAll(receives);
            world.send(acknowledgement, peer, ACK_TAG);
        }
    }

    @Override
    public boolean verify(int round) {
        return (leads && !twoWay) || super.verify(round);
    }

    private void startSends() {
        for (int slot = 0; slot < outgoing.length; slot++) {
            sends[slot] = world.isend(outgoing[slot], peer, TAG);
        }
    }

    private void startReceives() {
        for (int slot = 0; slot < incoming.length; slot++) {
            receives[slot] = world.irecv(incoming[slot], peer, TAG);
        }
    }
}
