package io.jmpi.runtime.window;

/** Adds memory to a dynamic window, and takes it out again. */
public final class Attachments {
    private final WindowCore window;

    public Attachments(WindowCore window) {
        this.window = window;
    }

    /** Returns the address of memory that no thread can free, and holds on to it until it is detached. */
    public long attach(Bytes bytes, long length) {
        window.prepare(bytes);
        window.enter("attach");
        try {
            window.checkNotClosing();
            long address = window.regions.reserve(length);
            window.regions.add(window.service.transports.expose(address, bytes, length, false));
            return address;
        } finally {
            window.leave();
        }
    }

    /** Waits, even if interrupted, until each rank that knows of the memory has ended its accesses to it. */
    public void detach(long address) {
        LocalRegion region;
        CompletionCounter answers;
        window.enter("detach");
        try {
            region = window.regions.startingAt(address);
            if (region == null) {
                throw new IllegalArgumentException(
                        "nothing is attached at address " + address + "; give what attach returned, once");
            }
            // Another thread may have asked already.
            answers = region.detached != null ? region.detached : tellAll(region);
        } finally {
            window.leave();
        }
        window.awaitUninterruptibly(answers, "detach", window.targetOf(window.service.rank.rank()));
        boolean quiet = answers.trouble() == null
                || window.abandonment.awaitSilence(region.knownTo.stream().toArray());
        window.locked(() -> {
            if (window.regions.remove(region)) {
                window.service.retire(region, quiet);
            }
        });
    }

    private CompletionCounter tellAll(LocalRegion region) {
        CompletionCounter answers = new CompletionCounter(region.knownTo.cardinality());
        region.detached = answers;
        for (int rank : region.knownTo.stream().toArray()) {
            AmHeader news = AmHeader.of(AmHeader.Type.FORGET, window.targetOf(rank).window, region.card.address(), 0);
            window.service.errands.ask(rank, news, _ -> {}, answers);
        }
        return answers;
    }
}
