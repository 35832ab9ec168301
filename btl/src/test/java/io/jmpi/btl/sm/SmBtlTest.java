package io.jmpi.btl.sm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.btl.Channel;
import io.jmpi.btl.Inbox;
import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.sm.copy.SmAddress;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.SystemException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SmBtlTest {
    private static final SmConfig CONFIG = new SmConfig(4096, true, true);

    @AutoClose
    private final SharedHeap heap = new SharedHeap();

    @AutoClose
    private final SmBtl first = new SmBtl(CONFIG, heap);

    @AutoClose
    private final SmBtl second = new SmBtl(CONFIG, heap);

    private final Inbox inbox = new Inbox();

    @Test
    void framesSentBeforeAnIntroductionArriveAfterIt() {
        Channel channel = first.connect(second.address(), new Inbox());
        NativeMemory.putByte(channel.claim(1), (byte) 7);
        channel.commit(1);
        assertThat(second.poll()).isZero();
        second.connect(first.address(), inbox);
        second.poll();
        assertThat(inbox.frames).containsExactly(new byte[] {7});
    }

    @Test
    void theSameProcessIdOnAnotherHostIsOutOfReach() {
        SmAddress real = SmAddress.decode(second.address());
        MemoryFile elsewhere = new MemoryFile(
                real.segment().pid(), real.segment().fd(), real.segment().nonce() ^ 1);
        assertThat(first.reaches(second.address())).isTrue();
        assertThat(first.reaches(new SmAddress(real.userId(), elsewhere, real.heap(), 0, 4096).encode()))
                .isFalse();
    }

    @Test
    void aPeerThatHasClosedBreaksItsChannel() {
        Channel channel;
        try (SmBtl third = new SmBtl(CONFIG, heap)) {
            channel = first.connect(third.address(), inbox);
        }
        assertThat(channel.claim(1)).isEqualTo(Channel.NO_ROOM);
        assertThat(inbox.breaks).hasSize(1);
    }

    @Test
    void disconnectingBarsTheNextCopyAtOnceAndEndsWithThePresentOne() {
        SmPeer memory = first.connect(second.address(), new Inbox()).memory();
        Channel back = second.connect(first.address(), inbox);
        assertThat(memory.enter()).isTrue();

        assertThat(back.tryDisconnect()).isFalse();
        assertThat(back.tryDisconnect()).isFalse();
        memory.leave();

        assertThat(memory.enter()).isFalse();
        assertThat(back.tryDisconnect()).isTrue();
    }

    @Test
    void disconnectingStopsFramesBeforeThePeerHasLeft() {
        SmChannel channel = first.connect(second.address(), new Inbox());
        Channel back = second.connect(first.address(), inbox);
        assertThat(channel.memory().enter()).isTrue();
        channel.claim(0);
        channel.commit(0);

        assertThat(back.tryDisconnect()).isFalse();

        assertThat(second.poll()).isZero();
        assertThat(back.claim(0)).isEqualTo(Channel.NO_ROOM);
    }

    @Test
    void cuttingOffEndsWithTheCopyOfAPeerThatWasNeverIntroduced() {
        SmPeer memory = first.connect(second.address(), new Inbox()).memory();
        assertThat(memory.enter()).isTrue();

        assertThat(second.tryCutOff()).isFalse();
        memory.leave();

        assertThat(memory.enter()).isFalse();
        assertThat(second.tryCutOff()).isTrue();
    }

    @Test
    void onlyWhatAPeerHasCanBeMapped() {
        SharedHeap.Block block = heap.allocate(8);
        NativeMemory.putLong(block.address(), 42);
        SmPeer memory = first.connect(second.address(), inbox).memory();
        assertThat(NativeMemory.getLong(memory.map(block.offset(), 8))).isEqualTo(42);
        assertThatThrownBy(() -> memory.map(0, 8)).isInstanceOf(SystemException.class);
        assertThatThrownBy(() -> memory.map(block.offset(), 1L << 30)).isInstanceOf(SystemException.class);
        assertThatThrownBy(() -> memory.map(1L << 30, 8)).isInstanceOf(SystemException.class);
        heap.free(block);
    }

    @Test
    void aFrameRingsAnArmedDoorbell() {
        Channel channel = first.connect(second.address(), inbox);
        int token = second.doorbell().arm();
        assertThat(second.doorbell().arm()).isEqualTo(token);
        channel.claim(0);
        channel.commit(0);
        assertThat(second.doorbell().arm()).isNotEqualTo(token);
    }
}
