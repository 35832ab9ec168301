package io.jmpi.runtime.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.ContextMap;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.Vote;
import io.jmpi.runtime.diagnosis.RankSnapshot;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A listener that turns what it hears into lines. */
class Events implements Membership.Listener {
    private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

    static Events of(Membership membership) {
        Events events = new Events();
        membership.watch(events);
        return events;
    }

    String next() throws InterruptedException {
        String event = heard.poll(60, TimeUnit.SECONDS);
        assertThat(event).as("an event").isNotNull();
        return event;
    }

    boolean isEmpty() {
        return heard.isEmpty();
    }

    @Override
    public void rankLeft(int rank) {
        heard.add("left " + rank);
    }

    @Override
    public void rankFailed(int rank, String cause) {
        heard.add("failed " + rank + ": " + cause);
    }

    @Override
    public void decided(Decision decision) {
        heard.add("decided " + decision.ballots());
    }

    @Override
    public void reminded(Vote.Poll round, long context) {}

    @Override
    public void deadlocked(boolean now) {}

    @Override
    public void revoked(ContextMap members, int byRank) {
        heard.add("revoked by " + byRank);
    }

    @Override
    public RankSnapshot statement() {
        return new RankSnapshot(List.of(), List.of(), List.of(), List.of(), List.of(), Map.of());
    }

    @Override
    public void reported(int number, String report) {}

    @Override
    public void jobEnded(String cause) {
        heard.add("ended: " + cause);
    }
}
