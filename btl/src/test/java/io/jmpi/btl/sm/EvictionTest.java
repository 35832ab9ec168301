package io.jmpi.btl.sm;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.btl.sm.copy.PeerFile;
import io.jmpi.btl.sm.copy.StalledPeerKiller;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Nonce;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The peer is a child that holds a file of ours open, and never does anything. */
class EvictionTest {
    private final MemoryFile own = MemoryFile.create(Nonce.next());
    private Process peer;
    private MemoryFile peers;

    @BeforeEach
    void startPeer() throws IOException {
        peer = new ProcessBuilder("sleep", "100")
                .redirectInput(Path.of("/proc/self/fd/" + own.fd()).toFile())
                .start();
        peers = new MemoryFile((int) peer.pid(), 0, own.nonce());
        assertThat(peers.isVisible()).isTrue();
    }

    @AfterEach
    void endPeer() {
        peer.destroyForcibly();
        Linux.close(own.fd());
    }

    @Test
    void aPeerThatStaysPastTheLimitIsKilled() throws InterruptedException {
        await(peers, Duration.ofMillis(50), () -> false);

        assertThat(peer.waitFor()).isEqualTo(137);
    }

    @Test
    void aPeerThatLeavesOrHasNoLimitIsSpared() {
        for (Duration limit : new Duration[] {Duration.ZERO, Duration.ofMinutes(1)}) {
            int[] looks = {0};
            await(peers, limit, () -> ++looks[0] == 500);

            assertThat(looks[0]).isEqualTo(500);
        }
    }

    @Test
    void aProcessThatHasOnlyThePeersIdIsSpared() {
        await(new MemoryFile(peers.pid(), 0, own.nonce() + 1), Duration.ofNanos(1), () -> false);

        assertThat(peers.isVisible()).isTrue();
    }

    @Test
    void anInterruptNeitherEndsTheWaitNorIsLost() {
        int[] looks = {0};
        Thread.currentThread().interrupt();
        await(peers, Duration.ZERO, () -> ++looks[0] == 5);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(looks[0]).isEqualTo(5);
    }

    private static void await(MemoryFile file, Duration limit, BooleanSupplier isOut) {
        StalledPeerKiller eviction = new StalledPeerKiller(new PeerFile(file), limit);
        eviction.begin();
        boolean isThere = true;
        while (isThere && !isOut.getAsBoolean()) {
            isThere = eviction.pause();
        }
    }
}
