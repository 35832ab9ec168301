package io.jmpi.btl.ofi;

import io.jmpi.ofi.Endpoint;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;

/**
 * Times each channel's first exchange. A fabric that drops all traffic reports nothing, or only ever returns FI_EAGAIN,
 * and the job would hang. A peer's progress thread answers even while its program computes.
 */
final class ConnectTimeouts {
    private static final long WARNING_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final Endpoint endpoint;
    private final Duration limit;
    private final ArrayDeque<Attempt> attempts = new ArrayDeque<>();
    private boolean warned;

    private record Attempt(OfiChannel channel, long start) {}

    ConnectTimeouts(Endpoint endpoint, Duration limit) {
        this.endpoint = endpoint;
        this.limit = limit;
    }

    void begin(OfiChannel channel) {
        attempts.add(new Attempt(channel, System.nanoTime()));
    }

    /** Call this only after a poll that found nothing, so that a pause of this process is not blamed on a peer. */
    void check() {
        for (Attempt oldest = attempts.peek(); oldest != null; oldest = attempts.peek()) {
            if (oldest.channel.awaitsFirstAnswer()) {
                long waited = System.nanoTime() - oldest.start;
                if (waited < limit.toNanos()) {
                    warnIfSlow(oldest.channel, waited);
                    return;
                }
                oldest.channel.breakDown(
                        "no answer within " + limit.toSeconds() + " s, the setting ofi.connect.seconds");
            }
            attempts.remove();
        }
    }

    /** A rank whose small send has returned may close before the limit, and would never say why nothing arrived. */
    private void warnIfSlow(OfiChannel channel, long waited) {
        if (!warned && waited > Math.min(WARNING_NANOS, limit.toNanos() / 2)) {
            warned = true;
            System.getLogger("io.jmpi.ofi")
                    .log(
                            System.Logger.Level.WARNING,
                            "No answer yet from " + channel.handler + " over " + endpoint.provider() + ": "
                                    + endpoint.adviceOnSilence());
        }
    }
}
