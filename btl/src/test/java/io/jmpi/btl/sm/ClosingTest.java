package io.jmpi.btl.sm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.btl.Btl;
import io.jmpi.btl.Channel;
import io.jmpi.btl.Doorbell;
import io.jmpi.btl.Inbox;
import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.sm.copy.SmRemoteKey;
import io.jmpi.btl.sm.rma.SmRma;
import io.jmpi.btl.tcp.TcpBtl;
import io.jmpi.btl.tcp.TcpConfig;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Nonce;
import io.jmpi.sys.Secret;
import io.jmpi.sys.SystemException;
import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How transports end when things have gone wrong. */
class ClosingTest {
    private static final SmConfig CONFIG = new SmConfig(4096, true, true);

    @ParameterizedTest
    @ValueSource(strings = {"cut off", "disconnect", "cut off during a copy", "cut off windows"})
    void aFullHeapDoesNotKeepAPeerFromBeingCutOff(String how) throws Exception {
        Process java = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx16m",
                        "-XX:+UseSerialGC",
                        "-XX:-UseTLAB",
                        "-XX:TieredStopAtLevel=1",
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        FullHeap.class.getName(),
                        how)
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(new String(java.getInputStream().readAllBytes(), UTF_8)).isEqualTo("cut off\n");
        } finally {
            java.destroyForcibly();
        }
    }

    @Test
    void aPeerThatTakesItsRingAfterBeingDisconnectedIsBarred() {
        try (SharedHeap heap = new SharedHeap();
                SmBtl owner = new SmBtl(CONFIG, heap);
                SmBtl peer = new SmBtl(CONFIG, heap)) {
            Channel channel = owner.connect(peer.address(), new Inbox());
            channel.claim(0);
            channel.commit(0);
            assertThat(channel.tryDisconnect()).isTrue();

            assertThat(peer.connect(owner.address(), new Inbox()).memory().enter())
                    .isFalse();
        }
    }

    @Test
    void closingAgainFreesNothingThatHasFoundAnotherUse() {
        try (SharedHeap heap = new SharedHeap()) {
            SelfBtl self = new SelfBtl();
            SmBtl sm = new SmBtl(CONFIG, heap);
            List<Btl> transports = List.of(tcp(sm.doorbell()), sm, self);
            List<Channel> channels = transports.stream()
                    .map(btl -> btl.connect(btl.address(), new Inbox()))
                    .toList();
            for (Channel channel : channels) {
                channel.claim(0);
                channel.commit(0);
            }
            transports.forEach(Btl::close);
            // These get the descriptors that have just been freed.
            List<MemoryFile> files = Stream.generate(() -> MemoryFile.create(Nonce.next()))
                    .limit(16)
                    .toList();

            assertThat(transports).allMatch(Btl::tryCutOff);
            transports.forEach(Btl::close);
            assertThat(channels).allMatch(Channel::tryDisconnect);

            assertThat(files).allMatch(MemoryFile::isVisible);
            files.forEach(file -> Linux.close(file.fd()));
        }
    }

    @Test
    void theDeathOfTheThreadThatWatchesSocketsFailsTheNextPollWithItsCause() throws InterruptedException {
        // Ringing an armed doorbell whose word is misaligned throws.
        try (Arena arena = Arena.ofShared();
                TcpBtl tcp =
                        tcp(new Doorbell(arena.allocate(16, 8).fill((byte) 1).address() + 1))) {
            Thread watcher = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().equals("jmpi-tcp-closing"))
                    .findFirst()
                    .orElseThrow();
            Channel channel = tcp.connect(tcp.address(), new Inbox());
            channel.claim(0);
            channel.commit(0);
            tcp.beforeSleep();
            watcher.join();

            assertThatThrownBy(tcp::poll)
                    .isInstanceOf(SystemException.class)
                    .hasMessageContaining("the thread jmpi-tcp-closing died of")
                    .hasCauseInstanceOf(IllegalArgumentException.class);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInterruptedThreadCanOpenUseAndCloseTransports(boolean virtual) throws Exception {
        FutureTask<Boolean> staysInterrupted = new FutureTask<>(() -> {
            Thread.currentThread().interrupt();
            try (SharedHeap heap = new SharedHeap();
                    SmBtl first = new SmBtl(CONFIG, heap);
                    SmBtl second = new SmBtl(CONFIG, heap);
                    TcpBtl third = tcp(first.doorbell());
                    TcpBtl fourth = tcp(second.doorbell())) {
                passFrame(first, second);
                passFrame(third, fourth);
            }
            return Thread.interrupted();
        });
        (virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon()).start(staysInterrupted);

        assertThat(staysInterrupted.get()).isTrue();
    }

    private static void passFrame(Btl from, Btl to) {
        Inbox inbox = new Inbox();
        to.connect(from.address(), inbox);
        Channel channel = from.connect(to.address(), inbox);
        channel.claim(0);
        channel.commit(0);
        while (inbox.frames.isEmpty()) {
            from.poll();
            to.poll();
            assertThat(inbox.breaks).isEmpty();
        }
    }

    private static TcpBtl tcp(Doorbell doorbell) {
        return new TcpBtl(
                new TcpConfig(
                        InetAddress.getLoopbackAddress(), new Secret(new byte[1]), Duration.ZERO, "jmpi-tcp-closing"),
                doorbell);
    }

    /** Cuts a peer off for the first time in its JVM, with no byte left in the heap. */
    static final class FullHeap {
        private static Object[] ballast;
        private static boolean refused;
        private static boolean complete;

        public static void main(String[] args) {
            SharedHeap heap = new SharedHeap();
            System.out.println(
                    (args[0].equals("cut off windows") ? windows(heap) : messages(heap, args[0]))
                            ? "cut off"
                            : "still in");
        }

        private static boolean messages(SharedHeap heap, String how) {
            SmBtl owner = new SmBtl(CONFIG, heap);
            SmBtl peer = new SmBtl(CONFIG, heap);
            Channel channel = owner.connect(peer.address(), new Inbox());
            channel.claim(0);
            channel.commit(0);
            SmPeer memory = peer.connect(owner.address(), new Inbox()).memory();
            if (how.equals("disconnect")) {
                // This bars the peer first, and may then run out of heap.
                withFullHeap(channel::tryDisconnect);
                return !memory.enter() && channel.tryDisconnect();
            }
            if (how.equals("cut off")) {
                withFullHeap(() -> complete = owner.tryCutOff());
                return complete && !memory.enter();
            }
            return memory.enter() && waitsForCopy(owner::tryCutOff, memory) && !memory.enter();
        }

        private static boolean windows(SharedHeap heap) {
            SmRma owner = new SmRma(CONFIG, heap);
            BufferRange range = BufferRange.borrowed(heap.allocate(8).address(), 8, MemoryLocation.HOST);
            SmEndpoint origin = new SmEndpoint(CONFIG, heap);
            owner.connect(origin.address.encode());
            SmPeer memory = origin.connect(owner.address());
            SmRemoteKey key = SmRemoteKey.decode(owner.expose(range, 0, 8).descriptor(), memory.address.id());
            memory.attach();
            return memory.enter(key.slot(), key.serial())
                    && waitsForCopy(owner::tryCutOff, memory)
                    && !memory.enter(key.slot(), key.serial());
        }

        private static boolean waitsForCopy(BooleanSupplier attempt, SmPeer memory) {
            withFullHeap(() -> {
                refused = !attempt.getAsBoolean() && !attempt.getAsBoolean();
                memory.leave();
                complete = attempt.getAsBoolean();
            });
            return refused && complete;
        }

        private static void withFullHeap(Runnable action) {
            for (int length = 1 << 16; length > 0; length /= 2) {
                try {
                    while (true) {
                        Object[] more = new Object[length];
                        more[0] = ballast;
                        ballast = more;
                    }
                } catch (OutOfMemoryError noRoomForThisLength) {
                    // A shorter one may still fit.
                }
            }
            try {
                action.run();
            } catch (OutOfMemoryError expected) {
                // The caller checks how far the action got.
            }
            ballast = null;
        }
    }
}
