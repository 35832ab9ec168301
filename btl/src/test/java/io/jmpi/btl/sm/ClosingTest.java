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
import io.jmpi.btl.sm.copy.ExposureTable;
import io.jmpi.btl.sm.copy.PeerFile;
import io.jmpi.btl.sm.copy.SmRemoteKey;
import io.jmpi.btl.sm.rma.SmRma;
import io.jmpi.btl.tcp.TcpBtl;
import io.jmpi.btl.tcp.TcpConfig;
import io.jmpi.sys.Hmac;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Nonce;
import io.jmpi.sys.SystemException;
import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How transports end when things have gone wrong. */
class ClosingTest {
    private static final SmConfig CONFIG = new SmConfig(4096, true, true);

    @ParameterizedTest
    @ValueSource(strings = {"close", "disconnect", "close during a copy", "close windows"})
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
    void aPeerThatTakesItsRingAfterBeingDisconnectedFindsTheGateShut() {
        try (SharedHeap heap = new SharedHeap();
                SmBtl owner = new SmBtl(CONFIG, heap);
                SmBtl peer = new SmBtl(CONFIG, heap)) {
            Channel channel = owner.connect(peer.address(), new Inbox());
            channel.claim(0);
            channel.commit(0);
            channel.disconnect();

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

            transports.forEach(Btl::cutOff);
            transports.forEach(Btl::close);
            channels.forEach(Channel::disconnect);

            assertThat(files).allMatch(MemoryFile::isVisible);
            files.forEach(file -> Linux.close(file.fd()));
        }
    }

    @Test
    void theDeathOfTheThreadThatWatchesSocketsFailsTheNextPollWithItsCause() throws InterruptedException {
        // Ringing a bell whose word is misaligned throws.
        try (Arena arena = Arena.ofShared();
                TcpBtl tcp = tcp(new Doorbell(arena.allocate(8, 8).address() + 1))) {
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
                        InetAddress.getLoopbackAddress(), new Hmac(new byte[1]), Duration.ZERO, "jmpi-tcp-closing"),
                doorbell);
    }

    /** Cuts a peer off for the first time in its JVM, with no byte left in the heap. */
    static final class FullHeap {
        private static Object[] ballast;
        private static volatile boolean full;
        private static volatile boolean copying;

        public static void main(String[] args) {
            SharedHeap heap = new SharedHeap();
            System.out.println(
                    (args[0].equals("close windows") ? windows(heap) : messages(heap, args[0]))
                            ? "cut off"
                            : "still in");
        }

        private static boolean messages(SharedHeap heap, String how) {
            SmBtl owner = new SmBtl(CONFIG, heap);
            SmBtl peer = new SmBtl(CONFIG, heap);
            Channel channel = owner.connect(peer.address(), new Inbox());
            channel.claim(0);
            channel.commit(0);
            PeerMemory memory = peer.connect(owner.address(), new Inbox()).memory();
            if (how.equals("close during a copy")) {
                copyUntilAwaited(memory, Thread.currentThread());
            }
            withFullHeap(how.equals("disconnect") ? channel::disconnect : owner::close);
            boolean isOut = !copying && !memory.enter();
            if (isOut) {
                owner.close();
            }
            return isOut;
        }

        private static boolean windows(SharedHeap heap) {
            SmRma owner = new SmRma(CONFIG, heap);
            BufferRange span = BufferRange.borrowed(heap.allocate(8).address(), 8, MemoryLocation.HOST);
            SmRemoteKey grant = SmRemoteKey.decode(
                    owner.expose(span, 0, 8).descriptor(), owner.card.ledger().nonce());
            ExposureTable visited = ExposureTable.visit(new PeerFile(owner.card.ledger()));
            withFullHeap(owner::close);
            boolean isOut = !visited.stands(grant);
            owner.close();
            return isOut;
        }

        private static void copyUntilAwaited(PeerMemory memory, Thread closer) {
            // Once with room in the heap, so that the other thread needs none.
            memory.enter();
            memory.leave();
            Thread.State waiting = Thread.State.TIMED_WAITING;
            closer.getState();
            LockSupport.parkNanos(1);
            Thread.onSpinWait();
            copying = memory.enter();
            Thread.ofPlatform().daemon().start(() -> {
                while (!full || closer.getState() != waiting) {
                    Thread.onSpinWait();
                }
                copying = false;
                memory.leave();
            });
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
            full = true;
            try {
                action.run();
            } catch (OutOfMemoryError expected) {
                // Only the first step has to succeed.
            }
            full = false;
            ballast = null;
        }
    }
}
