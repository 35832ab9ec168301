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
    private final Options options;
    private final int blocks;
    private final long stride;
    private final MpiBuffer outgoing;
    private final MpiBuffer incoming;
    private final @Nullable Window window;

    /** Collective for a one-sided benchmark, as is {@link #close}. */
    MessageMemory(Mpi mpi, Options options) {
        this.options = options;
        Datatype type = options.benchmark.datatype;
        blocks = options.benchmark.blocks(mpi.world().size());
        long largest = options.sizes().getLast() * blocks;
        stride = options.buffers() == 1 ? 0 : largest / type.byteSize();
        outgoing = options.memory().allocate(mpi, type, largest * options.buffers(), options.accelerator);
        incoming = options.memory().allocate(mpi, type, largest * options.buffers(), options.accelerator);
        window = options.benchmark.isOneSided()
                ? Window.create(mpi.world(), mpi.world().rank() == 0 ? outgoing : incoming)
                : null;
        if (window != null) {
            window.lockAll();
        }
    }

    Slots slots(long size) {
        return new Slots(options, slices(outgoing, size), slices(incoming, size), window, stride);
    }

    @Override
    public void close() {
        if (window != null) {
            window.close();
        }
        outgoing.close();
        incoming.close();
    }

    private List<MpiBuffer> slices(MpiBuffer buffer, long size) {
        long count = size * blocks / buffer.datatype().byteSize();
        return stride == 0
                ? Collections.nCopies(options.window(), buffer.slice(0, count))
                : IntStream.range(0, options.window())
                        .mapToObj(slot -> buffer.slice(slot * stride, count))
                        .toList();
    }
}
