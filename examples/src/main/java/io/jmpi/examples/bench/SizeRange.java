package io.jmpi.examples.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The value of {@code -m}, in bytes. A missing end is left to the benchmark. */
record SizeRange(OptionalLong min, OptionalLong max) {
    static final SizeRange DEFAULT = new SizeRange(OptionalLong.empty(), OptionalLong.empty());

    /** Doubles from the lower end for as long as the upper one allows. After 0 comes one element. */
    List<Long> sizes(long elementBytes, long defaultMax) {
        List<Long> sizes = new ArrayList<>();
        long last = max.orElse(defaultMax);
        for (long size = min.orElse(elementBytes); size <= last; size = size == 0 ? elementBytes : 2 * size) {
            sizes.add(size);
        }
        return sizes;
    }

    /** Reads {@code MAX}, {@code MIN:MAX} or {@code MIN:}. */
    static final class Parser implements ITypeConverter<SizeRange> {
        private static final String SUFFIXES = "KMG";
        private static final long LIMIT = 1L << 40;

        @Override
        public SizeRange convert(String text) {
            int colon = text.indexOf(':');
            if (colon < 0) {
                return new SizeRange(OptionalLong.empty(), OptionalLong.of(bytes(text)));
            }
            SizeRange range = new SizeRange(end(text.substring(0, colon)), end(text.substring(colon + 1)));
            if (range.min().orElse(0) > range.max().orElse(LIMIT)) {
                throw new TypeConversionException("MIN is above MAX in '" + text + "'");
            }
            return range;
        }

        private static OptionalLong end(String text) {
            return text.isEmpty() ? OptionalLong.empty() : OptionalLong.of(bytes(text));
        }

        private static long bytes(String text) {
            String size = text.toUpperCase(Locale.ROOT);
            if (size.matches("[0-9]{1,13}[KMG]?")) {
                int shift = 10 * (SUFFIXES.indexOf(size.charAt(size.length() - 1)) + 1);
                long number = Long.parseLong(shift == 0 ? size : size.substring(0, size.length() - 1));
                if (number <= LIMIT >> shift) {
                    return number << shift;
                }
            }
            throw new TypeConversionException("'" + text + "' is not a size from 0 to 1024G, such as 8, 64K or 4M");
        }
    }
}
