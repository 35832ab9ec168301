package io.jmpi.btl.sm.rma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Inbox;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaAccess;
import io.jmpi.btl.rma.RmaPeer;
import io.jmpi.btl.rma.RmaRegistration;
import io.jmpi.btl.sm.SmBtl;
import io.jmpi.btl.sm.SmConfig;
import io.jmpi.btl.sm.SmPeer;
import io.jmpi.btl.sm.copy.SmRemoteKey;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Two ranks in this process, each with both transports, stepped by one thread. */
class SmRmaTest {
    private static final SmConfig CONFIG = new SmConfig(4096, true, true);

    private final SharedHeap heap = new SharedHeap();
    private final SharedHeap.Block block = heap.allocate(8);
    private final SmBtl originFrames = new SmBtl(CONFIG, heap);
    private final SmBtl targetFrames = new SmBtl(CONFIG, heap);
    private final SmRma origin = new SmRma(originFrames);
    private final SmRma target = new SmRma(targetFrames);
    private final RmaPeer toTarget = origin.connect(target.address());
    private final RmaRegistration exposed = expose();
    private final RemoteMemory remote = toTarget.attach(exposed.descriptor());
    private final SmPeer buffers =
            originFrames.connect(targetFrames.address(), new Inbox()).memory();

    @AfterEach
    void close() {
        originFrames.close();
        targetFrames.close();
        origin.close();
        target.close();
        heap.free(block);
        heap.close();
    }

    @Test
    void takingBackAnExposureEndsWithTheAccessInProgressAndLeavesTheRestOpen() {
        RmaRegistration other = expose();
        beginAccess();

        assertThat(exposed.tryClose()).isFalse();
        assertThat(expose().tryClose()).isTrue();
        buffers.leave();

        assertThat(put(remote)).isEqualTo("TRANSFER_FAILED: the target no longer exposes this memory");
        assertThat(exposed.tryClose()).isTrue();
        assertThat(put(toTarget.attach(other.descriptor()))).isEqualTo("done");
        assertThat(buffers.enter()).isTrue();
    }

    @Test
    void aKeyDoesNotOpenTheNextExposureInItsSlot() {
        assertThat(exposed.tryClose()).isTrue();
        RmaRegistration next = expose();

        assertThat(keyOf(next).slot()).isEqualTo(keyOf(exposed).slot());
        assertThat(put(remote)).startsWith("TRANSFER_FAILED");
    }

    @Test
    void disconnectingBarsWindowsAndMessagesAlike() {
        RmaPeer toOrigin = target.connect(origin.address());
        beginAccess();

        assertThat(toOrigin.tryDisconnect("it froze", false)).isFalse();
        buffers.leave();

        assertThat(toOrigin.tryDisconnect("it froze", false)).isTrue();
        assertThat(put(remote)).isEqualTo("PEER_FAILED: the target has given up on this rank");
        assertThat(buffers.enter()).isFalse();
    }

    @Test
    void accessesToADisconnectedPeerFailWithTheCause() {
        assertThat(toTarget.tryDisconnect("it froze", false)).isTrue();

        assertThat(put(remote)).isEqualTo("PEER_FAILED: it froze");
        assertThat(toTarget.attach(exposed.descriptor())).isNull();
    }

    @Test
    void theSegmentLastsUntilBothTransportsHaveClosed() {
        beginAccess();
        assertThat(targetFrames.tryCutOff()).isTrue();
        targetFrames.close();

        assertThat(target.tryCutOff()).isFalse();
        buffers.leave();
        assertThat(target.tryCutOff()).isTrue();
        assertThat(toTarget.hasEnded()).isFalse();
        target.close();

        assertThat(toTarget.hasEnded()).isTrue();
        assertThat(exposed.tryClose()).isTrue();
    }

    @Test
    void aTransportThatOpensAfterItsSegmentHasClosedIsClosed() {
        targetFrames.close();
        target.close();

        try (SmRma late = new SmRma(targetFrames)) {
            assertThatThrownBy(() -> late.connect(origin.address())).isInstanceOf(IllegalStateException.class);
        }
    }

    @Test
    void anAccessThatIsOutOfRangeOrUnsupportedThrowsBeforeItStarts() {
        assertThatThrownBy(() -> remote.start(access(RmaAccess.Kind.PUT, 1, ElementType.INT8), null))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> remote.start(access(RmaAccess.Kind.UPDATE, 0, ElementType.FLOAT64), null))
                .isInstanceOf(IllegalArgumentException.class);
    }

    private RmaRegistration expose() {
        return target.expose(BufferRange.borrowed(block.address(), 8, MemoryLocation.HOST), 0, 8);
    }

    private SmRemoteKey keyOf(RmaRegistration registration) {
        return SmRemoteKey.decode(registration.descriptor(), buffers.address.id());
    }

    private void beginAccess() {
        assertThat(buffers.enter(keyOf(exposed).slot(), keyOf(exposed).serial()))
                .isTrue();
    }

    private static RmaAccess access(RmaAccess.Kind kind, long offset, ElementType type) {
        Memory source = new SegmentMemory(MemorySegment.ofArray(new long[1]));
        return new RmaAccess(kind, offset, 8, source, 0, null, 0, ReduceOp.BXOR, type, 0, 0);
    }

    private static String put(RemoteMemory memory) {
        StringBuilder outcome = new StringBuilder();
        memory.start(access(RmaAccess.Kind.PUT, 0, ElementType.INT8), new Completion() {
            @Override
            public void completed() {
                outcome.append("done");
            }

            @Override
            public void failed(CompletionStatus status, String cause) {
                outcome.append(status + ": " + cause);
            }
        });
        return outcome.toString();
    }
}
