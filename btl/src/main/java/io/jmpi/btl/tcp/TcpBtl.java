package io.jmpi.btl.tcp;

import io.jmpi.btl.Btl;
import io.jmpi.btl.Channel;
import io.jmpi.btl.Doorbell;
import io.jmpi.btl.FrameHandler;
import io.jmpi.sys.Nonce;
import io.jmpi.sys.PauseTolerantClock;
import io.jmpi.sys.SystemException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Frames over plain sockets, through a connection for each pair that talks. It needs no library. */
public final class TcpBtl implements Btl {
    public static final String NAME = "tcp";

    /** How often time limits are checked, while there are any. */
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    final TcpConfig config;
    final long id = Nonce.next();
    final Poller poller;
    final PauseTolerantClock clock = new PauseTolerantClock();
    final Set<Connector> connectors = new LinkedHashSet<>();
    final Map<Long, TcpChannel> channelsById = new HashMap<>();

    /** One warning is enough for all the peers behind a firewall. */
    boolean warnedOfSlowConnect;

    private final Doorbell doorbell;
    private final TcpAddress address;
    private final Acceptor acceptor;
    private final EpollWaker waker;
    private long lastTick;

    /** Starts to listen. The doorbell must outlast this transport. */
    public TcpBtl(TcpConfig config, Doorbell doorbell) {
        this.config = config;
        this.doorbell = doorbell;
        Deque<Runnable> undo = new ArrayDeque<>();
        try {
            poller = new Poller();
            undo.push(poller::close);
            TcpSocket listener = TcpSocket.listen(config.address(), config.limit());
            undo.push(listener::close);
            address = new TcpAddress(id, listener.port(), config.address());
            acceptor = new Acceptor(this, listener);
            waker = new EpollWaker(config.threadName(), poller, doorbell);
            undo.push(waker::close);
            waker.start();
        } catch (SystemException e) {
            undo.forEach(Runnable::run);
            throw new SystemException(
                    "transport tcp cannot listen on " + config.address().getHostAddress()
                            + ", which the setting address can replace: " + e.getMessage(),
                    e);
        } catch (RuntimeException | Error e) {
            undo.forEach(Runnable::run);
            throw e;
        }
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public byte[] address() {
        return address.encode();
    }

    @Override
    public Doorbell doorbell() {
        return doorbell;
    }

    @Override
    public Channel connect(byte[] peerAddress, FrameHandler handler) {
        TcpAddress peer = TcpAddress.decode(peerAddress);
        TcpChannel channel = new TcpChannel(this, peer, handler);
        channelsById.put(peer.id(), channel);
        return channel;
    }

    @Override
    public int poll() {
        waker.checkAlive();
        int work = poller.poll();
        if (work > 0) {
            // This may have taken what a sleeper waits for before the waker could see it.
            doorbell.ring();
        }
        if (needsTicks()) {
            tick();
        }
        return work;
    }

    @Override
    public long longestSleepNanos() {
        return needsTicks() ? TICK_NANOS : Long.MAX_VALUE;
    }

    @Override
    public void beforeSleep() {
        waker.watch();
    }

    /** Sockets never touch the program's memory. This only ends the thread, so that {@link #close} need not wait. */
    @Override
    public boolean tryCutOff() {
        return waker.tryStop();
    }

    @Override
    public void close() {
        waker.close();
        for (TcpChannel channel : channelsById.values()) {
            channel.close();
        }
        acceptor.close();
        poller.close();
    }

    static void warn(String message) {
        System.getLogger("io.jmpi.tcp").log(System.Logger.Level.WARNING, message);
    }

    private boolean needsTicks() {
        return !connectors.isEmpty() || acceptor.needsTicks();
    }

    private void tick() {
        long now = clock.now();
        if (now - lastTick >= TICK_NANOS) {
            lastTick = now;
            acceptor.onTick(now);
            List.copyOf(connectors).forEach(connector -> connector.onTick(now));
        }
    }
}
