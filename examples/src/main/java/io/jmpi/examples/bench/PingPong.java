package io.jmpi.examples.bench;

import io.jmpi.Communicator;

/** A blocking message there and another back. */
final class PingPong extends Paired {
    PingPong(Communicator world, Slots slots) {
        super(world, slots);
    }

    @Override
    public long messages() {
        return 2;
    }

    @Override
    public void iterate() {
        if (leads) {
            world.send(outgoing[0], peer, TAG);
            world.recv(incoming[0], peer, TAG);
        } else {
            world.recv(incoming[0], peer, TAG);
            world.send(outgoing[0], peer, TAG);
        }
    }
}
