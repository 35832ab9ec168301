package io.jmpi.runtime.bootstrap;

import io.jmpi.runtime.bootstrap.client.Inbox;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.client.ServerConnection;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.bootstrap.server.JobState;
import io.jmpi.sys.Secret;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The coordinator of ranks that share a JVM. It has no thread: the rank that sends a message also delivers the notices.
 */
final class ThreadJob implements JobState.NoticeSink {
    private final List<Inbox> inboxes = new ArrayList<>();
    private final JobState job;

    private ThreadJob(int size) {
        job = new JobState(size, this);
    }

    static List<Membership> form(int size) {
        ThreadJob coordinator = new ThreadJob(size);
        InetAddress loopback = InetAddress.getLoopbackAddress();
        JobUri ticket =
                new JobUri(List.of(loopback), 0, ThreadLocalRandom.current().nextLong(), size, Secret.random());
        List<Membership> members = new ArrayList<>();
        for (int rank = 0; rank < size; rank++) {
            Inbox inbox = new Inbox();
            inbox.connected(new Membership.Endpoints(loopback, loopback));
            coordinator.inboxes.add(inbox);
            coordinator.job.admit(rank);
            members.add(new Membership(
                    ticket, rank, coordinator.new DirectConnection(rank), inbox, Membership.Origin.THREADS));
        }
        return List.copyOf(members);
    }

    @Override
    public void deliver(ServerMessage notice, BitSet ranks) {
        for (int rank = ranks.nextSetBit(0); rank >= 0; rank = ranks.nextSetBit(rank + 1)) {
            inboxes.get(rank).post(notice);
        }
    }

    /** Each rank gets its notices, even if another's listener throws, or it would wait for them for ever. */
    private void dispatchAll() {
        Throwable failure = null;
        for (int rank = 0; rank < inboxes.size(); rank++) {
            try {
                inboxes.get(rank).dispatch();
            } catch (RuntimeException | Error e) {
                failure = failure == null ? e : failure;
            }
        }
        if (failure instanceof Error error) {
            throw error;
        }
        if (failure instanceof RuntimeException exception) {
            throw exception;
        }
    }

    private final class DirectConnection implements ServerConnection {
        private final int rank;

        DirectConnection(int rank) {
            this.rank = rank;
        }

        @Override
        public void send(ClientMessage message) {
            synchronized (job) {
                job.accept(rank, message);
                job.announceDepartures();
            }
            if (!(message instanceof ClientMessage.ModexPut)) {
                dispatchAll();
            }
        }

        @Override
        public void sendLast(ClientMessage message) {
            send(message);
        }
    }
}
