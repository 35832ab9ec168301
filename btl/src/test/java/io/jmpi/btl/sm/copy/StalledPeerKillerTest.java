package io.jmpi.btl.sm.copy;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Nonce;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The peer is a child that holds a file of ours open, and never does anything. */
class StalledPeerKillerTest {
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
    void aPeerThatStaysPastTheLimitIsKilledAndThenBarred() throws InterruptedException {
        try (Arena arena = Arena.ofConfined()) {
            ExposureTable table =
                    new ExposureTable(arena.allocate(ExposureTable.LENGTH, 8).address());
            StalledPeerKiller killer = new StalledPeerKiller(Duration.ofMillis(50));
            table.publish(0, 1, (_, _, _) -> new PeerFile(peers), killer);
            assertThat(table.enter(table.guardOf(peers), 0, 1)).isTrue();

            while (!table.tryBar(new PeerFile(peers), killer)) {
                LockSupport.parkNanos(100_000);
            }
        }

        assertThat(peer.waitFor()).isEqualTo(137);
    }

    @Test
    void aPeerWithinTheLimitOrWithoutOneIsSpared() {
        for (Duration limit : new Duration[] {Duration.ZERO, Duration.ofMinutes(1)}) {
            StalledPeerKiller killer = new StalledPeerKiller(limit);
            for (int attempt = 0; attempt < 500; attempt++) {
                assertThat(killer.hasEnded(new PeerFile(peers))).isFalse();
                LockSupport.parkNanos(100_000);
            }
        }
    }

    @Test
    void aProcessThatHasOnlyThePeersIdIsSpared() {
        PeerFile ended = new PeerFile(new MemoryFile(peers.pid(), 0, own.nonce() + 1));
        StalledPeerKiller killer = new StalledPeerKiller(Duration.ofNanos(1));

        for (int attempt = 0; attempt < 500; attempt++) {
            assertThat(killer.hasEnded(ended)).isTrue();
            LockSupport.parkNanos(100_000);
        }

        assertThat(peers.isVisible()).isTrue();
    }
}
