package io.jmpi.btl.tcp;

import io.jmpi.btl.Channel;
import io.jmpi.btl.Inbox;
import io.jmpi.btl.sm.SelfBtl;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.Secret;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A transport on loopback with one peer, which does nothing unless the test polls it. */
final class Station implements AutoCloseable {
    static final Secret SECRET = new Secret(new byte[] {42});

    final TcpBtl btl;
    final Inbox inbox = new Inbox();
    Channel channel;

    private final SelfBtl self = new SelfBtl();
    private boolean closed;

    Station() {
        this(Duration.ofSeconds(60));
    }

    Station(Duration limit) {
        btl = new TcpBtl(
                new TcpConfig(InetAddress.getLoopbackAddress(), SECRET, limit, "jmpi-tcp-test"), self.newDoorbell());
    }

    static void introduce(Station a, Station b) {
        a.meet(b.address());
        b.meet(a.address());
    }

    /** Polls the stations in turn until the condition holds, and fails if it does not in time. */
    static void pollUntil(Callable<Boolean> condition, Station... stations) throws Exception {
        for (long start = System.nanoTime(); !condition.call(); ) {
            if (System.nanoTime() - start > TimeUnit.SECONDS.toNanos(30)) {
                throw new AssertionError("the condition never came to hold");
            }
            int work = 0;
            for (Station station : stations) {
                work += station.btl.poll();
            }
            LockSupport.parkNanos(work == 0 ? 100_000 : 0);
        }
    }

    TcpAddress address() {
        return TcpAddress.decode(btl.address());
    }

    void meet(TcpAddress peer) {
        channel = btl.connect(peer.encode(), inbox);
    }

    boolean trySend(byte... frame) {
        long address = channel.claim(frame.length);
        if (address != Channel.NO_ROOM) {
            NativeMemory.copy(MemorySegment.ofArray(frame), 0, address, frame.length);
            channel.commit(frame.length);
        }
        return address != Channel.NO_ROOM;
    }

    boolean hasFrames(int count) {
        return inbox.frames.size() >= count;
    }

    boolean isBroken() {
        return !inbox.breaks.isEmpty();
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            btl.close();
            self.close();
        }
    }
}
