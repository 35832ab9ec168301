package io.jmpi.runtime.window;

import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.sys.FieldWriter;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * This rank's part of one window, by address. A dynamic window has a region for each attached buffer, and any other
 * has one. {@link #attach} and {@link #detach} take the engine's lock, and the other methods need it.
 */
public final class LocalRegions {
    private static final long SPACING = 4096;

    private final WindowCore window;
    private final TreeMap<Long, LocalRegion> byAddress = new TreeMap<>();

    /** No address is used twice, and a gap lies between any two regions. */
    private long nextAddress = SPACING;

    LocalRegions(WindowCore window) {
        this.window = window;
    }

    /** Adds memory, which no thread may be able to free, until it is detached. Returns its address in the window. */
    public long attach(BufferRef bytes) {
        window.prepare(bytes);
        return window.entered("attach", () -> {
            window.checkNotClosing();
            long address = nextAddress;
            nextAddress += (bytes.byteSize / SPACING + 2) * SPACING;
            return expose(address, bytes).address();
        });
    }

    /** Waits, even if interrupted, until each rank that knows of the memory has ended its accesses to it. */
    public void detach(long address) {
        LocalRegion region = window.entered("detach", () -> byAddress.get(address));
        if (region == null) {
            throw new IllegalArgumentException(
                    "nothing is attached at address " + address + "; give what attach returned, once");
        }
        // Another thread may have asked already.
        CompletionCounter answers =
                window.entered("detach", () -> region.detached != null ? region.detached : tellAll(region));
        window.awaitUninterruptibly(answers, "detach", window.targetOf(window.service.rank.rank()));
        boolean quiet = answers.failure() == null
                || window.abandonment.awaitLastAccesses(region.knownTo.stream().toArray());
        window.locked(() -> {
            if (byAddress.remove(address, region)) {
                window.service.retire(region, quiet);
            }
        });
        window.awaitReclaimed();
    }

    RegionInfo expose(long address, BufferRef bytes) {
        LocalRegion region = window.service.transports.expose(address, bytes, window.isShared());
        byAddress.put(address, region);
        return region.info;
    }

    List<LocalRegion> removeAll() {
        List<LocalRegion> all = List.copyOf(byAddress.values());
        byAddress.clear();
        return all;
    }

    /** The bytes that a request names, or null if no region has them all. */
    @Nullable
    BufferRef bytesFor(AmHeader request) {
        LocalRegion region = regionFor(request);
        return region == null ? null : region.bytes.plus(request.address() - region.info.address());
    }

    /** The encoded {@link RegionInfo} of the attached memory that a request names, or nothing. */
    byte[] lookUp(int sender, AmHeader request) {
        LocalRegion region = regionFor(request);
        if (region == null || region.detached != null) {
            return AmHeader.NO_DATA;
        }
        region.knownTo.set(sender);
        return region.info.writeTo(new FieldWriter()).toByteArray();
    }

    private @Nullable LocalRegion regionFor(AmHeader request) {
        Map.Entry<Long, LocalRegion> below = byAddress.floorEntry(request.address());
        return below != null && below.getValue().info.holds(request.address(), request.length())
                ? below.getValue()
                : null;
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
