package io.jmpi.btl.ofi;

import io.jmpi.ofi.Endpoint;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;

/**
 * Times the first exchange on each lane. A fabric that drops all traffic reports nothing, or only ever returns
 * FI_EAGAIN, and the job would hang. A peer's progress thread answers even while its program computes.
 */
final class ConnectTimeouts {
    private static final long WARNING_NANOS = TimeUnit.SECONDS.toNanos(10);

    final Duration limit;

    private final ArrayDeque<Attempt> attempts = new ArrayDeque<>();
    private boolean warned;

    private record Attempt(OfiChannel channel, Lane lane, long start) {}

    ConnectTimeouts(Duration limit) {
        this.limit = limit;
    }

    void begin(OfiChannel channel, Lane lane) {
        attempts.add(new Attempt(channel, lane, System.nanoTime()));
    }

    /** Call this only after a poll that found nothing, so that a pause of this process is not blamed on a peer. */
    void check() {
        for (Attempt oldest = attempts.peek(); oldest != null; oldest = attempts.peek()) {
            if (oldest.channel.awaitsFirstAnswer(oldest.lane)) {
                long waited = System.nanoTime() - oldest.start;
                if (waited < limit.toNanos()) {
                    warnIfSlow(oldest, waited);
                    return;
                }
                oldest.channel.breakDownForSilence("no answer" + oldest.lane.where() + " within " + limit.toSeconds()
                        + " s, the setting ofi.connect.seconds");
            }
            attempts.remove();
        }
    }

    /** A rank whose small send has returned may close before the limit, and would never say why nothing arrived. */
    private void warnIfSlow(Attempt attempt, long waited) {
        if (!warned && waited > Math.min(WARNING_NANOS, limit.toNanos() / 2)) {
            warned = true;
            Endpoint endpoint = attempt.lane.rail.endpoint;
            System.getLogger("io.jmpi.ofi")
                    .log(
                            System.Logger.Level.WARNING,
                            "No answer yet from " + attempt.channel.handler + " over " + endpoint.provider()
                                    + attempt.lane.where() + ": " + endpoint.adviceOnSilence());
        }
    }
}
