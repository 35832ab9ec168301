package io.jmpi.mtl.rndv;

import org.jspecify.annotations.Nullable;

/**
 * Finds out whether one copy by the kernel or two through the ring are faster from one peer, for each power of two of
 * the length. That depends on the processor, on the size of the pages and even on where the two ranks run just now, so
 * the slower way is tried again now and then. Transfers that overlap are timed together, as a burst that goes one way.
 */
final class CopyMethodTuner {
    private static final int MAX_BURST = 32;

    /** The first burst of a trial finds its data in the other way's caches. */
    private static final int BURSTS_PER_TRIAL = 2;

    /** Trials come so seldom that they cost about this part of the time. */
    private static final double TRIALS_SHARE = 0.01;

    /** The pause between trials also grows only by doubling, since early times are those of uncompiled code. */
    private static final int SHORTEST_PAUSE = 4;

    private static final int LONGEST_PAUSE = 1024;

    /** A slow burst was most likely interrupted, so it raises an estimate by this factor at most. */
    private static final double RISE = 1.25;

    private final @Nullable Estimate[] byLength = new Estimate[Long.SIZE];
    private int underWay;

    private @Nullable Estimate burst;
    private boolean burstByKernel;
    private long burstStart;
    private long burstBytes;
    private int burstTransfers;

    /** In nanoseconds for each byte. */
    private static final class Estimate {
        double kernel = Double.MAX_VALUE;
        double ring = Double.MAX_VALUE;
        int pause = SHORTEST_PAUSE;
        int untilTrial = SHORTEST_PAUSE;
        boolean kernelLeads = true;

        boolean choosesKernel() {
            if (--untilTrial < -BURSTS_PER_TRIAL) {
                double loss = Math.max(kernel, ring) / Math.min(kernel, ring) - 1;
                pause = (int) Math.clamp(
                        BURSTS_PER_TRIAL * loss / TRIALS_SHARE, SHORTEST_PAUSE, Math.min(2 * pause, LONGEST_PAUSE));
                untilTrial = pause;
            }
            if (untilTrial >= 0) {
                kernelLeads = kernel <= ring;
            }
            return kernelLeads == untilTrial >= 0;
        }

        void record(boolean byKernel, double time) {
            if (byKernel) {
                kernel = Math.min(time, kernel * RISE);
            } else {
                ring = Math.min(time, ring * RISE);
            }
        }
    }

    /** Learns of a transfer's start, and returns whether the kernel should copy it. */
    boolean begin(long length, long now) {
        underWay++;
        if (burst == null) {
            burst = estimateFor(length);
            burstByKernel = burst.choosesKernel();
            burstStart = now;
            burstBytes = 0;
            burstTransfers = 0;
        }
        return burstByKernel;
    }

    void end(long length, long now) {
        underWay--;
        burstBytes += length;
        if (burst != null && (underWay == 0 || ++burstTransfers == MAX_BURST)) {
            burst.record(burstByKernel, (double) Math.max(1, now - burstStart) / burstBytes);
            burst = null;
        }
    }

    private Estimate estimateFor(long length) {
        int order = Long.numberOfLeadingZeros(length);
        Estimate estimate = byLength[order];
        if (estimate == null) {
            estimate = new Estimate();
            byLength[order] = estimate;
        }
        return estimate;
    }
}
