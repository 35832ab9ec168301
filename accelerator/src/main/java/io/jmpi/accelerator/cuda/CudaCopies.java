package io.jmpi.accelerator.cuda;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.CopyKernel;
import io.jmpi.accelerator.DeviceEvent;
import java.util.List;

/** Turns copies into the entries of {@link CopyPtx}, and launches that kernel as often as they need. */
final class CudaCopies implements CopyKernel {
    private final CudaFunction function;

    CudaCopies(CudaFunction function) {
        this.function = function;
    }

    @Override
    public DeviceEvent start(List<Copy> copies) {
        for (Copy copy : copies) {
            if (copy.bytes() < 0) {
                throw new IllegalArgumentException("a copy cannot have " + copy.bytes() + " bytes");
            }
        }
        Launches launches = new Launches();
        try {
            for (Copy copy : copies) {
                launches.add(copy.to(), copy.from(), copy.bytes());
            }
            launches.flush();
            return function.device().mark();
        } catch (AcceleratorException refusal) {
            return (launches.any ? function.device().mark() : DeviceEvent.DONE).thenThrow(refusal);
        }
    }

    private final class Launches {
        /** The number of entries, and the entries. */
        private final long[] words = new long[1 + CopyPtx.MAX_ENTRIES * CopyPtx.ENTRY_WORDS];

        private int entries;
        private long blocks;
        private boolean any;

        /** The ends of a long copy get entries of their own, if that gives its middle wider units. */
        void add(long to, long from, long bytes) {
            int unit = CopyPtx.unitOf(to | from | bytes);
            int widest = CopyPtx.unitOf(to - from);
            if (unit == widest || bytes <= (long) unit * CopyPtx.TILE) {
                addEntry(to, from, bytes);
                return;
            }
            long head = -to & (widest - 1);
            long end = head + ((bytes - head) & -widest);
            addEntry(to, from, head);
            addEntry(to + head, from + head, end - head);
            addEntry(to + end, from + end, bytes - end);
        }

        private void addEntry(long to, long from, long bytes) {
            if (bytes == 0) {
                return;
            }
            int unit = CopyPtx.unitOf(to | from | bytes);
            long tiles = Math.ceilDiv(bytes / unit, CopyPtx.TILE);
            if (entries == CopyPtx.MAX_ENTRIES || blocks + tiles > CudaFunction.MAX_BLOCKS) {
                flush();
            }
            int at = 1 + entries++ * CopyPtx.ENTRY_WORDS;
            words[at] = to;
            words[at + 1] = from;
            words[at + 2] = bytes / unit;
            words[at + 3] = blocks | ((long) unit << Integer.SIZE);
            blocks += tiles;
        }

        void flush() {
            if (entries > 0) {
                words[0] = entries;
                function.launch(blocks, 2, words);
                any = true;
                entries = 0;
                blocks = 0;
            }
        }
    }
}
