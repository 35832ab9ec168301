package io.jmpi.runtime.window;

import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.datatype.BufferRef;

/** Adds memory to a dynamic window, and takes it out again. */
public final class Attachments {
    private final WindowCore window;

    Attachments(WindowCore window) {
        this.window = window;
    }

    /** Retains memory that no thread can free until it is detached, and returns its address in the window. */
    public long attach(BufferRef bytes) {
        window.prepare(bytes);
        return window.entered("attach", () -> {
            window.checkNotClosing();
            long address = window.regions.reserve(bytes.byteSize);
            window.regions.add(window.service.transports.expose(address, bytes, false));
            return address;
        });
    }

    /** Waits, even if interrupted, until each rank that knows of the memory has ended its accesses to it. */
    public void detach(long address) {
        LocalRegion region = window.entered("detach", () -> window.regions.startingAt(address));
        if (region == null) {
            throw new IllegalArgumentException(
                    "nothing is attached at address " + address + "; give what attach returned, once");
        }
        // Another thread may have asked already.
        CompletionCounter answers =
                window.entered("detach", () -> region.detached != null ? region.detached : tellAll(region));
        window.awaitUninterruptibly(answers, "detach", window.targetOf(window.service.rank.rank()));
        boolean quiet = answers.failure() == null
                || window.abandonment.awaitSilence(region.knownTo.stream().toArray());
        window.locked(() -> {
            if (window.regions.remove(region)) {
                window.service.retire(region, quiet);
            }
        });
        window.awaitReclaimed();
    }

    private CompletionCounter tellAll(LocalRegion region) {
        CompletionCounter answers = new CompletionCounter(RankMap.NONE, region.knownTo.cardinality());
        region.detached = answers;
        for (int rank : region.knownTo.stream().toArray()) {
            AmHeader header = AmHeader.of(AmHeader.Type.FORGET, window.targetOf(rank).window, region.info.address(), 0);
            window.service.amOrigin.ask(rank, header, _ -> {}, answers);
        }
        return answers;
    }
}
