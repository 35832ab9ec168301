package io.jmpi.btl.sm.copy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.btl.Channel;
import io.jmpi.btl.Inbox;
import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.sm.SmBtl;
import io.jmpi.btl.sm.SmChannel;
import io.jmpi.btl.sm.SmConfig;
import io.jmpi.btl.sm.SmPeer;
import io.jmpi.sys.Handshake;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.Secret;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Two ranks in this process, stepped by one thread, and strangers that the tests play. */
class DescriptorExchangeTest {
    private static final Secret SECRET = new Secret(new byte[] {42});
    private static final Secret WRONG_SECRET = new Secret(new byte[] {7});

    @AutoClose
    private final Rank caller = new Rank();

    @AutoClose
    private final Rank callee = new Rank();

    @Test
    void passedDescriptorsCarryFramesAndMapTheHeap() {
        pass(caller, callee);
        SharedHeap.Block block = callee.heap.allocate(8);
        NativeMemory.putLong(block.address(), 42);
        Inbox inbox = new Inbox();
        callee.btl.connect(caller.btl.address(), inbox);

        SmChannel channel = caller.btl.connect(callee.addressWithoutDescriptors(), new Inbox());
        NativeMemory.putByte(channel.claim(1), (byte) 7);
        channel.commit(1);
        callee.btl.poll();

        assertThat(inbox.frames).containsExactly(new byte[] {7});
        assertThat(NativeMemory.getLong(channel.memory().map(block.offset(), 8)))
                .isEqualTo(42);
        callee.heap.free(block);
    }

    @Test
    void aPeerThatEndsInTheMiddleOfACopyIsNotWaitedFor() {
        pass(caller, callee);
        Inbox inbox = new Inbox();
        Channel channel = caller.btl.connect(callee.btl.address(), inbox);
        SmPeer peer = caller.btl.endpoint.connect(callee.btl.address());
        assertThat(callee.btl
                        .connect(caller.btl.address(), new Inbox())
                        .memory()
                        .enter())
                .isTrue();
        assertThat(caller.btl.tryCutOff()).isFalse();

        callee.close();

        assertThat(peer.hasEnded()).isTrue();
        assertThat(caller.btl.tryCutOff()).isTrue();
        assertThat(channel.claim(1)).isEqualTo(Channel.NO_ROOM);
        assertThat(inbox.breaks).hasSize(1);
        assertThat(channel.tryDisconnect()).isTrue();
    }

    @Test
    void aDisconnectedPeerIsStillKnownToBeAlive() {
        pass(caller, callee);
        Channel channel = caller.btl.connect(callee.addressWithoutDescriptors(), new Inbox());
        SmPeer memory = callee.btl.connect(caller.btl.address(), new Inbox()).memory();
        assertThat(memory.enter()).isTrue();

        assertThat(channel.tryDisconnect()).isFalse();
        assertThat(channel.tryDisconnect()).isFalse();
        memory.leave();

        assertThat(channel.tryDisconnect()).isTrue();
        assertThat(caller.btl.endpoint.connect(callee.btl.address()).hasEnded()).isFalse();
    }

    @Test
    void aCallerWithoutTheSecretIsSentOnlyAChallengeAndKeepsNoPeerOut() {
        introduce(caller, callee);
        UnixSocket stranger = UnixSocket.connect(DescriptorExchange.socketName(callee.btl.endpoint.address));
        advanceToTheEnd(callee);
        byte[] challenge = new byte[Handshake.CHALLENGE_BYTES];
        assertThat(stranger.tryReceive(challenge)).isTrue();
        stranger.trySend(new Handshake.Caller(WRONG_SECRET, caller.id(), callee.id()).respond(challenge));

        advanceToTheEnd(callee, caller);

        assertWasSentNoMore(stranger);
        assertThat(callee.exchange.isComplete(caller.btl.address())).isTrue();
    }

    @Test
    void aCallerThatIsNotThePeersProcessIsSentNothing() {
        SmAddress real = caller.btl.endpoint.address;
        MemoryFile elsewhere =
                new MemoryFile(real.segment().pid() + 1, real.segment().fd(), caller.id());
        callee.exchange.listen();
        callee.exchange.add(new SmAddress(real.userId(), elsewhere, real.heap(), 0, 4096).encode(), false);
        UnixSocket stranger = UnixSocket.connect(DescriptorExchange.socketName(callee.btl.endpoint.address));

        advanceToTheEnd(callee);

        assertWasSentNoMore(stranger);
    }

