package io.jmpi.runtime.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A codec that has moved many records must do just what a new one does. */
class RecordHandlesTest {
    private static final ValueType USED = ValueType.of(Flat.class, List.of());

    private final Random random = new Random(22);

    private enum Color {
        RED,
        GREEN
    }

    private record Flat(
            boolean z,
            byte b,
            short s,
            char c,
            int i,
            long j,
            float f,
            double d,
            String text,
            Color color,
            int... more) {
        Flat {
            if (b == 13) {
                throw new IllegalArgumentException("unlucky");
            }
        }

        @Override
        public short s() {
            if (s == 7) {
                throw new IllegalStateException("secret");
            }
            return s;
        }

        @Override
        public String toString() {
            return Arrays.deepToString(new Object[] {z, b, s, c, i, j, f, d, text, color, more});
        }
    }

    @BeforeAll
    static void moveManyRecords() {
        Flat value = flat(1, "");
        for (int i = 0; i < RecordFormat.USES_BEFORE_HANDLES; i++) {
            encode(USED, value);
        }
    }

    @Test
    void onlyTheUsedCodecGoesThroughHandles() {
        String handles = RecordHandles.class.getName();

        assertThat(catchThrowable(() -> encode(USED, flat(7, ""))).getCause().getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals(handles));
        assertThat(catchThrowable(() -> encode(fresh(), flat(7, ""))).getCause().getStackTrace())
                .noneMatch(frame -> frame.getClassName().equals(handles));
    }

    @Test
    void randomValuesGetTheSameBytesAndComeBack() {
        ValueType fresh = fresh();
        for (int round = 0; round < 1000; round++) {
            Flat value = randomFlat();
            byte[] bytes = encode(USED, value);

            assertThat(bytes).isEqualTo(encode(fresh, value));
            assertThat(USED.decode(bytes, 0, bytes.length, 1)).hasToString(value.toString());
        }
    }

    @Test
    void aValueThatCannotBeSentGetsTheSameError() {
        for (Flat bad : List.of(flat(7, ""), flat(1, null))) {
            assertThat(outcome(() -> encode(USED, bad)))
                    .contains("cannot send this Flat: value.")
                    .isEqualTo(outcome(() -> encode(fresh(), bad)));
        }
    }

    @Test
    void damagedBytesGetTheSameValueOrError() {
        ValueType fresh = fresh();
        StringBuilder outcomes = new StringBuilder();
        for (int round = 0; round < 2000; round++) {
            byte[] bytes = encode(fresh, randomFlat());
            bytes[random.nextInt(bytes.length)] = (byte) (random.nextBoolean() ? 13 : random.nextInt());
            int length = random.nextBoolean() ? bytes.length : random.nextInt(bytes.length);
            String expected = outcome(() -> fresh.decode(bytes, 0, length, 1));

            assertThat(outcome(() -> USED.decode(bytes, 0, length, 1))).isEqualTo(expected);
            outcomes.append(expected);
        }
        assertThat(outcomes).contains("the constructor of Flat threw", "value.d is corrupt", "value.z is corrupt");
    }

    private static ValueType fresh() {
        return ValueType.of(Flat.class, List.of());
    }

    private static Flat flat(int s, String text) {
        return new Flat(true, (byte) 1, (short) s, 'c', 1, 1, 1, 1, text, Color.RED);
    }

    private Flat randomFlat() {
        return new Flat(
                random.nextBoolean(),
                (byte) (random.nextInt() & ~1),
                (short) (random.nextInt() & ~1),
                (char) random.nextInt(),
                random.nextInt(),
                random.nextLong(),
                (float) random.nextGaussian(),
                random.nextGaussian(),
                Character.toString(random.nextInt(512)),
                Color.values()[random.nextInt(2)],
                random.ints(random.nextInt(3)).toArray());
    }

    private static byte[] encode(ValueType type, Flat value) {
        ValueWriter writer = type.encode(value, new ValueWriter());
        return Arrays.copyOf(writer.array(), writer.size());
    }

    private static String outcome(Callable<Object> call) {
        try {
            return call.call().toString();
        } catch (Exception e) {
            return e + ", caused by " + e.getCause();
        }
    }
}
