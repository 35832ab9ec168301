package io.jmpi.examples.bench;

import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A rank's message memory: allocated once at the largest size, and sliced for the others. */
final class Buffers implements AutoCloseable {
    private final int window;
    private final List<MpiBuffer> outgoing;
    private final List<MpiBuffer> incoming;

    Buffers(Mpi mpi, Options options) {
        window = options.window();
        outgoing = allocate(mpi, options);
        incoming = allocate(mpi, options);
    }

    Window window(long size) {
        return new Window(slices(outgoing, size), slices(incoming, size));
    }

    @Override
    public void close() {
        outgoing.forEach(MpiBuffer::close);
        incoming.forEach(MpiBuffer::close);
    }

    /** As in OSU, a window's messages share one buffer, unless each has to be checked. */
    private static List<MpiBuffer> allocate(Mpi mpi, Options options) {
        long bytes = options.sizes().getLast();
        return Stream.generate(
                        () -> options.memory().allocate(mpi, options.benchmark().datatype(), bytes))
                .limit(options.validating() ? options.window() : 1)
                .toList();
    }

    private List<MpiBuffer> slices(List<MpiBuffer> buffers, long size) {
        return IntStream.range(0, window)
                .mapToObj(slot -> buffers.get(slot % buffers.size()))
                .map(buffer -> buffer.slice(0, size / buffer.datatype().byteSize()))
                .toList();
    }
}
