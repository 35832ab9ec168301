package io.jmpi;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The C library's copy would crash the JVM on a mapped file that has been cut short. */
class MappedFileTest {
    private static final int BYTES = 1 << 16;
    private static final long MUCH = 1L << 30;

    @Test
    void noViewOfAMappedFileIsCopiedByTheCLibrary(@TempDir Path folder) throws IOException {
        try (FileChannel file = FileChannel.open(folder.resolve("file"), CREATE, READ, WRITE);
                Arena arena = Arena.ofShared()) {
            ByteBuffer bytes = file.map(MapMode.READ_WRITE, 0, BYTES).order(ByteOrder.nativeOrder());
            MemorySegment segment = file.map(MapMode.READ_WRITE, 0, BYTES, arena);

            assertThat(List.of(
                            MpiBuffer.of(bytes),
                            MpiBuffer.of(bytes.duplicate().slice(8, BYTES / 2).asReadOnlyBuffer()),
                            MpiBuffer.of(bytes.asFloatBuffer()),
                            MpiBuffer.of(MemorySegment.ofBuffer(bytes.asFloatBuffer()), Datatype.FLOAT),
                            MpiBuffer.of(segment.asSlice(8), Datatype.BYTE),
                            MpiBuffer.of(segment.asByteBuffer()),
                            MpiBuffer.of(
                                    MemorySegment.ofBuffer(
                                            segment.asByteBuffer().asFloatBuffer()),
                                    Datatype.FLOAT),
                            MpiBuffer.of(MemorySegment.ofBuffer(bytes.asFloatBuffer())
                                    .asByteBuffer()),
                            MpiBuffer.of(file.map(MapMode.PRIVATE, 0, BYTES)),
                            MpiBuffer.of(segment.asByteBuffer()
                                    .order(ByteOrder.nativeOrder())
                                    .asFloatBuffer())))
                    .allMatch(buffer -> buffer.ref.memory.isMappedFile() && !buffer.ref.memory.suitsMemcpy(MUCH));
            // Whether an array suits the C library depends on how much this JVM has copied so far.
            assertThat(MpiBuffer.of(new float[BYTES]).ref.memory.isMappedFile()).isFalse();
            assertThat(List.of(
                            MpiBuffer.of(ByteBuffer.allocateDirect(BYTES)),
                            MpiBuffer.of(arena.allocate(BYTES), Datatype.BYTE)))
                    .allMatch(buffer -> !buffer.ref.memory.isMappedFile() && buffer.ref.memory.suitsMemcpy(MUCH));
        }
    }
}
