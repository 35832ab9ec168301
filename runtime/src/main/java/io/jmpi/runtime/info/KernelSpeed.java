package io.jmpi.runtime.info;

import static java.util.Objects.requireNonNull;

import io.jmpi.Device;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.ReductionKernel;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Times a sum of two buffers of floats into a third, and the driver's copy from one buffer to another. Each bandwidth
 * counts the bytes that are read and those that are written.
 */
final class KernelSpeed {
    private static final long LEAST_BYTES = 1 << 20;

    /** Several times the cache of any GPU. */
    private static final long MOST_BYTES = 256 << 20;

    /** The buffers stop growing once a sum takes this long, which keeps the check short on a slow device. */
    private static final long LONG_SUM_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private static final long BATCH_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final int TRIALS = 3;

    private KernelSpeed() {}

    /** One rank calls this, while the other leaves the device idle. */
    static Finding measure(CheckRanks ranks, Device device) {
        Accelerator driver = CheckRanks.driverOf(device);
        ReductionKernel kernel = requireNonNull(KernelCheck.loadSum(driver));
        for (long bytes = LEAST_BYTES; ; bytes *= 4) {
            long size = bytes;
            MpiBuffer buffers;
            try {
                buffers = ranks.allocate(device, 3 * size);
            } catch (MpiException full) {
                return new Finding(Finding.Result.SKIPPED, String.valueOf(full.getMessage()));
            }
            try (buffers) {
                long result = buffers.address();
                long[] operands = {result + size, result + 2 * size};
                Supplier<DeviceEvent> sum = () -> kernel.start(result, operands, size / Float.BYTES, 1);
                double once = shortest(sum, 1);
                if (size == MOST_BYTES || once > LONG_SUM_NANOS) {
                    int batch = (int) Math.ceil(BATCH_NANOS / once);
                    double sums = 3 * size / shortest(sum, batch);
                    double copies = 2 * size / shortest(() -> driver.startCopy(result, operands[0], size), batch);
                    return new Finding(Finding.Result.MEASURED, describe(size, sums, copies));
                }
            }
        }
    }

    private static String describe(long size, double sums, double copies) {
        return String.format(
                Locale.ROOT,
                "a sum of floats moves %.1f GB/s, which is %.0f%% of a copy's %.1f GB/s, in buffers of %d MiB",
                sums,
                100 * sums / copies,
                copies,
                size >> 20);
    }

    /** The nanoseconds for each piece of work in the quickest of a few batches. */
    private static double shortest(Supplier<DeviceEvent> work, int batch) {
        long best = Long.MAX_VALUE;
        for (int trial = 0; trial < TRIALS; trial++) {
            long start = System.nanoTime();
            DeviceEvent last = DeviceEvent.DONE;
            for (int i = 0; i < batch; i++) {
                last = work.get();
            }
            // DeviceEvent.await would sleep past the end.
            while (!last.isDone()) {
                Thread.onSpinWait();
            }
            best = Math.min(best, System.nanoTime() - start);
        }
        return (double) best / batch;
    }
}
