package io.jmpi.mtl.rndv;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** On a made-up clock. */
class CopyMethodTunerTest {
    private static final int LENGTH = 1 << 20;

    private final CopyMethodTuner times = new CopyMethodTuner();
    private long now;

    @Test
    void theFasterWayTakesNearlyAllTransfersAndLosesThemWhenItSlowsDown() {
        assertThat(kernelsShare(1, 100, 30)).isLessThan(0.02);

        kernelsShare(1, 100, 300);
        assertThat(kernelsShare(1, 100, 300)).isGreaterThan(0.98);

        kernelsShare(1, 100, 30);
        assertThat(kernelsShare(1, 100, 30)).isLessThan(0.02);
    }

    @Test
    void transfersThatEndTogetherDoNotPassForFast() {
        assertThat(kernelsShare(16, 100, 30)).isLessThan(0.02);
    }

    private double kernelsShare(int window, long kernelNanos, long ringNanos) {
        int bursts = 3000;
        int byKernel = 0;
        for (int burst = 0; burst < bursts; burst++) {
            for (int i = 0; i < window; i++) {
                boolean kernel = times.begin(LENGTH, now);
                byKernel += kernel ? 1 : 0;
                now += kernel ? kernelNanos : ringNanos;
            }
            for (int i = 0; i < window; i++) {
                times.end(LENGTH, now);
            }
        }
        return (double) byKernel / bursts / window;
    }
}
