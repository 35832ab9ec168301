package io.jmpi.examples.bench;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** Several threads of one rank each send windows of messages to a thread of its peer, under a tag of their own. */
final class ThreadRate extends Paired {
    private static final Executor WORKERS =
            Executors.newCachedThreadPool(Thread.ofPlatform().daemon().factory());

    /** An iteration has so many windows of short messages that handing it to the threads hardly counts. */
    private static final int MAX_WINDOWS = 64;

    private static final long BYTES_PER_SLOT = 16 << 10;

    private final int threads;
    private final int windows;

    ThreadRate(Communicator world, Slots slots) {
        super(world, slots);
        this.threads = Math.min(slots.options().threads, outgoing.length);
        this.windows = Math.clamp(BYTES_PER_SLOT / Math.max(1, outgoing[0].byteSize()), 1, MAX_WINDOWS);
    }

    @Override
    public long messages() {
        return (long) windows * outgoing.length * (world.size() / 2);
    }

    @Override
    public void iterate() {
        List<CompletableFuture<Void>> others = new ArrayList<>();
        for (int thread = 1; thread < threads; thread++) {
            int own = thread;
            others.add(CompletableFuture.runAsync(() -> stream(own), WORKERS));
        }
        stream(0);
        others.forEach(CompletableFuture::join);
    }

    @Override
    public boolean verify(int round) {
        return leads || super.verify(round);
    }

    /** The threads deal the window's slots out among themselves. */
    private void stream(int thread) {
        int tag = TAG + thread;
        MpiBuffer acknowledgement = incoming[thread].slice(0, 0);
        Request[] requests = new Request[Math.ceilDiv(outgoing.length - thread, threads)];
        for (int window = 0; window < windows; window++) {
            for (int i = 0; i < requests.length; i++) {
                int slot = thread + i * threads;
                requests[i] = leads ? world.isend(outgoing[slot], peer, tag) : world.irecv(incoming[slot], peer, tag);
            }
            Request.awaitAll(requests);
            if (leads) {
                world.recv(acknowledgement, peer, tag);
            } else {
                world.send(acknowledgement, peer, tag);
            }
        }
    }
}
