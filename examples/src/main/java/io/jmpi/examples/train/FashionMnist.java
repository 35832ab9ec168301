package io.jmpi.examples.train;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;

/**
 * Zalando Research's 28 by 28 pictures of ten kinds of clothing, read from the folder that the property {@code
 * fashion.mnist} names. The default is where Debian's {@code dataset-fashion-mnist} puts them.
 */
public final class FashionMnist {
    public static final int PIXELS = 28 * 28;
    public static final int CLASSES = 10;

    private final byte[] pixels;
    private final byte[] labels;

    private FashionMnist(String part) {
        labels = read(part + "-labels-idx1-ubyte.gz");
        pixels = read(part + "-images-idx3-ubyte.gz");
    }

    public static FashionMnist training() {
        return new FashionMnist("train");
    }

    public static FashionMnist test() {
        return new FashionMnist("t10k");
    }

    public int size() {
        return labels.length;
    }

    public int label(int sample) {
        return labels[sample];
    }

    /** Writes a picture's pixels, from -0.5 to 0.5. */
    public void copyPicture(int sample, float[] target, int offset) {
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            target[offset + pixel] = Byte.toUnsignedInt(pixels[sample * PIXELS + pixel]) / 255f - 0.5f;
        }
    }

    /** An IDX file has its number of dimensions in the fourth byte, then their lengths, then the data. */
    private static byte[] read(String name) {
        Path file = Path.of(System.getProperty("fashion.mnist", "/usr/share/datasets/fashion-mnist"), name);
        try (DataInputStream in = new DataInputStream(new GZIPInputStream(Files.newInputStream(file), 1 << 16))) {
            int length = 1;
            for (int dimensions = in.readInt() & 0xff; dimensions > 0; dimensions--) {
                length = Math.multiplyExact(length, in.readInt());
            }
            byte[] data = new byte[length];
            in.readFully(data);
            return data;
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "cannot read " + file + "; run apt install dataset-fashion-mnist, or give -Dfashion.mnist=FOLDER",
                    e);
        }
    }
}
