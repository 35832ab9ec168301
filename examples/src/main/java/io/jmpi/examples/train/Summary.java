package io.jmpi.examples.train;

import io.jmpi.MpiBuffer;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Locale;
import java.util.zip.CRC32C;

/** The line that each rank of a training example ends with. */
public final class Summary {
    private Summary() {}

    public static String of(double accuracyPercent, List<MpiBuffer> parameters) {
        CRC32C checksum = new CRC32C();
        parameters.forEach(tensor -> checksum.update(tensor.segment().toArray(ValueLayout.JAVA_BYTE)));
        return String.format(Locale.ROOT, "test accuracy %.2f%%, weights %08x", accuracyPercent, checksum.getValue());
    }
}
