package io.jmpi.launcher.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** Gathers one writer's bytes into whole lines for a sink. It decodes nothing. Thread-safe. */
public final class LineBuffer {
    /** A longer line is passed on in parts, which bounds the launcher's memory. */
    public static final int MAX_LINE_BYTES = 16 << 20;

    private final Lines sink;
    private byte[] hiddenLine;
    private byte[] bytes = new byte[0];
    private int length;

    /** The first occurrence of {@code hiddenLine}, which includes its newline, is dropped. Empty hides nothing. */
    public LineBuffer(Lines sink, String hiddenLine) {
        this.sink = sink;
        this.hiddenLine = hiddenLine.getBytes(UTF_8);
    }

    synchronized void append(byte[] chunk, int count) {
        if (length + count > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(length + count, 2 * bytes.length));
        }
        System.arraycopy(chunk, 0, bytes, length, count);
        length += count;

        int unfinished = 0;
        while (unfinished < count && chunk[count - 1 - unfinished] != '\n') {
            unfinished++;
        }
        if (unfinished < count) {
            hideLine();
            passOn(length - unfinished);
        } else if (length >= MAX_LINE_BYTES) {
            flush();
        }
    }

    synchronized boolean holdsUnfinishedLine() {
        return length > 0;
    }

    synchronized void flush() {
        passOn(length);
    }

    private void passOn(int count) {
        if (count > 0) {
            sink.write(bytes, count);
            remove(0, count);
        }
    }

    private void hideLine() {
        for (int start = 0; hiddenLine.length > 0 && start + hiddenLine.length <= length; start++) {
            if ((start == 0 || bytes[start - 1] == '\n')
                    && Arrays.equals(bytes, start, start + hiddenLine.length, hiddenLine, 0, hiddenLine.length)) {
                remove(start, hiddenLine.length);
                hiddenLine = new byte[0];
            }
        }
    }

    private void remove(int start, int count) {
        System.arraycopy(bytes, start + count, bytes, start, length - start - count);
        length -= count;
    }
}
