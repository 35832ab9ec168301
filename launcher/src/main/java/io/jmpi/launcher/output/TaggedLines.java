package io.jmpi.launcher.output;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;

/** Begins each line with its origin, in Open MPI's form, which scripts are written for. */
final class TaggedLines implements Lines {
    private final Lines next;
    private final byte[] tag;

    TaggedLines(Lines next, int rank, Stream stream) {
        this.next = next;
        this.tag = ("[1," + rank + "]<" + stream + ">: ").getBytes(US_ASCII);
    }

    /** A line that comes unfinished is ended, since other lines may come before its rest. */
    @Override
    public void write(byte[] bytes, int length) {
        ByteArrayOutputStream tagged = new ByteArrayOutputStream(length + tag.length);
        int start = 0;
        for (int end = 1; end <= length; end++) {
            if (end == length || bytes[end - 1] == '\n') {
                tagged.writeBytes(tag);
                tagged.write(bytes, start, end - start);
                start = end;
            }
        }
        if (length > 0 && bytes[length - 1] != '\n') {
            tagged.write('\n');
        }
        next.write(tagged.toByteArray(), tagged.size());
    }
}
