package io.jmpi.btl.sm;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.FrameHandler;
import io.jmpi.stress.BlockSupply;
import io.jmpi.sys.NativeMemory;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.ZI_Result;

/** A result lists the frames that the reader got as decimal digits. A frame that is torn or false counts as a 9. */
public final class RingStress {
    private static final int CAPACITY = 8 * RingLayout.LINE;

    private RingStress() {}

    /** Frames arrive whole and in order. */
    @JCStressTest
    @Outcome(
            id = {"0, 12", "1, 12", "12, 12"},
            expect = ACCEPTABLE,
            desc = "A prefix during the race, and the rest after it.")
    @Outcome(expect = FORBIDDEN, desc = "A frame was torn, lost, repeated or out of order.")
    @State
    public static class Delivery {
        private final TestRing ring = new TestRing();

        @Actor
        public void writer() {
            ring.send(1, 2);
            ring.send(2, 1);
        }

        @Actor
        public void reader(II_Result result) {
            result.r1 = ring.poll();
        }

        @Arbiter
        public void rest(II_Result result) {
            result.r2 = ring.poll();
        }
    }

    /** A cursor serves the same frames as a poll, and a poll goes on from where it stopped. */
    @JCStressTest
    @Outcome(
            id = {"0, 12", "1, 12", "12, 12"},
            expect = ACCEPTABLE,
            desc = "A prefix during the race, and the rest after it.")
    @Outcome(expect = FORBIDDEN, desc = "A frame was torn, lost, repeated or out of order.")
    @State
    public static class Cursor {
        private final TestRing ring = new TestRing();

        @Actor
        public void writer() {
            ring.send(1, 2);
            ring.send(2, 1);
        }

        @Actor
        public void reader(II_Result result) {
            for (int frame = 0; frame < 2; frame++) {
                int length = ring.reader.peek(4);
                if (length != FrameCursor.NO_FRAME) {
                    ring.onFrame(ring.reader.nextFrame(), length);
                    ring.reader.consume(length);
                }
            }
            result.r1 = ring.received;
        }

        @Arbiter
        public void rest(II_Result result) {
            result.r2 = ring.poll();
        }
    }

    /** A frame skips the end of the lap, and is followed by old payload that looks like the next header. */
    @JCStressTest
    @Outcome(
            id = {"1, 12", "12, 12"},
            expect = ACCEPTABLE,
            desc = "The frame arrives during the race, or after it.")
    @Outcome(expect = FORBIDDEN, desc = "The reader took old bytes for a frame.")
    @State
    public static class Wrap {
        private final TestRing ring = new TestRing();

        public Wrap() {
            ring.send(1, 7);
            long thirdLine = ring.address + RingLayout.FRAMES_OFFSET + 2 * RingLayout.LINE;
            NativeMemory.putLong(thirdLine, RingLayout.header(CAPACITY + 2 * RingLayout.LINE, 16));
            ring.poll();
        }

        @Actor
        public void writer() {
            ring.send(2, 2);
        }

        @Actor
        public void reader(II_Result result) {
            result.r1 = ring.poll();
        }

        @Arbiter
        public void rest(II_Result result) {
            result.r2 = ring.poll();
        }
    }

    /** The writer of a full ring reuses a frame's bytes only after the reader is done with them. */
    @JCStressTest
    @Outcome(id = "false, 12", expect = ACCEPTABLE, desc = "The ring was still full.")
    @Outcome(id = "true, 123", expect = ACCEPTABLE, desc = "The reader had made room.")
    @Outcome(expect = FORBIDDEN, desc = "The writer overwrote a frame that was being read.")
    @State
    public static class Reuse {
        private final TestRing ring = new TestRing();

        public Reuse() {
            ring.send(1, 4);
            ring.send(2, 3);
        }

        @Actor
        public void writer(ZI_Result result) {
            result.r1 = ring.send(3, 3);
        }

        @Actor
        public void reader() {
            ring.poll();
        }

        @Arbiter
        public void rest(ZI_Result result) {
            result.r2 = ring.poll();
        }
    }

    /** Both ends of a ring whose frames have a digit in their first and their last word. */
    private static final class TestRing implements FrameHandler {
        final long address = BlockSupply.take();
        final RingWriter writer = new RingWriter(address, CAPACITY);
        final RingReader reader = new RingReader(address, CAPACITY, this);
        int received;

        boolean send(int digit, int lines) {
            int length = lines * RingLayout.LINE - RingLayout.HEADER_LENGTH;
            long frame = writer.claim(length);
            if (frame == Channel.NO_ROOM) {
                return false;
            }
            NativeMemory.putLong(frame, digit);
            NativeMemory.putLong(frame + length - Long.BYTES, digit);
            writer.commit(length);
            return true;
        }

        int poll() {
            for (int polls = 0; polls < 3; polls++) {
                reader.poll();
            }
            return received;
        }

        @Override
        public void onFrame(long frame, int length) {
            long digit = NativeMemory.getLong(frame + length - Long.BYTES);
            received = 10 * received + (digit > 0 && digit == NativeMemory.getLong(frame) ? (int) digit : 9);
        }

        @Override
        public void onBroken(String cause) {
            throw new AssertionError(cause);
        }
    }
}
