package io.jmpi.runtime.window;

import io.jmpi.runtime.rank.Waiter;

/** Adds memory to a dynamic window, and takes it out again. */
public final class Attachments {
    private final WindowCore window;

    public Attachments(WindowCore window) {
        this.window = window;
    }

    /** Returns the address of memory that no thread can free, and holds on to it until it is detached. */
    public long attach(Bytes bytes, long length) {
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

    /** Waits until each rank that knows of the memory has ended its accesses, and will refuse further ones. */
    public void detach(long address) {
        LocalRegion region;
        Tally answers;
        window.enter("detach");
        try {
            region = window.regions.startingAt(address);
            if (region == null) {
                throw new IllegalArgumentException(
                        "nothing is attached at address " + address + "; give what attach returned, once");
            }
            // A call that was interrupted, or another thread's, has asked already.
            answers = region.detached != null ? region.detached : tellAll(region);
        } finally {
            window.leave();
        }
        if (!window.waiter.awaitBriefly(answers, Waiter.FOREVER, 0)) {
            window.waiter.awaitRest(answers, Waiter.FOREVER, 0, () -> "detach", () -> null);
        }
        window.locked(() -> {
            if (window.regions.remove(region)) {
                window.service.retire(region, answers.trouble() == null);
            }
        });
    }

    private Tally tellAll(LocalRegion region) {
        Tally answers = new Tally(region.knownTo.cardinality());
        region.detached = answers;
        for (int rank : region.knownTo.stream().toArray()) {
            Note news = Note.of(Note.Type.FORGET, window.targetOf(rank).window, region.card.address(), 0);
            window.service.errands.ask(rank, news, _ -> {}, answers);
        }
        return answers;
    }
}
