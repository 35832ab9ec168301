package io.jmpi.sys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FieldReaderTest {
    private static final BitSet BITS = BitSet.valueOf(new long[] {0x201});

    @Test
    void readsWhatWasWrittenAndRefusesEveryPrefix() {
        FieldWriter out =
                new FieldWriter().putByte(-3).putBoolean(true).putInt(-2).putLong(Long.MIN_VALUE + 0x8000_0000L);
        out.putEnum(Thread.State.BLOCKED).putString("Grüße", 4).putBytes(BITS.toByteArray());
        byte[] message = out.putList(List.of(1, 2), out::putInt)
                .putMap(Map.of("k", 5L), out::putLong)
                .toByteArray();

        assertThat(readAll(message))
                .containsExactly(
                        (byte) -3,
                        true,
                        -2,
                        Long.MIN_VALUE + 0x8000_0000L,
                        Thread.State.BLOCKED,
                        "Grüß...",
                        BITS,
                        List.of(1, 2),
                        Map.of("k", 5L));
        for (int length = 0; length < message.length; length++) {
            byte[] prefix = Arrays.copyOf(message, length);
            assertThatIllegalArgumentException().isThrownBy(() -> readAll(prefix));
        }
    }

    @Test
    void aValueOutOfBoundsIsRefusedWithTheBounds() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> readerOf(8).getInt(0, 7))
                .withMessageContainingAll("has 8", "0 to 7");
        assertThatIllegalArgumentException().isThrownBy(() -> readerOf(-1).getBytes());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> readerOf(Integer.MAX_VALUE).getBytes());
        assertThatIllegalArgumentException().isThrownBy(() -> readerOf(6).getEnum(Thread.State.values()));
        FieldReader set =
                new FieldReader(new FieldWriter().putBytes(BITS.toByteArray()).toByteArray());
        assertThatIllegalArgumentException().isThrownBy(() -> set.getBitSet(9)).withMessageContaining("has 9");
    }

    private static FieldReader readerOf(int value) {
        return new FieldReader(new FieldWriter().putInt(value).toByteArray());
    }

    private static List<Object> readAll(byte[] message) {
        FieldReader in = new FieldReader(message);
        return List.of(
                in.getByte(),
                in.getBoolean(),
                in.getInt(),
                in.getLong(),
                in.getEnum(Thread.State.values()),
                in.getString(),
                in.getBitSet(10),
                in.getList(in::getInt),
                in.getMap(in::getLong));
    }
}
