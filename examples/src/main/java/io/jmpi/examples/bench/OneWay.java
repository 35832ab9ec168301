package io.jmpi.examples.bench;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;

/** A window of nonblocking messages in one direction, then an empty acknowledgement. */
final class OneWay extends Paired {
    private static final int ACK_TAG = TAG + 1;

    private final Request[] requests;
    private final MpiBuffer acknowledgement;

    OneWay(Communicator world, Slots slots) {
        super(world, slots);
        requests = new Request[slots.width()];
        acknowledgement = incoming[0].slice(0, 0);
    }

    @Override
    public long messages() {
        return (long) requests.length * (world.size() / 2);
    }

    @Override
    public void iterate() {
        if (leads) {
            startSends(requests);
            Request.awaitAll(requests);
            world.recv(acknowledgement, peer, ACK_TAG);
        } else {
            startReceives(requests);
            Request.awaitAll(requests);
            world.send(acknowledgement, peer, ACK_TAG);
        }
    }

    @Override
    public boolean verify(int round) {
        return leads || super.verify(round);
    }
}
