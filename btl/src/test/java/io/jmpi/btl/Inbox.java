package io.jmpi.btl;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.sys.NativeMemory;
import java.util.ArrayList;
import java.util.List;

/** Keeps what a channel delivers. */
public final class Inbox implements FrameHandler {
    public final List<byte[]> frames = new ArrayList<>();
    public final List<String> breaks = new ArrayList<>();

    @Override
    public void onFrame(long address, int length) {
        frames.add(NativeMemory.view(address, length).toArray(JAVA_BYTE));
    }

    @Override
    public void onBroken(String cause) {
        breaks.add(cause);
    }
}
