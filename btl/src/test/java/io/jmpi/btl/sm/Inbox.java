package io.jmpi.btl.sm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.Raw;
import java.util.ArrayList;
import java.util.List;

/** Keeps what a channel delivers. */
final class Inbox implements FrameHandler {
    final List<byte[]> frames = new ArrayList<>();
    final List<String> breaks = new ArrayList<>();

    @Override
    public void onFrame(long address, int length) {
        frames.add(Raw.view(address, length).toArray(JAVA_BYTE));
    }

    @Override
    public void onBroken(String cause) {
        breaks.add(cause);
    }
}
