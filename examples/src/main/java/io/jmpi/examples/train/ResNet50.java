package io.jmpi.examples.train;

import java.util.ArrayList;
import java.util.List;

/** The sizes of ResNet-50's 161 trained tensors, which have 25,557,032 elements in all. */
public final class ResNet50 {
    private static final int[] BLOCKS_PER_STAGE = {3, 4, 6, 3};
    private static final int CLASSES = 1000;

    private ResNet50() {}

    /** From the first layer to the last. */
    public static List<Integer> counts() {
        List<Integer> counts = new ArrayList<>();
        int channels = 64;
        addConvolution(counts, 3, channels, 7);
        for (int stage = 0; stage < BLOCKS_PER_STAGE.length; stage++) {
            int width = 64 << stage;
            for (int block = 0; block < BLOCKS_PER_STAGE[stage]; block++) {
                addConvolution(counts, channels, width, 1);
                addConvolution(counts, width, width, 3);
                addConvolution(counts, width, 4 * width, 1);
                if (block == 0) {
                    addConvolution(counts, channels, 4 * width, 1);
                }
                channels = 4 * width;
            }
        }
        counts.addAll(List.of(channels * CLASSES, CLASSES));
        return counts;
    }

    /** Each is followed by a batch normalisation, with a scale and a shift. */
    private static void addConvolution(List<Integer> counts, int in, int out, int kernel) {
        counts.addAll(List.of(in * out * kernel * kernel, out, out));
    }
}
