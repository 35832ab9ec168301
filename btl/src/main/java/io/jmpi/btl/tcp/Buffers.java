package io.jmpi.btl.tcp;

import io.jmpi.btl.FrameHandler;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Syscall;

/** A channel's memory. It is mapped, since an arena would touch every page, and most peers need only the first. */
final class Buffers {
    private static final long LENGTH = FrameWriter.CAPACITY + FrameReader.CAPACITY;
    private static final long PROT_READ_WRITE = 0x1 | 0x2;
    private static final long MAP_PRIVATE_ANONYMOUS = 0x2 | 0x20;

    final FrameWriter writer;
    final FrameReader reader;

    private final long address = Syscall.MMAP.checked(0, LENGTH, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);

    Buffers(FrameHandler handler) {
        writer = new FrameWriter(address);
        reader = new FrameReader(address + FrameWriter.CAPACITY, handler);
    }

    void free() {
        Linux.unmap(address, LENGTH);
    }
}
