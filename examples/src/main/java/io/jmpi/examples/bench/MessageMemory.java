package io.jmpi.examples.bench;

import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Window;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A rank's message memory: allocated once at the largest size, and sliced for the others. */
final class MessageMemory implements AutoCloseable {
    private final int width;
    private final int blocks;
    private final long stride;
    private final MpiBuffer outgoing;
    private final MpiBuffer incoming;
    private final Slots.@Nullable WindowSetup windowSetup;

    /** Collective for a one-sided benchmark, as is {@link #close}. */
    MessageMemory(Mpi mpi, Options options) {
        Datatype type = options.benchmark.datatype;
        blocks = options.benchmark.blocks(mpi.world().size());
        long largest = options.sizes().getLast() * blocks;
        width = options.window();
        stride = options.buffers() == 1 ? 0 : largest / type.byteSize();
        outgoing = options.memory().allocate(mpi, type, largest * options.buffers(), options.accelerator);
        incoming = options.memory().allocate(mpi, type, largest * options.buffers(), options.accelerator);
        if (options.benchmark.isOneSided()) {
            Window window = Window.create(mpi.world(), mpi.world().rank() == 0 ? outgoing : incoming);
            window.lockAll();
            windowSetup = new Slots.WindowSetup(window, stride, options.validating);
        } else {
            windowSetup = null;
        }
    }

    Slots slots(long size) {
        return new Slots(slices(outgoing, size), slices(incoming, size), windowSetup);
    }

    @Override
    public void close() {
        if (windowSetup != null) {
            windowSetup.window().close();
        }
        outgoing.close();
        incoming.close();
    }

    private List<MpiBuffer> slices(MpiBuffer buffer, long size) {
        long count = size * blocks / buffer.datatype().byteSize();
        return stride == 0
                ? Collections.nCopies(width, buffer.slice(0, count))
                : IntStream.range(0, width)
                        .mapToObj(slot -> buffer.slice(slot * stride, count))
                        .toList();
    }
}
