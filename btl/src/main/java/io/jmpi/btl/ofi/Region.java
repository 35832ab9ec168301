package io.jmpi.btl.ofi;

/** Registered memory that a transport owns. */
public record Region(RegionPool home, long address, long descriptor) {
    public void giveBack() {
        home.give(this);
    }
}
