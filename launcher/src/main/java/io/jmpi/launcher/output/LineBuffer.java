package io.jmpi.launcher.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;

/** Gathers one writer's bytes into whole lines for a sink. It decodes nothing. Thread-safe. */
public final class LineBuffer {
    /** A longer line is passed on in parts, which bounds the launcher's memory. */
    public static final int MAX_LINE_BYTES = 16 << 20;

    private final Lines sink;
    private final List<byte[]> hiddenLines;
    private byte[] bytes = new byte[0];
    private int length;

    /** When the unfinished line began, or when its last part was passed on. */
    private long heldSinceNanos;

    private boolean holdsCarriageReturn;

    /** The {@code hiddenLines}, which include their newlines, are dropped. */
    public LineBuffer(Lines sink, List<String> hiddenLines) {
        this.sink = sink;
        this.hiddenLines =
                hiddenLines.stream().map(line -> line.getBytes(UTF_8)).toList();
    }

    synchronized void append(byte[] chunk, int count) {
        if (length + count > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(length + count, 2 * bytes.length));
        }
        System.arraycopy(chunk, 0, bytes, length, count);
        length += count;

        int unfinished = 0;
        boolean hasCarriageReturn = false;
        while (unfinished < count && chunk[count - 1 - unfinished] != '\n') {
            hasCarriageReturn |= chunk[count - 1 - unfinished++] == '\r';
        }
        if (unfinished < count || length == count) {
            heldSinceNanos = System.nanoTime();
            holdsCarriageReturn = false;
        }
        holdsCarriageReturn |= hasCarriageReturn;
        if (unfinished < count) {
            hiddenLines.forEach(this::hide);
            passOn(length - unfinished);
        } else if (length >= MAX_LINE_BYTES) {
            flush();
        }
    }

    synchronized boolean holdsUnfinishedLine() {
        return length > 0;
    }

    /** Whether the unfinished line has a carriage return, by which a progress bar redraws itself. */
    synchronized boolean holdsRedraw() {
        return length > 0 && holdsCarriageReturn;
    }

    synchronized long heldNanos() {
        return System.nanoTime() - heldSinceNanos;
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

    private void hide(byte[] line) {
        int start = 0;
        while (start + line.length <= length) {
            if ((start == 0 || bytes[start - 1] == '\n')
                    && Arrays.equals(bytes, start, start + line.length, line, 0, line.length)) {
                remove(start, line.length);
            } else {
                start++;
            }
        }
    }

    private void remove(int start, int count) {
        System.arraycopy(bytes, start + count, bytes, start, length - start - count);
        length -= count;
    }
}
