package io.jmpi.train;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Allocates buffers on one device or on the host, and frees them together. */
final class Scratch implements AutoCloseable {
    private final Mpi mpi;
    private final @Nullable Device device;
    private final List<MpiBuffer> buffers = new ArrayList<>();

    /** Takes null for the host. */
    Scratch(Mpi mpi, @Nullable Device device) {
        this.mpi = mpi;
        this.device = device;
    }

    MpiBuffer allocate(Datatype type, long count) {
        buffers.add(device == null ? mpi.allocate(type, count) : mpi.allocate(type, count, MemoryKind.DEVICE, device));
        return buffers.getLast();
    }

    @Override
    public void close() {
        buffers.forEach(MpiBuffer::close);
        buffers.clear();
    }
}
