package io.jmpi.it.contract;

import static java.nio.channels.FileChannel.MapMode.READ_WRITE;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.Window;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A mapped file that is cut short fails each access that touches it, and the window goes on working. */
@OnEveryNetwork
record WindowMappedFileTest(Network network) {
    private static final int COUNT = 1 << 16;

    @Test
    void asTheWindowsMemory() {
        network.run(2, mpi -> {
            try (FileChannel file = newFile();
                    Window window = Window.create(mpi.world(), throughLongBuffer(file))) {
                file.truncate(4096);
                window.fence();
                checkEachAccessFails(window, mpi.allocate(Datatype.LONG, COUNT - 512), 512);
                checkStillWorks(window, mpi.world().rank());
            }
        });
    }

    @Test
    void asTheOriginsBuffer() {
        network.run(2, mpi -> {
            try (FileChannel file = newFile();
                    Arena arena = Arena.ofConfined();
                    Arena shared = Arena.ofShared();
                    MpiBuffer registered = mpi.register(mapped(file, shared));
                    Window allocated = Window.allocate(mpi.world(), Datatype.LONG, COUNT);
                    Window array = Window.create(mpi.world(), MpiBuffer.of(new long[COUNT]))) {
                List<MpiBuffer> buffers =
                        List.of(throughLongBuffer(file), registered, mapped(file, arena), mapped(file, Arena.global()));
                file.truncate(0);
                for (Window window : List.of(allocated, array)) {
                    window.fence();
                    buffers.forEach(buffer -> checkEachAccessFails(window, buffer, 0));
                    checkStillWorks(window, mpi.world().rank());
                }
            }
        });
    }

    private static void checkEachAccessFails(Window window, MpiBuffer whole, long offset) {
        MpiBuffer one = whole.slice(0, 1);
        MpiBuffer healthy = MpiBuffer.of(new long[COUNT]);
        for (int target : new int[] {0, 1}) {
            for (long count : new long[] {1, 500, whole.count()}) {
                MpiBuffer buffer = whole.slice(0, count);
                checkFails(window, () -> window.put(buffer, target, offset));
                checkFails(window, () -> window.get(buffer, target, offset));
                checkFails(window, () -> window.rget(buffer, target, offset).await());
                checkFails(window, () -> window.accumulate(buffer, target, offset, Op.SUM));
                checkFails(window, () -> window.getAccumulate(healthy.slice(0, count), buffer, target, offset, Op.SUM));
            }
            MpiBuffer other = healthy.slice(0, 1);
            checkFails(window, () -> window.compareAndSwap(one, other, other, target, offset));
            checkFails(window, () -> window.compareAndSwap(other, other, one, target, offset));
        }
    }

    private static void checkFails(Window window, Runnable access) {
        assertThatThrownBy(() -> {
                    access.run();
                    window.flushAll();
                })
                .isInstanceOf(MpiException.class)
                .hasMessageContaining("cut short");
    }

    private static void checkStillWorks(Window window, int rank) {
        long[] seen = new long[1];
        window.fence();
        window.put(MpiBuffer.of(new long[] {40}), 1 - rank, 0);
        window.fence();
        window.accumulate(MpiBuffer.of(new long[] {2}), 1 - rank, 0, Op.SUM);
        window.fence();
        window.get(MpiBuffer.of(seen), 1 - rank, 0);
        window.fence();
        assertThat(seen).containsExactly(42);
    }

    private static FileChannel newFile() throws IOException {
        return FileChannel.open(Files.createTempFile("window", ""), READ, WRITE, DELETE_ON_CLOSE);
    }

    private static MpiBuffer mapped(FileChannel file, Arena arena) throws IOException {
        return MpiBuffer.of(file.map(READ_WRITE, 0, 8L * COUNT, arena), Datatype.LONG);
    }

    /** Its segment does not know that it is mapped. */
    private static MpiBuffer throughLongBuffer(FileChannel file) throws IOException {
        return MpiBuffer.of(file.map(READ_WRITE, 0, 8L * COUNT)
                .order(ByteOrder.nativeOrder())
                .asLongBuffer());
    }
}
