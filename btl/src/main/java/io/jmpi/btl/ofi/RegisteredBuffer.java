package io.jmpi.btl.ofi;

/** Registered memory that a transport owns. */
public record RegisteredBuffer(BufferPool home, long address, long descriptor) {
    public void giveBack() {
        home.give(this);
    }
}
