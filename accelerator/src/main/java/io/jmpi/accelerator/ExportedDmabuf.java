package io.jmpi.accelerator;

import java.util.function.IntConsumer;

/** A dmabuf, with its vendor's way to give the descriptor up. */
public final class ExportedDmabuf implements Dmabuf {
    private final int fd;
    private final long offset;
    private final IntConsumer release;
    private boolean closed;

    public ExportedDmabuf(int fd, long offset, IntConsumer release) {
        this.fd = fd;
        this.offset = offset;
        this.release = release;
    }

    /** One whose descriptor was made for the caller. */
    public static Dmabuf owned(int fd, long offset) {
        return new ExportedDmabuf(fd, offset, open -> NativeLibrary.libc().call("close", open));
    }

    /** One whose descriptor the driver keeps, and closes with the allocation. */
    public static Dmabuf lent(int fd, long offset) {
        return new ExportedDmabuf(fd, offset, _ -> {});
    }

    @Override
    public int fd() {
        return fd;
    }

    @Override
    public long offset() {
        return offset;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            release.accept(fd);
        }
    }
}
