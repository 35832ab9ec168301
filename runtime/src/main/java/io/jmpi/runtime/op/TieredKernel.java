package io.jmpi.runtime.op;

import org.jspecify.annotations.Nullable;

/**
 * The kernel for one {@link KernelSpec}. It starts as a loop over arrays, which is quick in every tier of the JIT.
 *
 * <p>The Vector API's kernel saves the copies through those arrays. But it takes most of a second to load and compile,
 * and until then every vector is an object. So it is loaded only for a program that has reduced gigabytes. It then gets
 * a short run of each long call as a trial, and takes over once such a run has been fast. Thread-safe.
 */
final class TieredKernel<K> {
    /** A multiple of the length of every vector. */
    static final int TRIAL_COUNT = 2048;

    static final long COUNT_BEFORE_VECTORS = 1L << 29;

    /** Compiled vectors take a fraction of this, and those that are objects take several times as long. */
    private static final long LONGEST_PASSING_TRIAL_NANOS = 2 * TRIAL_COUNT;

    /** After this long in trials, the compiler is taken to have given the kernel up. */
    static final long MAX_TRIAL_NANOS = 20_000_000_000L;

    final KernelSpec spec;
    private final KernelSpecializer<K> specializer;
    private volatile K best;
    private volatile @Nullable K candidate;

    // Threads may race on these, which at worst loads the vectors twice.
    private long countLeft = COUNT_BEFORE_VECTORS;
    private long trialNanos;

    TieredKernel(KernelSpecializer<K> specializer, KernelSpec spec) {
        this.specializer = specializer;
        this.spec = spec;
        this.best = specializer.withArrays(spec);
    }

    K best() {
        return best;
    }

    /** Counts a call, and returns the kernel that is to be tried on its first {@link #TRIAL_COUNT} elements, if any. */
    @Nullable
    K candidateFor(long count) {
        if (countLeft > 0) {
            countLeft -= count;
            if (countLeft <= 0) {
                loadInBackground();
            }
        }
        return count < TRIAL_COUNT ? null : candidate;
    }

    /** {@code start} is the {@link System#nanoTime} at which the trial began. */
    void endTrial(K tried, long start) {
        long nanos = System.nanoTime() - start;
        trialNanos += nanos;
        if (nanos <= LONGEST_PASSING_TRIAL_NANOS) {
            best = tried;
            candidate = null;
        } else if (trialNanos > MAX_TRIAL_NANOS) {
            candidate = null;
        }
    }

    /** The caller may hold its rank's lock. */
    private void loadInBackground() {
        try {
            Thread.ofPlatform()
                    .name("jmpi-kernel-loader")
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .start(this::load);
        } catch (OutOfMemoryError noThread) {
            // The arrays stay in use, which is only slower.
        }
    }

    private void load() {
        try {
            candidate = specializer.withVectors(spec);
        } catch (OutOfMemoryError | LinkageError unavailable) {
            // Likewise. An uncaught error would end a launched job, which has no need of this kernel.
        }
    }
}
