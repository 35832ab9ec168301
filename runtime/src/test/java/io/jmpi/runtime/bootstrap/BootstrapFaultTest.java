package io.jmpi.runtime.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.runtime.bootstrap.client.Inbox;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.client.ServerConnection;
import io.jmpi.runtime.bootstrap.client.SocketConnection;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.bootstrap.protocol.ContextMap;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import io.jmpi.runtime.bootstrap.server.Supervisor;
import java.net.InetAddress;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Errors and interrupts that strike the threads between a rank and its coordinator. */
@Timeout(60)
class BootstrapFaultTest {
    private final Coordinator coordinator = Coordinator.bind(InetAddress.getLoopbackAddress(), 2);

    @AfterEach
    void close() {
        coordinator.close();
    }

    @Test
    void aRankWhoseReaderDiesFailsWithTheCause() throws InterruptedException {
        coordinator.serve(Duration.ofMinutes(1), null);
        List<Membership> ranks = join();
        Events survivor = Events.of(ranks.get(0));
        Events victim = new Events() {
            @Override
            public void accept(ServerMessage message) {
                if (message instanceof ServerMessage.Revoked) {
                    throw new OutOfMemoryError("planted");
                }
                super.accept(message);
            }
        };
        ranks.get(1).watch(victim);

        ranks.get(0).send(new ClientMessage.Revoke(new CommunicatorId(0, 0), everyone()));

        assertThat(survivor.next()).startsWith("failed 1: ").contains("jmpi-bootstrap-1", "OutOfMemoryError: planted");
        assertThat(victim.next()).startsWith("ended: this rank failed").contains("OutOfMemoryError: planted");
        ranks.forEach(Membership::leave);
    }

    @Test
    void anErrorOnTheCoordinatorsThreadIsReportedAsItsOwn() throws InterruptedException {
        BlockingQueue<String> causes = new LinkedBlockingQueue<>();
        coordinator.serve(null, new QuietSupervisor() {
            @Override
            public void joined(int rank) {
                throw new OutOfMemoryError("planted");
            }

            @Override
            public void coordinatorFailed(String cause) {
                causes.add(cause);
            }
        });
        Membership rank = MembershipContract.join(coordinator.ticket().reveal(), 0);

        assertThat(causes.take()).contains("coordinator failed", "OutOfMemoryError: planted");
        rank.leave();
    }

    /**
     * The JDK closes a socket when an interrupted virtual thread has to wait for it, as it does once the buffers fill.
     */
    @Test
    void anInterruptedVirtualThreadDoesNotCloseTheConnection() throws InterruptedException {
        CountDownLatch mayRead = new CountDownLatch(1);
        BlockingQueue<String> departures = new LinkedBlockingQueue<>();
        coordinator.serve(null, new QuietSupervisor() {
            @Override
            public void traced(String events) {
                try {
                    mayRead.await();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }

            @Override
            public void left(int rank) {
                departures.add("left");
            }

            @Override
            public void disconnected(int rank) {
                departures.add("disconnected");
            }
        });
        Inbox inbox = new Inbox();
        ServerConnection connection = SocketConnection.open(coordinator.ticket(), 0, Duration.ZERO, false, inbox);
        inbox.awaitEndpoints();

        CompletableFuture<Boolean> keptInterrupt = new CompletableFuture<>();
        ClientMessage large = new ClientMessage.Trace("x".repeat(32_000));
        Thread sender = Thread.ofVirtual().start(() -> {
            Thread.currentThread().interrupt();
            for (int count = 0; count < 500; count++) {
                connection.send(large);
            }
            connection.sendLast(new ClientMessage.Leave());
            keptInterrupt.complete(Thread.interrupted());
        });
        // It cannot finish while nothing is read, unless it has lost its connection.
        assertThat(sender.join(Duration.ofSeconds(1))).isFalse();
        mayRead.countDown();

        assertThat(departures.take()).isEqualTo("left");
        assertThat(keptInterrupt.join()).isTrue();
    }

    private List<Membership> join() {
        List<Membership> ranks = List.of(
                MembershipContract.join(coordinator.ticket().reveal(), 0),
                MembershipContract.join(coordinator.ticket().reveal(), 1));
        CompletableFuture<?> first =
                CompletableFuture.runAsync(() -> ranks.get(0).modex(new byte[0]));
        ranks.get(1).modex(new byte[0]);
        first.join();
        return ranks;
    }

    private static ContextMap everyone() {
        return new ContextMap(BitSet.valueOf(new long[] {0b11}), new long[2]);
    }

    private static class QuietSupervisor implements Supervisor {
        @Override
        public void joined(int rank) {}

        @Override
        public void left(int rank) {}

        @Override
        public void failed(int rank, String cause) {}

        @Override
        public void disconnected(int rank) {}

        @Override
        public void aborted(int rank, int exitCode, String reason) {}

        @Override
        public void coordinatorFailed(String cause) {}
    }
}
