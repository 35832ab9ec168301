package io.jmpi.btl.tcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.btl.Inbox;
import io.jmpi.btl.tcp.FrameReader.Stream;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.SystemException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Seeded input for all that {@code tcp} decodes: streams and addresses. */
class DecoderFuzzTest {
    private static final int SEEDS = Boolean.getBoolean("jmpi.test.full") ? 5000 : 200;
    private static final int STREAM_BYTES = 3 * FrameReader.CAPACITY;
    private static final long[] ODD_LENGTHS = {
        -1, -8, 0, Frames.MAX_LENGTH, Frames.MAX_LENGTH + 1, Integer.MAX_VALUE, 1L << 32, Long.MAX_VALUE, Frames.CLOSE
    };

    private record Decoded(List<ByteBuffer> frames, Stream end) {}

    @Test
    void howeverAStreamIsCutOrSpoiltItGivesWhatAPlainDecoderDoes() {
        List<Stream> ends = new ArrayList<>();
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            byte[] stream = stream(random, seed % 2 == 0);
            Decoded decoded = inPieces(stream, random);

            assertThat(decoded).as("seed %d", seed).isEqualTo(atOnce(stream));
            ends.add(decoded.end());
        }
        assertThat(ends).contains(Stream.values());
    }

    @Test
    void aCardIsDecodedWholeOrRefused() {
        Random random = new Random(1);
        for (int length = 0; length < 64; length++) {
            byte[] encoded = new byte[length];
            random.nextBytes(encoded);
            if (length == 14 || length == 26) {
                assertThat(TcpAddress.decode(encoded).encode()).isEqualTo(encoded);
            } else {
                assertThatThrownBy(() -> TcpAddress.decode(encoded)).isInstanceOf(SystemException.class);
            }
        }
    }

    /** Frames of all sizes, which in a spoilt stream now and then lie about their length. */
    private static byte[] stream(Random random, boolean spoilt) {
        byte[] bytes = new byte[STREAM_BYTES];
        random.nextBytes(bytes);
        ByteBuffer out = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
        for (int at = 0; at < bytes.length; ) {
            int length = Math.min(random.nextInt(1 << random.nextInt(18)), Frames.MAX_LENGTH);
            boolean lies = spoilt && random.nextInt(40) == 0;
            out.putLong(at, lies ? ODD_LENGTHS[random.nextInt(ODD_LENGTHS.length)] : length);
            at += Frames.footprint(length);
        }
        return bytes;
    }

    private static Decoded inPieces(byte[] stream, Random random) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(FrameReader.CAPACITY, Long.BYTES);
            Inbox inbox = new Inbox();
            FrameReader reader = new FrameReader(buffer.address(), inbox);
            Stream state = Stream.OPEN;
            for (int at = 0; at < stream.length && state == Stream.OPEN; ) {
                MemorySegment room = buffer.asSlice(reader.roomAddress() - buffer.address(), reader.roomLength());
                assertThat(room.byteSize()).isPositive();
                int piece = 1 + random.nextInt(1 << random.nextInt(20));
                int count = Math.min(piece, Math.min(reader.roomLength(), stream.length - at));
                NativeMemory.copy(MemorySegment.ofArray(stream), at, room.address(), count);
                at += count;
                state = reader.onReceived(count);
            }
            return new Decoded(inbox.frames.stream().map(ByteBuffer::wrap).toList(), state);
        }
    }

    private static Decoded atOnce(byte[] stream) {
        List<ByteBuffer> frames = new ArrayList<>();
        ByteBuffer in = ByteBuffer.wrap(stream).order(ByteOrder.nativeOrder());
        while (in.hasRemaining()) {
            long length = in.getLong();
            if (Long.compareUnsigned(length, Frames.MAX_LENGTH) > 0) {
                return new Decoded(frames, length == Frames.CLOSE ? Stream.CLOSED : Stream.MALFORMED);
            }
            if (length > in.remaining()) {
                break;
            }
            frames.add(in.slice(in.position(), (int) length));
            in.position(in.position() + Math.ceilDiv((int) length, 8) * 8);
        }
        return new Decoded(frames, Stream.OPEN);
    }
}
