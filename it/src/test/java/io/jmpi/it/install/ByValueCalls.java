package io.jmpi.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.sys.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.Random;
import java.util.stream.IntStream;

/** Calls the functions of {@code by-value.c} in the library that its argument names, and prints the architecture. */
public final class ByValueCalls {
    private ByValueCalls() {}

    @SuppressWarnings("restricted")
    public static void main(String[] args) {
        SymbolLookup library = SymbolLookup.libraryLookup(args[0], Arena.global());
        byte[] handle = new byte[64];
        byte[] id = new byte[128];
        new Random(1).nextBytes(handle);
        new Random(2).nextBytes(id);

        assertThat(Native.callWithStruct(library.findOrThrow("take_handle"), 1000, handle, 20))
                .isEqualTo(-(3 * 1000 + weigh(handle) + 5 * 20));
        assertThat(Native.linkAndCall(library.findOrThrow("take_id"), 2, id, 1000, 20, 3))
                .isEqualTo(-(3 * 1000 + 5 * 20 + weigh(id) + 7 * 3));
        assertThat(Native.callLong(library.findOrThrow("take_words"), 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11))
                .isEqualTo(IntStream.rangeClosed(1, 11).map(word -> word * word).sum());
        System.out.println(System.getProperty("os.arch"));
    }

    private static int weigh(byte[] bytes) {
        return IntStream.range(0, bytes.length)
                .map(i -> (i + 1) * Byte.toUnsignedInt(bytes[i]))
                .sum();
    }
}
