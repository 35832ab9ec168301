package io.jmpi.btl.sm;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameHandler;
import io.jmpi.stress.BlockSupply;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.NativeView;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.ZI_Result;

/** A result lists the frames that the reader got as decimal digits. A frame that is torn or false counts as a 9. */
public final class QueueStress {
    private static final QueueLayout LAYOUT = new QueueLayout(0, 3, RingLayout.LINE, 1, 2 * RingLayout.LINE);
    private static final int SHORT = RingLayout.LINE - QueueLayout.HEADER_LENGTH;
    private static final int LONG = SHORT + RingLayout.LINE;

    private QueueStress() {}

    /** Two senders that compete for the same cells and for the head lose no frame, and each keeps its order. */
    @JCStressTest
    @Outcome(
            id = {"123", "132", "312"},
            expect = ACCEPTABLE,
            desc = "The second sender's frame falls anywhere among those of the first.")
    @Outcome(expect = FORBIDDEN, desc = "A frame was torn, lost, repeated or out of order.")
    @State
    public static class TwoSenders {
        private final TestQueue queue = new TestQueue();

        @Actor
        public void first() {
            queue.send(queue.first, 1, SHORT);
            queue.send(queue.first, 2, SHORT);
        }

        @Actor
        public void second() {
            queue.send(queue.second, 3, SHORT);
        }

        @Arbiter
        public void reader(I_Result result) {
            result.r1 = queue.poll();
        }
    }

    /** Frames arrive whole and in order, and a notice arrives no later than the frame that follows it. */
    @JCStressTest
    @Outcome(
            id = {"1, 152", "15, 152", "152, 152", "51, 512", "512, 512", "0, 512"},
            expect = ACCEPTABLE,
            desc = "A prefix during the race, and the rest after it. The notice counts as a 5.")
    @Outcome(expect = FORBIDDEN, desc = "A frame or the notice was torn, lost, repeated or out of order.")
    @State
    public static class Delivery {
        private final TestQueue queue = new TestQueue();

        @Actor
        public void writer() {
            queue.send(queue.first, 1, LONG);
            queue.first.raise(RingTable.CHANGE_NOTICE);
            queue.send(queue.first, 2, SHORT);
        }

        @Actor
        public void reader(II_Result result) {
            queue.poll();
            result.r1 = queue.poll();
        }

        @Arbiter
        public void rest(II_Result result) {
            result.r2 = queue.poll();
        }
    }

    /** A sender gets a cell only after the reader is done with the frame in it. */
    @JCStressTest
    @Outcome(id = "false, 1", expect = ACCEPTABLE, desc = "The only long cell was still in use.")
    @Outcome(id = "true, 12", expect = ACCEPTABLE, desc = "The reader had freed it.")
    @Outcome(expect = FORBIDDEN, desc = "The sender overwrote a frame that was being read.")
    @State
    public static class Reuse {
        private final TestQueue queue = new TestQueue();

        public Reuse() {
            queue.send(queue.first, 1, LONG);
        }

        @Actor
        public void writer(ZI_Result result) {
            result.r1 = queue.send(queue.second, 2, LONG);
        }

        @Actor
        public void reader() {
            queue.poll();
        }

        @Arbiter
        public void rest(ZI_Result result) {
            result.r2 = queue.poll();
        }
    }

    /** A queue whose frames have a digit in their first and their last word. Both senders try the same cell first. */
    private static final class TestQueue implements FrameHandler, QueueReader.Senders {
        final NativeView memory = new NativeView(BlockSupply.take(), LAYOUT.end());
        final QueueWriter first = new QueueWriter(memory, LAYOUT, 1);
        final QueueWriter second = new QueueWriter(memory, LAYOUT, 1 + LAYOUT.shortCells());
        final QueueReader reader = new QueueReader(memory, LAYOUT, this);
        int received;

        boolean send(QueueWriter writer, int digit, int length) {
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
            if (reader.collect() != 0) {
                received = 10 * received + 5;
            }
            reader.deliver();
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

        @Override
        public FrameHandler handlerOf(long sender) {
            return this;
        }

        @Override
        public boolean hasEnded(long sender) {
            return false;
        }
    }
}
