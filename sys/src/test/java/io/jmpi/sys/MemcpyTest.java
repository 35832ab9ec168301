package io.jmpi.sys;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Arrays reach this class only in jobs that have copied gigabytes, so few other tests get here. */
class MemcpyTest {
    @ParameterizedTest
    @ValueSource(ints = {2048, 262_144, 600_001})
    void anArrayIsCopiedOutAndBackAtAnyOffset(int length) {
        byte[] source = new byte[length + 3];
        new Random(1).nextBytes(source);
        MemorySegment target = MemorySegment.ofArray(new long[length / Long.BYTES + 2]);
        try (Arena arena = Arena.ofConfined()) {
            long between = arena.allocate(length).address();
            Memcpy.copy(MemorySegment.ofArray(source), 3, between, length);
            Memcpy.copy(between, target, 5, length);

            byte[] expected = new byte[(int) target.byteSize()];
            System.arraycopy(source, 3, expected, 5, length);
            assertThat(Arrays.mismatch(target.toArray(JAVA_BYTE), expected)).isEqualTo(-1);
            assertThatIndexOutOfBoundsException().isThrownBy(() -> Memcpy.copy(between, target, 17, length));
        }
    }

    @Test
    void arraysGetHereOnceEnoughHasBeenCopied() {
        assertThat(Memcpy.paysForArray(1 << 20)).isFalse();
        assertThat(Memcpy.paysForArray(2L << 30)).isFalse();
        assertThat(Memcpy.paysForArray(1 << 20)).isTrue();
    }
}
