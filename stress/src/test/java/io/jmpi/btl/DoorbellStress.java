package io.jmpi.btl;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE_INTERESTING;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.jmpi.stress.BlockSupply;
import io.jmpi.sys.NativeMemory;
import java.lang.invoke.VarHandle;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.ZZZ_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** The kernel lets a thread sleep only while the word equals its token. So it is woken if the word has changed. */
public final class DoorbellStress {
    /** The offset of a word on another cache line, which stands for the header of a frame. */
    private static final int FRAME = 128;

    private DoorbellStress() {}

    /** Once its frame is visible, a sender's ring is never lost. The fence stands for the time that this takes. */
    @JCStressTest
    @Outcome(
            id = {"true, true", "true, false", "false, true"},
            expect = ACCEPTABLE,
            desc = "The sleeper sees the frame, or is woken.")
    @Outcome(expect = FORBIDDEN, desc = "The wake-up was lost.")
    @State
    public static class VisibleFrame {
        private final long word = BlockSupply.take();
        private final Doorbell doorbell = new Doorbell(word);
        private int token;

        @Actor
        public void sleeper(ZZ_Result result) {
            token = doorbell.arm();
            result.r1 = NativeMemory.getLongAcquire(word + FRAME) != 0;
        }

        @Actor
        public void sender() {
            NativeMemory.putLongRelease(word + FRAME, 1);
            VarHandle.fullFence();
            doorbell.ring();
        }

        @Arbiter
        public void isWoken(ZZ_Result result) {
            result.r2 = NativeMemory.getIntAcquire(word) != token;
        }
    }

    /** A real sender does not fence, so its ring may be missed. The doorbell must then stay armed for the next. */
    @JCStressTest
    @Outcome(
            id = {"true, true, true", "true, false, true", "false, true, true"},
            expect = ACCEPTABLE,
            desc = "The sleeper sees the frame, or is woken.")
    @Outcome(id = "false, false, true", expect = ACCEPTABLE_INTERESTING, desc = "The miss that the time limit covers.")
    @Outcome(expect = FORBIDDEN, desc = "The next ring did not wake the sleeper.")
    @State
    public static class FrameInFlight {
        private final long word = BlockSupply.take();
        private final Doorbell doorbell = new Doorbell(word);
        private int token;

        @Actor
        public void sleeper(ZZZ_Result result) {
            token = doorbell.arm();
            result.r1 = NativeMemory.getLongAcquire(word + FRAME) != 0;
        }

        @Actor
        public void sender() {
            NativeMemory.putLongRelease(word + FRAME, 1);
            doorbell.ring();
        }

        @Arbiter
        public void isWoken(ZZZ_Result result) {
            result.r2 = NativeMemory.getIntAcquire(word) != token;
            doorbell.ring();
            result.r3 = NativeMemory.getIntAcquire(word) != token;
        }
    }

    /** One thread sleeps with the token 1. Two senders ring, and one of them then arms the doorbell to sleep too. */
    @JCStressTest
    @Outcome(id = "3, 3", expect = ACCEPTABLE, desc = "The new sleeper sleeps, and the doorbell is armed.")
    @Outcome(id = "3, 4", expect = ACCEPTABLE, desc = "The other sender has woken the new sleeper too.")
    @Outcome(expect = FORBIDDEN, desc = "The word went back, or a sleeper has a stale token.")
    @State
    public static class RingAndRearm {
        private final long word = BlockSupply.take();
        private final Doorbell doorbell = new Doorbell(word);

        public RingAndRearm() {
            doorbell.arm();
        }

        @Actor
        public void sender() {
            doorbell.ring();
        }

        @Actor
        public void senderThenSleeper(II_Result result) {
            doorbell.ring();
            result.r1 = doorbell.arm();
        }

        @Arbiter
        public void word(II_Result result) {
            result.r2 = NativeMemory.getIntAcquire(word);
        }
    }
}
