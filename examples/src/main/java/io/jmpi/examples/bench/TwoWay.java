package io.jmpi.examples.bench;

import io.jmpi.Communicator;
import io.jmpi.Request;

/** A window of nonblocking messages in each direction at once. */
final class TwoWay extends Paired {
    private final Request[] sends;
    private final Request[] receives;

    TwoWay(Communicator world, Slots slots) {
        super(world, slots);
        sends = new Request[slots.width()];
        receives = new Request[slots.width()];
    }

    @Override
    public long messages() {
        return 2L * sends.length;
    }

    @Override
    public void iterate() {
        startReceives(receives);
        startSends(sends);
        Request.awaitAll(sends);
        Request.awaitAll(receives);
    }
}
