package io.jmpi.mtl.progress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.lang.invoke.VarHandle;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.IZ_Result;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** The lock guards plain fields here, so these tests also show that a release publishes them to the next holder. */
public final class EngineLockStress {
    private EngineLockStress() {}

    /** Two threads each add one to two fields. */
    @JCStressTest
    @Outcome(
            id = {"11, 22", "22, 11"},
            expect = ACCEPTABLE,
            desc = "One after the other.")
    @Outcome(expect = FORBIDDEN, desc = "An update was lost, or was seen in part.")
    @State
    public static class Exclusion {
        private final EngineLock lock = new EngineLock();
        private int tens;
        private int units;

        @Actor
        public void first(II_Result result) {
            result.r1 = increment();
        }

        @Actor
        public void second(II_Result result) {
            result.r2 = increment();
        }

        private int increment() {
            lock.lock();
            int seen = 10 * ++tens + ++units;
            lock.unlock();
            return seen;
        }
    }

    /** Only the outermost release lets another thread in. */
    @JCStressTest
    @Outcome(
            id = {"0, true", "2, true"},
            expect = ACCEPTABLE,
            desc = "Before or after the whole hold.")
    @Outcome(expect = FORBIDDEN, desc = "An inner release freed the lock, or the last one did not.")
    @State
    public static class Reentrancy {
        private final EngineLock lock = new EngineLock();
        private int value;

        @Actor
        public void holder() {
            lock.lock();
            lock.lock();
            value = 1;
            lock.unlock();
            // This keeps the compiler from merging the stores, and widens the gap between them.
            VarHandle.fullFence();
            value = 2;
            lock.unlock();
        }

        @Actor
        public void reader(IZ_Result result) {
            lock.lock();
            lock.lock();
            result.r1 = value;
            lock.unlock();
            lock.unlock();
        }

        @Arbiter
        public void isFree(IZ_Result result) {
            result.r2 = lock.tryLock();
        }
    }

    /** Two threads try a free lock, and keep it. */
    @JCStressTest
    @Outcome(
            id = {"true, false", "false, true"},
            expect = ACCEPTABLE,
            desc = "One wins.")
    @Outcome(expect = FORBIDDEN, desc = "Both or neither have the lock.")
    @State
    public static class TryLockRace {
        private final EngineLock lock = new EngineLock();

        @Actor
        public void first(ZZ_Result result) {
            result.r1 = lock.tryLock();
        }

        @Actor
        public void second(ZZ_Result result) {
            result.r2 = lock.tryLock();
        }
    }

    /** A thread that gets the lock by trying sees all that the last holder wrote, or none of it. */
    @JCStressTest
    @Outcome(id = "-1", expect = ACCEPTABLE, desc = "The lock was held.")
    @Outcome(
            id = {"0", "11"},
            expect = ACCEPTABLE,
            desc = "Before or after the holder.")
    @Outcome(expect = FORBIDDEN, desc = "It saw a part of the update.")
    @State
    public static class TryLockVisibility {
        private final EngineLock lock = new EngineLock();
        private int tens;
        private int units;

        @Actor
        public void holder() {
            lock.lock();
            tens = 1;
            units = 1;
            lock.unlock();
        }

        @Actor
        public void trier(I_Result result) {
            result.r1 = -1;
            if (lock.tryLock()) {
                result.r1 = 10 * tens + units;
                lock.unlock();
            }
        }
    }
}