    @Test
    void aListenerWithoutTheSecretIsSentOnlyTheResponse() {
        UnixSocket listener = UnixSocket.listen(DescriptorExchange.socketName(callee.btl.endpoint.address));
        caller.exchange.add(callee.btl.address(), true);
        advanceToTheEnd(caller);
        UnixSocket impostor = listener.accept();
        listener.close();
        impostor.trySend(new byte[Handshake.CHALLENGE_BYTES]);
        advanceToTheEnd(caller);
        assertThat(impostor.tryReceive(new byte[Handshake.RESPONSE_BYTES])).isTrue();
        impostor.trySend(new byte[Handshake.PROOF_BYTES]);

        advanceToTheEnd(caller);

        assertWasSentNoMore(impostor);
        assertThat(caller.exchange.isComplete(callee.btl.address())).isFalse();
    }

    @Test
    void aPeerThatDoesNotListenEndsTheRounds() {
        caller.exchange.add(callee.btl.address(), true);

        assertThat(caller.exchange.advance()).isFalse();
        assertThat(caller.exchange.isComplete(callee.btl.address())).isFalse();
    }

    @Test
    void closingLeavesNoDescriptorOpen() {
        long before = openMemoryFiles();
        try (Rank first = new Rank();
                Rank second = new Rank();
                Rank unkept = new Rank()) {
            introduce(unkept, second);
            first.exchange.add(second.btl.address(), true);
            second.exchange.add(first.btl.address(), false);
            advanceToTheEnd(first, second, unkept);
            first.exchange.keep(second.btl.address());
            second.exchange.keep(first.btl.address());
            assertThat(openMemoryFiles()).isEqualTo(before + 3 * 2 + 4 * 2);
        }
        assertThat(openMemoryFiles()).isEqualTo(before);
    }

    private static long openMemoryFiles() {
        return Arrays.stream(new File("/proc/self/fd").listFiles())
                .filter(link -> {
                    try {
                        return Files.readSymbolicLink(link.toPath()).toString().startsWith("/memfd:jmpi-");
                    } catch (IOException closedMeanwhile) {
                        return false;
                    }
                })
                .count();
    }

    private static void assertWasSentNoMore(UnixSocket socket) {
        assertThatThrownBy(() -> socket.tryReceive(new byte[1])).hasMessageMatching(".*(hung up|reset)");
        socket.close();
    }

    private static void introduce(Rank caller, Rank callee) {
        callee.exchange.listen();
        callee.exchange.add(caller.btl.address(), false);
        caller.exchange.add(callee.btl.address(), true);
    }

    private static void pass(Rank caller, Rank callee) {
        introduce(caller, callee);
        advanceToTheEnd(caller, callee);
        caller.exchange.keep(callee.btl.address());
        callee.exchange.keep(caller.btl.address());
    }

    private static void advanceToTheEnd(Rank... ranks) {
        boolean advanced = true;
        while (advanced) {
            advanced = false;
            for (Rank rank : ranks) {
                advanced |= rank.exchange.advance();
            }
        }
    }

    private static final class Rank implements AutoCloseable {
        final SharedHeap heap = new SharedHeap();
        final SmBtl btl = new SmBtl(new SmConfig(4096, true, true), heap);
        final DescriptorExchange exchange = btl.newDescriptorExchange(SECRET);

        long id() {
            return btl.endpoint.address.segment().nonce();
        }

        /** An address by which {@code /proc} leads nowhere. */
        byte[] addressWithoutDescriptors() {
            SmAddress real = btl.endpoint.address;
            int pid = real.segment().pid();
            return new SmAddress(
                            real.userId(),
                            new MemoryFile(pid, -1, id()),
                            new MemoryFile(pid, -1, real.heap().nonce()),
                            real.nonceAddress(),
                            real.ringCapacity())
                    .encode();
        }

        @Override
        public void close() {
            exchange.close();
            btl.close();
            heap.close();
        }
    }
}
