package io.jmpi.runtime.file;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.runtime.datatype.Aliasing;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Layout;
import io.jmpi.runtime.datatype.Primitive;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;

/**
 * One rank's read or write of a whole buffer through its view. The offsets of its methods count the buffer's packed
 * bytes.
 *
 * @param skip how many bytes of the view come before the first that it accesses
 */
public record FileAccess(FileTiling view, long skip, BufferRef buffer, boolean writes) {
    /** Blocks of this size are not merged, since sending them to another rank would double their copying. */
    private static final long LARGE_BLOCK_BYTES = 64 << 10;

    /** No position reaches this, so adding a length to one cannot overflow. */
    private static final long POSITION_LIMIT = 1L << 62;

    /** Throws if the program's arguments are wrong, and waits for the work on the buffer's stream. */
    public void prepare() {
        if (skip < 0) {
            throw new IllegalArgumentException("position " + skip + " lies before the view; give 0 or more");
        }
        if (writes) {
            buffer.checkReadable();
        } else {
            buffer.checkWritable();
            Aliasing.checkWrittenOnce("a read", buffer);
        }
        if (buffer.byteSize > 0) {
            checkFit();
            buffer.awaitStream();
        }
    }

    /** Makes the access without the help of other ranks, and returns how many bytes it moved. */
    public long runAlone(FileIo io) {
        if (writes) {
            io.write(view, skip, buffer.byteSize, FileIo.CHUNK_BYTES, this::copy);
            return buffer.byteSize;
        }
        return io.read(view, skip, buffer.byteSize, FileIo.CHUNK_BYTES, this::copy);
    }

    /** Whether its blocks are small on average, and each lies after the one before it. */
    public boolean isMergeable() {
        if (buffer.byteSize == 0) {
            return false;
        }
        BlockSurvey blocks = survey();
        return blocks.ascending && buffer.byteSize / blocks.count < LARGE_BLOCK_BYTES;
    }

    /** Where in the file an offset lies. */
    public long positionOf(long offset) {
        return view.positionOf(skip + offset);
    }

    /** The first offset from {@code from} on that lies at or beyond a position in the file, or else {@code to}. */
    public long search(long position, long from, long to) {
        return view.search(position, 1, skip + from, skip + to) - skip;
    }

    /** The blocks between two offsets, in the form that a {@link FileStripe} which starts at {@code origin} takes. */
    public int[] blocksBetween(long from, long to, long origin) {
        IntStream.Builder blocks = IntStream.builder();
        if (from < to) {
            view.walk(skip + from, to - from, (at, _, length) -> {
                blocks.accept((int) (at - origin));
                blocks.accept((int) length);
            });
        }
        return blocks.build().toArray();
    }

    /** Copies from the buffer into a chunk of native memory for a write, and the other way for a read. */
    public void copy(long offset, MemorySegment chunk) {
        if (chunk.byteSize() == 0) {
            return;
        }
        try {
            if (writes) {
                buffer.memory.copyTo(buffer.offset + offset, chunk.address(), chunk.byteSize());
            } else {
                buffer.memory.copyFrom(chunk.address(), buffer.offset + offset, chunk.byteSize());
            }
        } catch (AcceleratorException e) {
            throw BufferRef.driverFailure(e);
        }
    }

    private void checkFit() {
        if (view.isEmpty()) {
            throw new IllegalArgumentException("this rank's view is empty; give an empty buffer, or set another view");
        }
        Primitive stored = view.tile().primitive();
        if (stored != null && !stored.matches(buffer.type.primitive)) {
            throw new IllegalArgumentException("the view holds " + stored + ", but the buffer holds " + buffer.type
                    + "; use the view's type, or BYTE");
        }
        if (!isWithinLimit()) {
            throw new IllegalArgumentException(buffer + " at position " + skip
                    + " of the view would lie beyond 2^62 bytes; check the position and the view");
        }
        if (stored != null && stored == buffer.type.primitive && skip % stored.bytes != 0) {
            throw new IllegalArgumentException("position " + skip + " lies inside one " + stored + " of the view;"
                    + " positions count bytes, so multiply an index by " + stored.bytes);
        }
        if (writes && !survey().ascending && Aliasing.overlapsItself(touchedCopies())) {
            throw new IllegalArgumentException("the view shows some bytes of the file twice, so a write would"
                    + " overwrite its own data; check the strides, displacements and extent of the view's type");
        }
    }

    /** As many copies of the view's type as the access reaches into. */
    private Layout touchedCopies() {
        return view.covering(skip % view.tile().layout().size() + buffer.byteSize);
    }

    private BlockSurvey survey() {
        BlockSurvey blocks = new BlockSurvey();
        view.walk(skip, buffer.byteSize, blocks);
        return blocks;
    }

    private boolean isWithinLimit() {
        try {
            long end = view.covering(Math.addExact(skip, buffer.byteSize)).high();
            return Math.addExact(view.displacement(), end) < POSITION_LIMIT && end > 0;
        } catch (ArithmeticException overflow) {
            return false;
        }
    }

    /** Counts the runs of a walk, and notes whether each lies after the one before it. */
    private static final class BlockSurvey implements Layout.Visitor {
        long count;
        boolean ascending = true;
        private long end;

        @Override
        public void visit(long position, long packed, long length) {
            count++;
            ascending &= position >= end;
            end = position + length;
        }
    }
}
