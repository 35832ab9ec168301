package io.jmpi.it.contract;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Request;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A message whose buffer is a mapped file that has been cut short fails, and harms nothing else. */
@OnEveryNetwork
record ShortFileTest(Network network) {
    private static final int[] SIZES = {8, 8 << 10, 1 << 20};

    /** The ways in which a mapping reaches jmpi. */
    private enum View {
        BUFFER,
        CONFINED,
        /** A segment that has been through a typed NIO buffer no longer knows that it is mapped. */
        DISGUISED,
        REGISTERED,
        STRIDED;

        MpiBuffer of(Mpi mpi, FileChannel file, int bytes, Arena confined) throws IOException {
            MemorySegment segment = file.map(MapMode.READ_WRITE, 0, 2L * bytes, confined);
            MpiBuffer buffer = MpiBuffer.of(file.map(MapMode.READ_WRITE, 0, bytes));
            return switch (this) {
                case BUFFER -> buffer;
                case CONFINED -> MpiBuffer.of(segment.asSlice(0, bytes), Datatype.BYTE);
                case DISGUISED ->
                    MpiBuffer.of(
                            MemorySegment.ofBuffer(segment.asSlice(0, bytes)
                                    .asByteBuffer()
                                    .order(ByteOrder.nativeOrder())
                                    .asIntBuffer()),
                            Datatype.BYTE);
                case REGISTERED -> mpi.register(buffer);
                case STRIDED ->
                    MpiBuffer.of(segment, Datatype.BYTE).as(Datatype.vector(2, bytes / 2, bytes, Datatype.BYTE), 0, 1);
            };
        }
    }

    private interface Side {
        void run(Communicator world, MpiBuffer buffer) throws Exception;
    }

    @Test
    void aSendThrowsAndDeliversNothing(@TempDir Path folder) {
        onEveryView(
                folder,
                (world, cut) -> {
                    assertThatThrownBy(() -> world.send(cut, 1, 0))
                            .isInstanceOf(MpiException.class)
                            .hasMessageContaining("mapped file cut short");
                    Payloads.nudge(world, 1);
                    Payloads.awaitNudge(world, 1);
                },
                (world, sound) -> {
                    Request receive = world.irecv(sound, 0, 0);
                    Payloads.awaitNudge(world, 0);
                    if (!receive.cancel()) {
                        assertThatThrownBy(receive::await).isInstanceOf(MpiException.class);
                    }
                    Payloads.nudge(world, 0);
                });
    }

    @Test
    void aReceiveThrows(@TempDir Path folder) {
        onEveryView(
                folder,
                (world, cut) -> assertThatThrownBy(() -> world.recv(cut, 1, 0))
                        .isInstanceOf(MpiException.class)
                        .hasMessageContaining("mapped file cut short"),
                (world, sound) -> {
                    // A sender that copies into the receiver's memory sees the fault too.
                    Throwable failure = catchThrowable(() -> world.send(sound, 0, 0));
                    assertThat(failure == null || failure instanceof MpiException)
                            .isTrue();
                });
    }

    /** Rank 0 gets the file, and rank 1 a sound buffer. After each case a good message must still pass. */
    private void onEveryView(Path folder, Side withFile, Side withMemory) {
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            for (View view : View.values()) {
                for (int bytes : SIZES) {
                    try (Arena arena = Arena.ofConfined()) {
                        if (world.rank() == 0) {
                            try (FileChannel file =
                                            FileChannel.open(Files.createTempFile(folder, "", ""), READ, WRITE);
                                    MpiBuffer buffer = view.of(mpi, file, bytes, arena)) {
                                file.truncate(0);
                                withFile.run(world, buffer);
                            }
                        } else {
                            withMemory.run(world, MpiBuffer.of(arena.allocate(bytes), Datatype.BYTE));
                        }
                    }
                    int[] received = {0};
                    int other = 1 - world.rank();
                    world.sendRecv(MpiBuffer.of(new int[] {bytes}), other, 0, MpiBuffer.of(received), other, 0);
                    assertThat(received[0]).isEqualTo(bytes);
                }
            }
        });
    }
}
